"""Sweeps: named variants of a pipeline's settings, each repeated over seeds. It knows no task."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from hashlib import sha256
from typing import Annotated, Any, ClassVar, Self, get_args, get_origin

from pydantic import BaseModel, Field, ValidationError, model_validator

from tether.errors import TetherError, explain
from tether.rl.settings import Settings

# The variant that overrides nothing.
DEFAULT = "default"
MAX_RUNS = 1000
# It names folders and jobs, and stands unescaped in commands and tables.
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,39}")
_OF_THE_WHOLE_SWEEP = ("variants", "baseline")

Seed = Annotated[int, Field(ge=0, lt=2**32)]


class SweepSettings(Settings):
    """The variants, their seeds, and the one that the others are tested against."""

    reserved_names: ClassVar[tuple[str, ...]] = (DEFAULT,)

    seeds: list[Seed] | None = Field(default=None, min_length=1)
    baseline: str = DEFAULT
    variants: dict[str, dict[str, Any]] = Field(default={})

    @model_validator(mode="after")
    def _tell_runs_apart(self) -> Self:
        if self.seeds and len(set(self.seeds)) < len(self.seeds):
            raise ValueError("a seed is named twice")
        taken = set(self.reserved_names)
        for name in self.variants:
            if not _NAME.fullmatch(name):
                raise ValueError(
                    f"the variant {name!r:.50} needs a name of up to 40 letters, digits, - and _, "
                    "which starts with a letter"
                )
            if name.lower() in taken:
                raise ValueError(f"the name {name} is taken, in any letter case")
            taken.add(name.lower())
        if self.baseline not in (names := [DEFAULT, *self.variants]):
            raise ValueError(f"baseline must be one of {', '.join(names)}")
        return self


@dataclass(frozen=True)
class Variant:
    """All the settings of one variant, whose `sweep` holds only what applies to it."""

    name: str
    stated: dict[str, Any]

    @property
    def runs(self) -> dict[int, dict[str, Any]]:
        """The settings of each seed."""
        seeds = self.stated["sweep"].get("seeds") or [self.stated["seed"]]
        return {seed: {**self.stated, "seed": seed} for seed in seeds}

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Say that any error is about this variant."""
        try:
            yield
        except TetherError as error:
            raise TetherError(f"sweep.variants.{self.name}: {error}") from error


def variants_of(stated: Mapping[str, Any], schema: type[BaseModel]) -> list[Variant]:
    """Expand valid settings into their variants, the default first. Without a sweep, into none."""
    if not (sweep := stated.get("sweep")):
        return []
    shared = {**stated, "sweep": {k: v for k, v in sweep.items() if k not in _OF_THE_WHOLE_SWEEP}}
    variants = []
    for name, overrides in {DEFAULT: {}, **sweep.get("variants", {})}.items():
        own = deepcopy(shared)
        variants.append(Variant(name, own))
        with variants[-1].blamed():
            for key, value in overrides.items():
                is_short = key in _fields(_fields(schema)["sweep"])
                _override(own, schema, f"sweep.{key}" if is_short else key, deepcopy(value))
            _check(own, schema, has_own_seed=own["seed"] != stated["seed"])
    if (count := sum(len(variant.runs) for variant in variants)) > MAX_RUNS:
        raise TetherError(f"sweep: {count:,} runs are over the limit of {MAX_RUNS:,}.")
    return variants


def all_variants(stated: Mapping[str, Any], schema: type[BaseModel]) -> list[Variant]:
    """Return `variants_of` or, without a sweep, the default alone."""
    return variants_of(stated, schema) or [Variant(DEFAULT, {**stated, "sweep": {}})]


def key_of(settings: object) -> str:
    """Hash settings into a name for their work."""
    return sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]


def flattened(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return each value by its dotted key."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        is_nested = isinstance(value, Mapping) and value
        flat |= flattened(value, f"{prefix}{key}.") if is_nested else {prefix + key: value}
    return flat


def _check(own: Mapping[str, Any], schema: type[BaseModel], has_own_seed: bool) -> None:
    if isinstance(own["sweep"], dict) and (nested := own["sweep"].keys() & _OF_THE_WHOLE_SWEEP):
        raise TetherError(f"a variant cannot set {min(nested)}.")
    try:
        schema.model_validate(own)
    except ValidationError as error:
        raise TetherError(explain(error)) from error
    if has_own_seed and own["sweep"].get("seeds"):
        raise TetherError("set `seeds` here, as they overrule `seed`.")


def _override(section: dict[str, Any], schema: Any, key: str, value: Any) -> None:
    """Sections merge. A setting is replaced whole, unless the key goes on to one of its entries."""
    name, _, rest = key.partition(".")
    kind = _fields(schema).get(name)
    if not (rest or (_fields(kind) and isinstance(value, dict))):
        if value is None and _fields(kind):
            _remove(section, name)
        else:
            section[name] = value
        return
    if not isinstance(section.get(name), dict):
        usual = schema.model_fields[name].default if kind else None
        usual = usual.model_dump(exclude_unset=True) if isinstance(usual, BaseModel) else usual
        section[name] = deepcopy(usual) if isinstance(usual, dict) else {}
    if get_origin(kind) is dict:  # The name of an entry may have dots itself.
        if value is None:
            _remove(section[name], rest)
        else:
            section[name][rest] = value
        return
    if not (rest or value) and section[name]:
        raise TetherError(f"{name}: sections merge, so {{}} changes nothing. Set its keys to null.")
    for part, own in ({rest: value} if rest else value).items():
        _override(section[name], kind, str(part), own)


def _remove(section: dict[str, Any], name: str) -> None:
    if name not in section:
        raise TetherError(f"{name}: null removes, but there is no such key to remove.")
    del section[name]


def _fields(annotation: Any) -> dict[str, Any]:
    """Return the type of each key of a section, which may be optional, and else nothing."""
    for kind in (annotation, *(get_args(annotation) if get_origin(annotation) is not dict else ())):
        if get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, BaseModel):
            return {name: field.annotation for name, field in kind.model_fields.items()}
    return {}
