"""The settings of pipelines/routing/params.yaml. The defaults are the paper's."""

from typing import Literal, Self

from pydantic import Field, model_validator

from tether.rl.settings import ComputeSettings, LoopSettings, Settings
from tether.sweeps import Seed, SweepSettings

MAX_CITIES = 1_000_000
MAX_FRAGMENT = 1000

SolverName = Literal["learned", "greedy", "insertion", "local", "lkh"]


class FragmentSettings(Settings):
    """What one step of the environment takes."""

    size: int = Field(default=200, ge=4, le=MAX_FRAGMENT)
    new: int = Field(default=190, ge=1)
    neighbours: int = Field(default=40, ge=1, le=200)

    @model_validator(mode="after")
    def _leave_two_ends(self) -> Self:
        if self.new > self.size - 2:
            raise ValueError("new must be at most size - 2, as a fragment has two fixed ends")
        return self


class SolverSettings(Settings):
    """The attention network that orders a fragment."""

    width: int = Field(default=128, ge=1, le=2048)
    layers: int = Field(default=6, ge=1, le=64)
    heads: int = Field(default=8, ge=1)
    sees_distances: bool = False

    @model_validator(mode="after")
    def _share_the_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError("heads must divide width")
        return self


class PolicySettings(Settings):
    """The network that says where the tour grows next."""

    action: Literal["point", "cell"] = "point"
    grid: int = Field(default=100, ge=2, le=256)
    node_width: int = Field(default=64, ge=1, le=512)
    channels: int = Field(default=16, ge=1, le=256)


class DecodeSettings(Settings):
    """How many paths the learned solver tries on a fragment: `starts` under each symmetry."""

    starts: int = Field(default=MAX_FRAGMENT, ge=1)
    symmetries: int = Field(default=8, ge=1, le=8)


class PretrainSettings(LoopSettings):
    """POMO training of the solver, on uniform points."""

    learning_rate: float = Field(default=1e-3, ge=0)
    cities: int = Field(default=50, ge=4, le=MAX_FRAGMENT)
    batch_size: int = Field(default=512, ge=1)
    starts: int = Field(default=MAX_FRAGMENT, ge=2)


class FinetuneSettings(Settings):
    """POMO updates after each rollout, on the fragments that the solver has met."""

    updates: int = Field(default=20, ge=0)
    batch_size: int = Field(default=12, ge=1)
    learning_rate: float = Field(default=1e-4, ge=0)
    buffer: int = Field(default=10_000, ge=1, le=1_000_000)


class JointSettings(LoopSettings):
    """PPO on the upper policy. A step is one rollout, and all the updates that follow it."""

    learning_rate: float = Field(default=3e-4, ge=0)
    schedule: Literal["linear", "constant", "plateau"] = "constant"
    warmup_steps: int = Field(default=0, ge=0)
    accumulate: Literal[1] = 1
    passes: int = Field(default=128, ge=1)
    cities: int = Field(default=1000, ge=8, le=100_000)
    episodes: int = Field(default=640, ge=1)
    batch_size: int = Field(default=64, ge=2)
    solver: SolverName = "learned"
    decode: DecodeSettings = DecodeSettings()
    reward: Literal["length", "over_greedy"] = "length"
    per_new_city: bool = False
    discount: float = Field(default=1.0, ge=0, le=1)
    gae_lambda: float = Field(default=0.9, ge=0, le=1)
    clip_range: float = Field(default=0.2, gt=0)
    entropy_target: float = 0.2
    anchor_weight: float = Field(default=0.05, ge=0)
    validation_instances: int = Field(default=16, ge=1)
    finetune: FinetuneSettings = FinetuneSettings()


class TestSet(Settings):
    """Uniform instances of one size."""

    cities: int = Field(ge=8, le=MAX_CITIES)
    instances: int = Field(ge=1, le=10_000)


class EvaluateSettings(Settings):
    """What the trained system is set against, and on what."""

    sets: list[TestSet] = Field(min_length=1)
    solvers: list[SolverName] = Field(
        default=["learned", "greedy", "insertion", "local"], min_length=1
    )
    improvement_rounds: float = Field(default=2.0, ge=0)
    fragments: int = Field(default=256, ge=2, le=100_000)

    @model_validator(mode="after")
    def _name_each_once(self) -> Self:
        for items in (self.solvers, [one.cities for one in self.sets]):
            if len(set(items)) < len(items):
                raise ValueError("a solver or a size is named twice")
        return self


class Design(Settings):
    """All that a trained model needs beside its weights."""

    fragment: FragmentSettings = FragmentSettings()
    solver: SolverSettings = SolverSettings()
    policy: PolicySettings = PolicySettings()
    decode: DecodeSettings = DecodeSettings()


class Params(Design):
    """The whole file."""

    seed: Seed
    pretrain: PretrainSettings
    joint: JointSettings
    evaluate: EvaluateSettings
    sweep: SweepSettings = SweepSettings()
    compute: ComputeSettings = ComputeSettings()

    @model_validator(mode="after")
    def _can_train(self) -> Self:
        if self.joint.cities <= self.fragment.size:
            raise ValueError("joint.cities must be more than fragment.size, or there is no choice")
        if self.compute.processes > 1:
            raise ValueError(
                "compute: routing trains on one device. compute.shards spreads a sweep"
            )
        return self

    @property
    def design(self) -> Design:
        """The part that goes into a model's folder."""
        return Design(**{name: getattr(self, name) for name in Design.model_fields})
