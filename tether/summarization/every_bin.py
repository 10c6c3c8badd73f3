"""Asking every document for every bin: a test of control that no fitting reference makes easy."""

from collections.abc import Sequence

from tether.summarization.controls import Controls
from tether.summarization.requests import Request

EVERY_BIN = "every_bin"


def in_every_bin(
    asked: Sequence[tuple[str, Request]], controls: Controls
) -> list[tuple[int, str, Request]]:
    """Vary each document's first request, one control at a time.

    Return the place of that request, the control, and the new request.
    """
    firsts: dict[str, int] = {}
    for place, (document, _) in enumerate(asked):
        firsts.setdefault(document, place)
    return [
        (place, control, asked[place][1] | change)
        for place in firsts.values()
        for control, changes in controls.choices.items()
        for change in changes
    ]
