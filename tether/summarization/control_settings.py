"""The keys of params.yaml that say what a request may ask for: `control` and `spec`."""

from itertools import pairwise
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from tether.errors import TetherError
from tether.rl.settings import Settings
from tether.summarization.mentions import checked_mentions
from tether.summarization.ranges import WordRange, describe_range, parse_range

NER_MODEL = "dslim/bert-base-NER"


class Spec(Settings):
    """What must hold for every summary. `mention` is a column's name, or a list of phrases."""

    words: WordRange | None = None
    mention: str | list[str] | None = None
    no_new_numbers: bool = False

    @field_validator("words", "mention", mode="before")
    @classmethod
    def _read(cls, value: Any, field: Any) -> Any:
        try:
            if field.field_name == "words" and value is not None:
                return parse_range(value)
            return checked_mentions(value) if isinstance(value, list) else value
        except TetherError as error:
            raise ValueError(str(error)) from error

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if not (self.words or self.mention or self.no_new_numbers):
            raise ValueError("give words, mention or no_new_numbers")
        return self

    @property
    def column(self) -> str | None:
        """The column that holds each row's own phrases."""
        return self.mention if isinstance(self.mention, str) else None

    def __str__(self) -> str:
        phrases = f"the column {self.column}" if self.column else ", ".join(self.mention or ())
        parts = [
            self.words and f"{describe_range(self.words)} words",
            self.mention and f"mentioning {phrases}",
            self.no_new_numbers and "no new numbers",
        ]
        return ", ".join(part for part in parts if isinstance(part, str))


class EdgeSettings(Settings):
    """Bins at the quantiles of the training references, or with given upper edges."""

    bins: int = Field(default=3, ge=1, le=100)
    edges: list[float] | None = Field(default=None, max_length=99)

    @model_validator(mode="after")
    def _edges_rise(self) -> Self:
        if any(low >= high for low, high in pairwise(self.edges or ())):
            raise ValueError("edges must rise")
        if self.edges and "bins" in self.model_fields_set and self.bins != len(self.edges) + 1:
            raise ValueError(f"these edges make {len(self.edges) + 1} bins. Leave `bins` out")
        return self


class LengthBinSettings(EdgeSettings):
    """How lengths are binned, and how the model is told which bin to reach."""

    bins: int = Field(default=10, ge=1, le=100)
    signal: Literal["countdown", "bin_token"] = "countdown"

    @model_validator(mode="after")
    def _edges_are_lengths(self) -> Self:
        if any(edge < 1 or edge % 1 for edge in self.edges or ()):
            raise ValueError("edges must be whole numbers of words")
        return self


class ExactLengthSettings(Settings):
    """How the model is told the number of words."""

    signal: Literal["countdown", "constant"] = "countdown"


class CopyingBinSettings(EdgeSettings):
    """Bins of a measure of copying, which the model can follow as it writes."""

    signal: Literal["gauge", "bin_token"] = "gauge"


class CustomBinSettings(EdgeSettings):
    """Bins of any term, such as the user's `module:function`."""

    term: str


class MentionSettings(Settings):
    """Phrases go before the document. The checklist also shows which are still to come."""

    signal: Literal["checklist", "prefix"] = "checklist"


class EntitySettings(MentionSettings):
    """Ask for the names in a reference that the document's opening has too."""

    model: str = NER_MODEL
    within_words: int = Field(default=400, ge=1)
    trim_references: bool = False


class KeywordSettings(MentionSettings):
    """Ask for the phrases in a column, or else for words that reference and document share."""

    column: str | None = None


class ControlSettings(Settings):
    """The controls of one model."""

    length_bin: LengthBinSettings | None = None
    exact_length: ExactLengthSettings | None = None
    novel_bigram_bin: CopyingBinSettings | None = None
    novel_trigram_bin: CopyingBinSettings | None = None
    density_bin: CopyingBinSettings | None = None
    fusion_bin: EdgeSettings | None = None
    entities: EntitySettings | None = None
    keywords: KeywordSettings | None = None
    custom: dict[str, CustomBinSettings] = Field(default={})
    echo: bool = True

    @model_validator(mode="before")
    @classmethod
    def _bare_names_are_on(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        on: dict[str, Any] = {
            k: {} if v is None or v is True else v for k, v in data.items() if v is not False
        }
        return on | (
            {"echo": True if data["echo"] is None else data["echo"]} if "echo" in data else {}
        )

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.length_bin and self.exact_length:
            raise ValueError("use length_bin or exact_length, not both")
        for name in self.custom:
            taken = (*type(self).model_fields, "words", "mention", "no_new_numbers", "aims")
            if name in taken or not name.isidentifier():
                raise ValueError(f"custom.{name} needs another name, of letters, digits and _")
        return self

    @property
    def measured(self) -> dict[str, EdgeSettings]:
        """The controls that ask for a bin by its number."""
        own = {name: value for name, value in self if isinstance(value, EdgeSettings)}
        own.pop("length_bin", None)
        return own | dict(self.custom)

    @property
    def asks_for(self) -> set[str]:
        """The keys of a request."""
        words = ["words"] if self.length_bin or self.exact_length else []
        return {*words, *(["mention"] if self.entities or self.keywords else []), *self.measured}

    def under(self, spec: Spec | None) -> Self:
        """Add the controls that a spec needs."""
        added: dict[str, Any] = {}
        if spec and spec.words and "words" not in self.asks_for:
            added["length_bin"] = LengthBinSettings()
        if spec and spec.mention:
            keywords = self.keywords or KeywordSettings()
            column = spec.column or keywords.column
            added["keywords"] = keywords.model_copy(update={"column": column})
        return self.model_copy(update=added)
