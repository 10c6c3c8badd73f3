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
    changes: list[tuple[str, Request]] = [
        (name, {name: index}) for name, bins in controls.bins.items() for index in range(bins.count)
    ]
    if (lengths := controls.length_bin) and not lengths.is_exact:
        changes[:0] = [("length_bin", {"words": list(words)}) for words in lengths.ranges]
    firsts: dict[str, int] = {}
    for place, (document, _) in enumerate(asked):
        firsts.setdefault(document, place)
    return [
        (place, control, asked[place][1] | change)
        for place in firsts.values()
        for control, change in changes
    ]
