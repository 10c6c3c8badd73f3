"""The pointer-generator's vocabulary: common words, and slots for each document's other words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, product, repeat
from string import ascii_lowercase

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from tether.summarization.codec import UNKNOWN_MARK, Codec

SPACE = "▁"
PAD, START, END = "<pad>", "<s>", "</s>"
# No special token, so that it counts as the word that will replace it.
UNKNOWN = f"{SPACE}<unk>"
SLOTS = 512
# Without digits, which would pass for a number.
_SLOT_NAMES = ["slot" + "".join(pair) for pair in product(ascii_lowercase, repeat=2)]


def fit_tokenizer(texts: Iterable[str], size: int, has_slots: bool) -> Tokenizer:
    """Return a lower-casing tokenizer of the commonest words. Punctuation marks are words too."""
    tokenizer = Tokenizer(models.WordLevel({UNKNOWN: 0}, UNKNOWN))
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace(), pre_tokenizers.Punctuation()]
    )
    counts = Counter(piece for text in texts for piece in _pieces(tokenizer, text))
    # Each slot has a form with a space before it and one without.
    slots = [
        f"{space}<{name}>" for name in _SLOT_NAMES[: SLOTS * has_slots] for space in (SPACE, "")
    ]
    names = [PAD, START, END, UNKNOWN, *(piece for piece, _ in counts.most_common(size)), *slots]
    tokenizer.model = models.WordLevel({name: id_ for id_, name in enumerate(names)}, UNKNOWN)
    tokenizer.add_special_tokens([PAD, START, END])
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"$A {END}", special_tokens=[(END, names.index(END))]
    )
    tokenizer.decoder = decoders.Metaspace()
    return tokenizer


class SlotCodec(Codec):
    """Gives a word outside the vocabulary the slot that it has in its document."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        self._ids: dict[str, int] = tokenizer.get_vocab()
        self._pieces = {index: piece for piece, index in self._ids.items()}
        self.start, self.end = self._ids[START], self._ids[END]
        self.unknown_word = self._ids[UNKNOWN]
        self.first_slot = self._ids.get(f"{SPACE}<{_SLOT_NAMES[0]}>", len(self._ids))

    def encode(self, texts: Iterable[str], contexts: Iterable[str] = ()) -> list[list[int]]:
        """Return the ids of each text, which belongs to the document in `contexts`."""
        encoded = []
        for text, context in zip(texts, chain(contexts, repeat("")), strict=False):
            slots, pieces = _slots(self, context)[0], _pieces(self.tokenizer, text)
            encoded.append([self._ids.get(p) or slots.get(p, self.unknown_word) for p in pieces])
        return encoded

    def decode(self, ids: Sequence[int], context: str) -> str:
        """Return the final text."""
        _, words = _slots(self, context)
        pieces = (
            words.get(token, UNKNOWN) if token >= self.first_slot else self._pieces[token]
            for token in ids
            if token not in self.special
        )
        text = "".join(pieces).replace(UNKNOWN, f" {UNKNOWN_MARK}").replace(SPACE, " ")
        return " ".join(text.split())

    def slots_for(self, document: str) -> dict[str, int]:
        """Give slots to the words outside the vocabulary, in the order in which they come."""
        rare = dict.fromkeys(p for p in _pieces(self.tokenizer, document) if p not in self._ids)
        places = range(self.first_slot, len(self._ids), 2)
        pairs = zip(rare, places, strict=False)
        return {piece: place + (not piece.startswith(SPACE)) for piece, place in pairs}


def codec_for(tokenizer: Tokenizer) -> Codec:
    """Return the codec that a tokenizer needs."""
    return Codec(tokenizer) if tokenizer.token_to_id(UNKNOWN) is None else SlotCodec(tokenizer)


@lru_cache(maxsize=1024)
def _slots(codec: SlotCodec, document: str) -> tuple[dict[str, int], dict[int, str]]:
    slots = codec.slots_for(document)
    return slots, {slot: piece for piece, slot in slots.items()}


def _pieces(tokenizer: Tokenizer, text: str) -> list[str]:
    normal = tokenizer.normalizer.normalize_str(text)
    return [piece for piece, _ in tokenizer.pre_tokenizer.pre_tokenize_str(normal)]
