"""How much of a corpus a model does not get: past its window, or outside its alphabet."""

from collections import Counter

from pydantic import BaseModel, TypeAdapter

from tether.summarization.windows import Fitted

# English with foreign names stays far under this share of letters; Polish under T5 is over it.
MAX_UNKNOWN_SHARE = 0.01
MULTILINGUAL_MODEL = "google/mt5-small"


class Losses(BaseModel):
    """Counts over the documents, or the summaries, of some records."""

    texts: int = 0
    texts_cut: int = 0
    tokens: int = 0
    tokens_cut: int = 0
    letters: int = 0
    texts_with_unknown_letters: int = 0
    unknown_letters: Counter[str] = Counter()

    def add(self, text: Fitted) -> None:
        """Count one more."""
        self.texts += 1
        self.texts_cut += text.whole_length > len(text.tokens)
        self.tokens += text.whole_length
        self.tokens_cut += text.whole_length - len(text.tokens)
        self.letters += text.letters
        self.texts_with_unknown_letters += bool(text.unknown_letters)
        self.unknown_letters.update(text.unknown_letters)

    @property
    def unknown_share(self) -> float:
        """The share of letters that the tokenizer cannot represent."""
        return self.unknown_letters.total() / max(1, self.letters)

    def describe(self) -> str:
        """Say what is lost, in a phrase."""
        phrase = f"{self.texts_cut:,} of {self.texts:,} are longer than the window"
        if self.texts_cut:
            phrase += f", which cuts {self.tokens_cut / self.tokens:.1%} of all tokens"
        if self.unknown_letters:
            phrase += f"; {self.texts_with_unknown_letters:,} have letters that the model lacks"
            phrase += f" ({self._examples()})"
        return phrase

    def alphabet_problem(self, model: str, what: str, limit: float = MAX_UNKNOWN_SHARE) -> str:
        """Say why the model could neither read nor write these texts, if that is so."""
        if self.unknown_share <= limit:
            return ""
        return (
            f"the tokenizer of {model} cannot represent {self.unknown_share:.0%} of the letters in "
            f"{what} ({self._examples()}). Use a multilingual model, such as {MULTILINGUAL_MODEL}"
        )

    def _examples(self) -> str:
        return " ".join(letter for letter, _ in self.unknown_letters.most_common(6))


# By split, then for "documents" and "summaries".
CorpusLosses = TypeAdapter(dict[str, dict[str, Losses]])
