"""Putting back what a tokenizer could not represent.

T5 reads "10^6" as "10", an unknown token and "6", and copies it so. Dropping that token, as
transformers does, would write "106".
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tether.summarization.tokens import detokenize

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

UNKNOWN_MARK = "⁇"
_CONTEXT = 4


def final_text(tokenizer: "PreTrainedTokenizerBase", summary: Sequence[int], document: str) -> str:
    """Return a summary's text, with each unknown token as the document has it in that context."""
    unknown = tokenizer.unk_token_id
    if unknown not in summary:
        return detokenize(tokenizer, [summary])[0]
    backend = tokenizer.backend_tokenizer
    source = backend.encode(document, add_special_tokens=False)
    ids, offsets = source.ids, source.offsets
    originals = [place for place, token in enumerate(ids) if token == unknown]
    dropped = set(tokenizer.all_special_ids) - {unknown}
    written = [token for token in summary if token not in dropped]

    def original_of(place: int) -> str:
        agreement, best = max(
            ((_agreement(written, place, ids, other), -other) for other in originals),
            default=(0, 0),
        )
        return document[slice(*offsets[-best])].strip() if agreement else UNKNOWN_MARK

    places = [place for place, token in enumerate(written) if token == unknown]
    first, *rest = backend.decode(written, skip_special_tokens=False).split(tokenizer.unk_token)
    text = first + "".join(original_of(p) + part for p, part in zip(places, rest, strict=False))
    return " ".join(text.split())


def _agreement(one: Sequence[int], place: int, other: Sequence[int], other_place: int) -> int:
    """Count the equal tokens on both sides of two places, up to the first that differs."""
    count = 0
    for side in (-1, 1):
        for distance in range(side, side * (_CONTEXT + 1), side):
            a, b = place + distance, other_place + distance
            if not (0 <= a < len(one) and 0 <= b < len(other) and one[a] == other[b]):
                break
            count += 1
    return count
