"""The keys of params.yaml, with their types, ranges and defaults."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from tether.errors import TetherError
from tether.rl.settings import Baseline, LoopSettings, MultiplierSettings, Settings
from tether.summarization.ranges import WordRange, parse_range

MAX_DOCUMENT_TOKENS = 4096
MAX_SUMMARY_TOKENS = 1024
MAX_BEAM_SIZE = 64
# The `data.path` of a corpus that the pipeline fetches.
FETCHED = "work/fetched"
# What a spec asks of training, unless rl.constraints names the term itself.
SPEC_LIMITS = {"length_bin_distance": 0.01, "trigram_repeat_share": 0.02, "bad_ending": 0.02}


class ColumnSettings(Settings):
    """The columns to read, where their names are not the usual ones."""

    document: str | None = None
    summary: str | list[str] | None = None
    id: str | None = None
    summary_lists: Literal["sentences", "references"] | None = None


class SplitSettings(Settings):
    """How documents are shared out among the splits that the data does not give."""

    seed: int = Field(default=0, ge=0)
    validation: float = Field(default=0.1, gt=0, lt=0.5)
    test: float = Field(default=0.1, gt=0, lt=0.5)


class DataSettings(ColumnSettings):
    """Where the corpus is, how to read it, and how many of its held-out records to use."""

    path: str = Field(min_length=1)
    hub: str | None = None
    split: SplitSettings = SplitSettings()
    max_validation: int | None = Field(default=None, ge=1)
    max_test: int | None = Field(default=None, ge=1)


class WindowSettings(Settings):
    """How much a model reads and writes."""

    prefix: str = "summarize: "
    max_document_tokens: int = Field(default=512, ge=16, le=MAX_DOCUMENT_TOKENS)
    max_summary_tokens: int = Field(default=256, ge=4, le=MAX_SUMMARY_TOKENS)
    long_documents: Literal["select", "head"] = "select"


class ModelSettings(WindowSettings):
    """The pretrained model and its windows."""

    name: str = Field(min_length=1)

    @property
    def windows(self) -> WindowSettings:
        """All but the name."""
        return WindowSettings(**self.model_dump(exclude={"name"}))


class Spec(Settings):
    """What must hold for every summary."""

    words: WordRange

    @field_validator("words", mode="before")
    @classmethod
    def _read_range(cls, value: Any) -> WordRange:
        try:
            return parse_range(value)
        except TetherError as error:
            raise ValueError(str(error)) from error


class LengthBinSettings(Settings):
    """How lengths are binned, and how the model is told which bin to reach."""

    bins: int = Field(default=10, ge=1, le=100)
    signal: Literal["countdown", "bin_token"] = "countdown"


class ControlSettings(Settings):
    """What a request may ask for."""

    length_bin: LengthBinSettings = LengthBinSettings()


class TrainingSettings(LoopSettings):
    """What both kinds of training share."""

    batch_size: int = Field(ge=1)
    signal_learning_rate: float = Field(ge=0)
    freeze_encoder: bool = True


class MLSettings(TrainingSettings):
    """The supervised warm start."""

    batch_size: int = Field(default=8, ge=1)
    learning_rate: float = Field(default=1e-3, ge=0)
    signal_learning_rate: float = Field(default=2e-2, ge=0)


class RLSettings(TrainingSettings):
    """The constrained policy gradient."""

    batch_size: int = Field(default=8, ge=1)
    learning_rate: float = Field(default=3e-4, ge=0)
    signal_learning_rate: float = Field(default=1.5e-2, ge=0)
    reward: dict[str, float] = Field(default={"rouge_mean": 1.0}, min_length=1)
    constraints: dict[str, float] = Field(default={})
    samples: int = Field(default=4, ge=1)
    temperature: float = Field(default=0.7, gt=0)
    baseline: Baseline = "leave_one_out"
    credit: Literal["words", "summary"] = "words"
    discount: float = Field(default=0.8, ge=0, le=1)
    multipliers: MultiplierSettings = MultiplierSettings()
    kl_weight: float = Field(default=1e-3, ge=0)
    ml_weight: float = Field(default=0.0, ge=0, le=1)
    entropy_weight: float = Field(default=0.0, ge=0)

    @model_validator(mode="after")
    def _leave_one_out_needs_others(self) -> Self:
        if self.baseline == "leave_one_out" and self.samples < 2:
            raise ValueError("samples must be at least 2 with the leave_one_out baseline")
        return self


class DecodeSettings(Settings):
    """Beam search."""

    beam_size: int = Field(default=5, ge=1, le=MAX_BEAM_SIZE)
    length_penalty: float = Field(default=1.0, ge=-10, le=10)


class ScoreSettings(Settings):
    """The model behind BERTScore, and the language of its rescaling baseline."""

    bertscore_model: str = "distilbert/distilbert-base-uncased"
    language: str = "en"


class Params(Settings):
    """All of params.yaml."""

    seed: int = Field(ge=0, lt=2**32)
    data: DataSettings
    model: ModelSettings
    spec: Spec | None = None
    control: ControlSettings = ControlSettings()
    ml: MLSettings
    rl: RLSettings
    decode: DecodeSettings
    score: ScoreSettings = ScoreSettings()

    @property
    def limits(self) -> dict[str, float]:
        """The constraints that the spec implies, overruled by those that are named."""
        return (SPEC_LIMITS if self.spec else {}) | self.rl.constraints
