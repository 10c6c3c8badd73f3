"""The settings of pipelines/programs/params.yaml."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from tether.programs.language import MAX_LENGTH, STEP_LIMIT
from tether.programs.presets import GRIDS, METHODS, parse_preset
from tether.programs.tasks import SETS, TASKS
from tether.rl.settings import ComputeSettings, Settings
from tether.sweeps import Seed, SweepSettings

ELITES = 2
_GENETIC = {"population", "crossover", "mutation"}

Share = Annotated[float, Field(ge=0, le=1)]


class ScoringSettings(Settings):
    """How programs are run, and their outputs compared."""

    distance: Literal["absolute", "circular", "logarithmic"] = "absolute"
    step_limit: int = Field(default=STEP_LIMIT, ge=1, le=1_000_000)
    strict: bool = False


class SearchSettings(Settings):
    """A preset, and whatever is to differ from it."""

    preset: str
    length: int = Field(default=100, ge=1, le=MAX_LENGTH)

    population: int = Field(default=100, gt=ELITES, le=100_000)
    crossover: Share = 0.95
    mutation: Share = 0.15

    batch_size: int = Field(default=64, ge=1, le=4096)
    workers: int = Field(default=1, ge=1, le=256)
    learning_rate: float = Field(default=1e-4, ge=0)
    clip_norm: float = Field(default=50.0, gt=0)
    pg_weight: float = Field(default=0.0, ge=0)
    queue_weight: float = Field(default=0.0, ge=0)
    queue_size: int = Field(default=10, ge=1, le=1000)
    entropy_weight: float = Field(default=0.0, ge=0)
    baseline: Literal["moving_average", "value"] = "moving_average"
    replay_share: float = Field(default=0.0, ge=0, lt=1)
    replay_temperature: float = Field(default=1.0, gt=0)
    replay_capacity: int = Field(default=100_000, ge=1, le=10_000_000)
    simplify: bool = False

    @model_validator(mode="before")
    @classmethod
    def _start_from_the_preset(cls, stated: Any) -> Any:
        if isinstance(stated, dict) and isinstance(stated.get("preset"), str):
            return METHODS[parse_preset(stated["preset"])[0]] | stated
        return stated

    @model_validator(mode="after")
    def _fit_the_method(self) -> Self:
        if self.is_neural and not (self.pg_weight or self.queue_weight):
            raise ValueError("with neither pg_weight nor queue_weight, nothing is learned")
        if self.simplify and not self.is_neural:
            raise ValueError(f"simplify is for the neural methods, not for {self.method}")
        if self.is_neural and self.replay_share:
            if not self.pg_weight:
                raise ValueError("replay_share: only policy gradient learns from replayed programs")
            if self.replayed in (0, self.batch_size):
                raise ValueError(
                    "replay_share leaves no new program in a batch, or no replayed one"
                )
        if self.budget < self.programs_per_step:
            raise ValueError(
                f"the budget of {self.preset} is less than one step of {self.programs_per_step} "
                "programs"
            )
        return self

    @property
    def method(self) -> str:
        """The preset's name without its budget."""
        return parse_preset(self.preset)[0]

    @property
    def budget(self) -> int:
        """The most programs that are run."""
        return parse_preset(self.preset)[1]

    @property
    def is_neural(self) -> bool:
        """Whether a network writes the programs."""
        return self.method not in ("ga", "rand")

    @property
    def replayed(self) -> int:
        """The number of programs in a batch that are not new."""
        return round(self.replay_share * self.batch_size)

    @property
    def programs_per_step(self) -> int:
        """What one step takes from the budget."""
        if self.is_neural:
            return self.workers * (self.batch_size - self.replayed)
        return self.population if self.method == "ga" else 1

    def in_effect(self) -> dict[str, Any]:
        """Return the settings that the method reads."""
        names = {"length", *(_GENETIC if self.method == "ga" else ())}
        if self.is_neural:
            names = set(SearchSettings.model_fields) - {"preset", *_GENETIC}
        return {"method": self.method, "budget": self.budget, **self.model_dump(include=names)}


class TuningSettings(Settings):
    """Tries the paper's grid for the preset's method, but for the values that `search` states."""

    replay: bool = False
    success_weight: Share = 1.0


class Params(Settings):
    """The whole file."""

    seed: Seed
    tasks: list[str] = Field(min_length=1)
    repetitions: int | None = Field(default=None, ge=1, le=10_000)
    search: SearchSettings
    scoring: ScoringSettings = ScoringSettings()
    tuning: TuningSettings | None = None
    sweep: SweepSettings = SweepSettings()
    compute: ComputeSettings = ComputeSettings()

    @field_validator("tasks", mode="before")
    @classmethod
    def _expand_sets(cls, stated: Any) -> Any:
        names = [stated] if isinstance(stated, str) else stated
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            return stated
        tasks = dict.fromkeys(task for name in names for task in SETS.get(name, [name]))
        if unknown := [task for task in tasks if task not in TASKS]:
            raise ValueError(
                f"there is no task {unknown[0]!r:.60}. The sets are {', '.join(SETS)}, and the "
                f"tasks {', '.join(TASKS)}"
            )
        return list(tasks)

    @model_validator(mode="after")
    def _refuse_what_would_be_ignored(self) -> Self:
        if self.compute.processes > 1:
            raise ValueError(
                "compute: searches run on the CPU. Set compute.shards for more machines, or "
                "search.workers for more cores on one search"
            )
        if self.tuning and self.search.method not in GRIDS:
            raise ValueError(f"tuning: only {', '.join(GRIDS)} have a grid")
        if self.tuning and self.tuning.replay and not self.search.pg_weight:
            raise ValueError("tuning.replay: only policy gradient learns from replayed programs")
        return self

    @property
    def count(self) -> int:
        """The number of repetitions, which is the paper's unless stated."""
        return self.repetitions or (1 if self.search.simplify else 25)
