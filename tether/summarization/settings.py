"""The keys of params.yaml, with their types, ranges and defaults."""

from typing import Any, Literal, Self, get_args

from pydantic import Field, model_validator

from tether.plugins import is_plugin
from tether.rl.settings import (
    Bounds,
    ComputeSettings,
    Constraint,
    LoopSettings,
    MultiplierSettings,
    Settings,
)
from tether.summarization.control_settings import ControlSettings, LengthBinSettings, Spec
from tether.sweeps import DEFAULT, Seed, SweepSettings

Precision = Literal["auto", "fp32", "bf16", "int8"]
PRECISIONS = get_args(Precision)
MAX_DOCUMENT_TOKENS = 4096
MAX_SUMMARY_TOKENS = 1024
MAX_BEAM_SIZE = 64
# The `data.path` of a corpus that the pipeline fetches.
FETCHED = "work/fetched"
# Where the pipeline keeps the classifier of corrupted text.
CORRUPTION_MODEL = "work/corruption"
POINTER_GENERATOR = "pointer-generator"
BASELINES = ("leave_one_out", "group_normalised", "greedy", "none")
SUITED_TO_THE_MODEL = ("learning_rate", "freeze_encoder")
# What each part of a spec asks of training, unless rl.constraints names the term itself.
SPEC_LIMITS = {
    "words": {"length_bin_distance": 0.01},
    "mention": {"missing_mentions": 0.05},
    "no_new_numbers": {"new_numbers": 0.02},
}
FLUENCY_LIMITS = {"trigram_repeat_share": 0.02, "bad_ending": 0.02}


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
    max_validation: int | None = Field(default=500, ge=1)
    max_test: int | None = Field(default=None, ge=1)


class SizeSettings(Settings):
    """How much a model reads and writes."""

    max_document_tokens: int = Field(default=512, ge=16, le=MAX_DOCUMENT_TOKENS)
    max_summary_tokens: int = Field(default=256, ge=4, le=MAX_SUMMARY_TOKENS)
    long_documents: Literal["select", "head"] = "select"


class WindowSettings(SizeSettings):
    """How one model takes its texts."""

    prefix: str = "summarize: "
    suffix: str = ""
    # For a decoder-only model, whose summary goes on from the document: the id that ends it.
    appended_end: int | None = None


class LoraSettings(Settings):
    """Train low-rank adapters in place of the weights, and merge them afterwards."""

    rank: int = Field(default=8, ge=1)
    alpha: float = Field(default=16.0, gt=0)
    targets: list[str] | None = None


class PointerSettings(Settings):
    """The pointer-generator's shape. The defaults are the paper's, with copy and coverage on."""

    vocabulary: int = Field(default=50_000, ge=16, le=1_000_000)
    embedding: int = Field(default=128, ge=2, le=4096)
    width: int = Field(default=300, ge=2, le=4096, multiple_of=2)
    dropout: float = Field(default=0.1, ge=0, lt=1)
    copying: bool = True
    coverage: bool = True
    coverage_weight: float = Field(default=1.0, ge=0)
    replace_unknown: bool = True


class ModelSettings(SizeSettings):
    """The model to start from. A prefix or suffix of None is the one that suits it."""

    name: str = Field(min_length=1)
    prefix: str | None = None
    suffix: str | None = None
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    lora: LoraSettings | None = None
    pointer: PointerSettings | None = None

    @model_validator(mode="after")
    def _suit_the_model(self) -> Self:
        if self.pointer and self.name != POINTER_GENERATOR:
            raise ValueError(f"pointer is for the name {POINTER_GENERATOR}")
        if self.lora and self.name == POINTER_GENERATOR:
            raise ValueError("lora needs a pretrained model")
        return self

    def windows(self, usual: WindowSettings) -> WindowSettings:
        """Return a model's usual windows, changed as these settings say."""
        stated = self.model_dump(include=set(WindowSettings.model_fields), exclude_none=True)
        return usual.model_copy(update=stated)


class TrainingSettings(LoopSettings):
    """What both kinds of training share."""

    batch_size: int = Field(ge=1)
    signal_learning_rate: float = Field(ge=0)
    boost_learning_rate: float = Field(ge=0)
    freeze_encoder: bool = True
    freeze_blocks: int = Field(default=0, ge=0)
    gradient_checkpointing: bool = False


class MLSettings(TrainingSettings):
    """The supervised warm start."""

    batch_size: int = Field(default=8, ge=1)
    learning_rate: float = Field(default=6e-4, ge=0)
    signal_learning_rate: float = Field(default=2e-2, ge=0)
    boost_learning_rate: float = Field(default=0.05, ge=0)


class RLSettings(TrainingSettings):
    """The constrained policy gradient."""

    batch_size: int = Field(default=8, ge=1)
    learning_rate: float = Field(default=2e-4, ge=0)
    signal_learning_rate: float = Field(default=1e-3, ge=0)
    boost_learning_rate: float = Field(default=0.4, ge=0)
    reward: dict[str, float] = Field(default={"rouge_mean": 1.0}, min_length=1)
    constraints: dict[str, Constraint] = Field(default={})
    terms: dict[str, dict[str, Any]] = Field(default={})
    samples: int = Field(default=4, ge=1)
    other_bins: float = Field(default=0.5, ge=0, le=1)
    temperature: float = Field(default=0.55, gt=0)
    baseline: str = "leave_one_out"
    clip_range: float = Field(default=0.2, gt=0)
    credit: Literal["words", "summary"] = "words"
    discount: float = Field(default=0.95, ge=0, le=1)
    multipliers: MultiplierSettings = MultiplierSettings()
    kl_weight: float = Field(default=1e-3, ge=0)
    ml_weight: float = Field(default=0.0, ge=0, le=1)
    entropy_weight: float = Field(default=0.0, ge=0)
    pg_weight: float = Field(default=1.0, ge=0)
    queue_weight: float = Field(default=0.0, ge=0)
    queue_size: int = Field(default=4, ge=1, le=1000)

    @model_validator(mode="after")
    def _check_baseline(self) -> Self:
        if self.baseline not in BASELINES and not is_plugin(self.baseline):
            raise ValueError(f"baseline must be {', '.join(BASELINES)} or a module:function")
        if self.baseline in ("leave_one_out", "group_normalised") and self.samples < 2:
            raise ValueError(f"samples must be at least 2 with the {self.baseline} baseline")
        return self


class CorruptionSettings(LoopSettings):
    """The classifier that tells references from corrupted copies of them."""

    model: str = "distilbert/distilbert-base-uncased"
    steps: int = Field(default=150, ge=1)
    batch_size: int = Field(default=8, ge=1)
    learning_rate: float = Field(default=5e-5, ge=0)


class DecodeSettings(Settings):
    """Beam search. A beam of 1 is greedy."""

    beam_size: int = Field(default=5, ge=1, le=MAX_BEAM_SIZE)
    length_penalty: float = Field(default=1.0, ge=-10, le=10)
    length_form: Literal["power", "wu"] = "power"
    coverage_penalty: float = Field(default=0.0, ge=0)
    coverage_form: Literal["wu", "summary"] = "summary"
    block_ngrams: int = Field(default=0, ge=0, le=MAX_SUMMARY_TOKENS)
    block_except: list[str] = Field(default=[])

    def divisor(self, length: int) -> float:
        """Return what the log-probability of a summary with this many tokens is divided by."""
        base = (5 + length) / 6 if self.length_form == "wu" else length
        return float(base**self.length_penalty)


class DecodeStageSettings(DecodeSettings):
    """The search, and a precision for it if that is not the model's."""

    precision: Precision | None = None


GREEDY = DecodeSettings(beam_size=1)


class ScoreSettings(Settings):
    """The model behind BERTScore, and the language of its rescaling baseline."""

    bertscore_model: str = "distilbert/distilbert-base-uncased"
    language: str = "en"


class SummarySweepSettings(SweepSettings):
    """A sweep, with the model that stands for each run and the ways in which it is tested."""

    # Tables list variants beside the baselines.
    reserved_names = (DEFAULT, "lead", "extractive")

    system: Literal["base", "ml", "rl"] = "rl"
    decoders: list[Literal["greedy", "beam", "strict", "every_bin"]] = Field(
        default=["greedy"], min_length=1
    )


class Params(Settings):
    """All of params.yaml."""

    seed: Seed
    data: DataSettings
    model: ModelSettings
    spec: Spec | None = None
    control: ControlSettings = ControlSettings(length_bin=LengthBinSettings())
    corruption: CorruptionSettings = CorruptionSettings()
    ml: MLSettings
    rl: RLSettings
    decode: DecodeStageSettings
    score: ScoreSettings = ScoreSettings()
    sweep: SummarySweepSettings = SummarySweepSettings()
    compute: ComputeSettings = ComputeSettings()

    @model_validator(mode="after")
    def _have_bins_to_request(self) -> Self:
        if "every_bin" in self.sweep.decoders and not (
            self.controls.length_bin or self.controls.measured
        ):
            raise ValueError("sweep.decoders: every_bin needs a control with bins")
        return self

    @model_validator(mode="after")
    def _share_batches_evenly(self) -> Self:
        for name, settings in (("ml", self.ml), ("rl", self.rl)):
            if settings.batch_size % self.compute.processes:
                raise ValueError(
                    f"{name}.batch_size: {self.compute.processes} processes (compute.devices on "
                    f"each node) cannot share {settings.batch_size} requests evenly"
                )
        return self

    @property
    def controls(self) -> ControlSettings:
        """The controls that are named, and those that the spec needs."""
        is_given = "control" in self.model_fields_set
        return (self.control if is_given or not self.spec else ControlSettings()).under(self.spec)

    @property
    def control_terms(self) -> dict[str, dict[str, Any]]:
        """The part of rl.terms that custom controls use, and so all that matters before RL."""
        names = (custom.term for custom in self.control.custom.values())
        return {name: self.rl.terms[name] for name in names if name in self.rl.terms}

    @property
    def mention_column(self) -> str | None:
        """The column of the phrases that each summary must mention."""
        return keywords.column if (keywords := self.controls.keywords) else None

    @property
    def limits(self) -> dict[str, float | Bounds]:
        """The constraints that the spec implies, overruled by those that are named."""
        implied: dict[str, float | Bounds] = {}
        for part, value in self.spec or ():
            implied |= SPEC_LIMITS[part] if value else {}
        return implied | (FLUENCY_LIMITS if self.spec else {}) | self.rl.constraints

    def in_full(self) -> dict[str, Any]:
        """Return all that shapes one run, but for the defaults that depend on the model."""
        unset: dict[str, Any] = {
            name: set(SUITED_TO_THE_MODEL) - getattr(self, name).model_fields_set
            for name in ("ml", "rl")
        }
        ours: dict[str, Any] = {
            "sweep": True,
            "compute": set(ComputeSettings.model_fields) - {"devices", "nodes"},
        }
        return self.model_dump(mode="json", exclude_none=True, exclude=unset | ours)
