"""Settings of the training core."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, model_validator


class Settings(BaseModel):
    """A section of params.yaml. Unknown keys and values of the wrong type are errors."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


class LoopSettings(Settings):
    """How the training loop steps, validates and stops."""

    steps: int = Field(ge=0)
    learning_rate: float = Field(ge=0)
    warmup_steps: int = Field(default=5, ge=0)
    schedule: Literal["linear", "constant", "plateau"] = "linear"
    accumulate: int = Field(default=1, ge=1)
    passes: int = Field(default=1, ge=1)
    clip_norm: float = Field(default=1.0, gt=0)
    validate_every: int = Field(default=50, ge=1)
    patience: int | None = Field(default=None, ge=1)

    @property
    def can_be_extended(self) -> bool:
        """Whether a run of fewer steps is the start of this one."""
        return self.schedule != "linear"


class ComputeSettings(Settings):
    """How work is spread over devices and jobs, and how it is saved on the way."""

    devices: int = Field(default=1, ge=1, le=256)
    nodes: int = Field(default=1, ge=1, le=1024)
    launcher: str = Field(default="srun --nodes={nodes} --ntasks={nodes}", pattern=r"\S")
    shards: int = Field(default=1, ge=1, le=1024)
    side_by_side: int = Field(default=2, ge=1, le=1024)
    checkpoint_seconds: float | None = Field(default=None, ge=0)
    keep_checkpoints: int = Field(default=2, ge=1)

    @property
    def processes(self) -> int:
        """The number of processes that train together."""
        return self.devices * self.nodes


class Bounds(Settings):
    """A floor, a ceiling or both, on the mean of a term."""

    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _leave_room(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give min, max or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max")
        return self


def _bare_number_is_a_ceiling(value: Any) -> Any:
    """Choose here, as a union's errors would name both of its branches."""
    if isinstance(value, dict | Bounds):
        return Bounds.model_validate(value)
    return _NUMBER.validate_python(value)


_NUMBER = TypeAdapter(float, config=Settings.model_config)
Constraint = Annotated[float | Bounds, BeforeValidator(_bare_number_is_a_ceiling)]


class MultiplierSettings(Settings):
    """How Lagrange multipliers follow their costs. The last four are for the PID rule."""

    rule: Literal["plain", "pid", "adam"] = "plain"
    initial: float = Field(default=1.0, ge=0)
    rate: float = Field(default=2.0, ge=0)
    margin: float = Field(default=0.75, ge=0, le=1)
    normalise: bool = True
    proportional: float = Field(default=10.0, ge=0)
    derivative: float = Field(default=2.0, ge=0)
    smoothing: float = Field(default=0.9, ge=0, lt=1)
    delay: int = Field(default=10, ge=1)
