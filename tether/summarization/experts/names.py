"""The names in a text, by a model for named-entity recognition."""

from collections.abc import Iterator, Sequence

from tokenizers import Encoding
from transformers import AutoModelForTokenClassification

from tether.summarization.experts.loading import load_expert
from tether.summarization.mentions import MAX_MENTION_CHARACTERS, distinct, is_mentioned
from tether.summarization.words import has_words

NOT_NAMES = ("O", "DATE", "TIME", "PERCENT", "MONEY", "QUANTITY", "ORDINAL", "CARDINAL")


def find_names(model: str, texts: Sequence[str]) -> list[list[str]]:
    """Return the distinct names in each text, in their order."""
    expert = load_expert(AutoModelForTokenClassification, model)
    tags = expert.model.config.id2label
    spans: list[list[tuple[int, int]]] = [[] for _ in texts]
    for number, tokens, [logits] in expert.read(texts):
        spans[number] += _spans(tokens, [tags[tag] for tag in logits.argmax(-1).tolist()])
    found = []
    for text, own in zip(texts, spans, strict=True):
        # A name never runs over a line break, as between two highlights.
        names = (line for start, end in sorted(own) for line in text[start:end].splitlines())
        plain = (" ".join(name.split()).strip(",;:-'\" ") for name in names)
        found.append(distinct(name for name in plain if _is_whole(name, text)))
    return found


def _spans(tokens: Encoding, tags: list[str]) -> Iterator[tuple[int, int]]:
    """Join words into names, by the tag of each word's first token."""
    start, end, kind, last_word = 0, 0, "O", None
    for word, (left, right), tag in zip(tokens.word_ids, tokens.offsets, tags, strict=False):
        if word is None:
            continue
        place, _, new_kind = tag.rpartition("-")
        if word != last_word and (new_kind != kind or (place in ("B", "S") and left > end)):
            if kind not in NOT_NAMES:
                yield start, end
            start, kind = left, new_kind
        end, last_word = right, word
    if kind not in NOT_NAMES:
        yield start, end


def _is_whole(name: str, text: str) -> bool:
    return has_words(name) and 1 < len(name) <= MAX_MENTION_CHARACTERS and is_mentioned(name, text)
