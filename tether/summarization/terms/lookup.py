"""From the names in params.yaml to terms, and from terms to values."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from inspect import Parameter, signature
from math import inf
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict, ValidationError, create_model

from tether import plugins
from tether.errors import TetherError, explain
from tether.rl.limits import Constraints, limits_of
from tether.summarization.control_settings import ControlSettings
from tether.summarization.controls import Controls
from tether.summarization.settings import CORRUPTION_MODEL
from tether.summarization.terms.catalogue import BIN_SCALES, TERMS
from tether.summarization.terms.form import Scale, drift, scaled
from tether.summarization.terms.term import Attempts, Blame, Term


class Terms:
    """The built-in terms, the user's functions, and the definitions of `rl.terms`.

    `custom` gives the term of each custom control, and `classifier` the folder of the model of
    corrupted text.
    """

    def __init__(
        self,
        definitions: Mapping[str, Mapping[str, Any]] | None = None,
        custom: Mapping[str, str] | None = None,
        classifier: str | Path = CORRUPTION_MODEL,
    ) -> None:
        self._classifier = classifier
        self._definitions = definitions or {}
        self._custom = custom or {}
        self._named = TERMS | {
            f"{name}_{scale}": Term(
                self._custom_bins_off,
                description.format(f"bin of {name}"),
                {"control": name, "scale": scale},
                highest=inf if scale == "steps" else 1,
            )
            for name in self._custom
            for scale, description in BIN_SCALES.items()
        }
        self._found: dict[str, Term] = {}

    def __getitem__(self, name: str) -> Term:
        if name not in self._found:
            options = dict(self._definitions.get(name, {}))
            self._found[name] = self._define(name, str(options.pop("term", name)), options)
        return self._found[name]

    def as_built_in(self, names: Iterable[str]) -> "Terms":
        """Return the same terms, but with these names meaning what they always do."""
        kept = self._definitions.keys() - set(names)
        return Terms(
            {name: self._definitions[name] for name in kept}, self._custom, self._classifier
        )

    def blame(self, name: str) -> Blame | None:
        """Return what finds the words at which a term's cost arises, if it can."""
        term = self[name]
        return term.blame and partial(term.blame, **term.options)

    def needs_policy(self, name: str) -> bool:
        """Say whether only RL, which has the models at hand, can measure a term."""
        return self[name].function is drift

    def can_score(self, name: str, control: ControlSettings) -> bool:
        """Say whether a term can be measured on finished summaries under these controls."""
        try:
            self._check_term(name, name, control.asks_for)
        except TetherError:
            return False
        return not self.needs_policy(name)

    def measure(
        self, names: Iterable[str], attempts: Attempts, controls: Controls | None = None
    ) -> dict[str, np.ndarray]:
        """Compute each named term once."""
        values = {}
        for name in dict.fromkeys(names):
            term = self[name]
            fitted = [controls] if "controls" in signature(term.function).parameters else []
            values[name] = np.asarray(term.function(attempts, *fitted, **term.options), dtype=float)
        return values

    def satisfied(self, attempts: Attempts, controls: Controls) -> np.ndarray:
        """Say which attempts do all that was asked."""
        built_in = [controls.satisfied(a.request, a.document, a.summary) for a in attempts]
        custom = self.measure((f"{name}_hit" for name in self._custom), attempts, controls)
        return np.all([np.array(built_in), *custom.values()], axis=0)

    def files(self, names: Iterable[str]) -> list[Path]:
        """Return the user's files on which these terms depend."""
        found = set()
        for name in names:
            base = str(self._definitions.get(name, {}).get("term", name))
            found |= set(plugins.source_files(base)) if plugins.is_plugin(base) else set()
            found |= {value for value in self[name].options.values() if isinstance(value, Path)}
        return sorted(found)

    def check(
        self, reward: Iterable[str], constraints: Constraints, control: ControlSettings
    ) -> None:
        """Refuse terms that do not exist or lack their control, and limits that cannot hold."""
        used = {"rl.reward": reward, "rl.constraints": constraints, "rl.terms": self._definitions}
        for section, names in used.items():
            for name in names:
                self._check_term(f"{section}.{name}", name, control.asks_for)
        for name, term_name in self._custom.items():
            self._check_term(f"control.custom.{name}", term_name, asked=set())
        for limit in limits_of(constraints):
            term = self[limit.term]
            if not term.lowest <= limit.value <= term.highest:
                raise TetherError(
                    f"rl.constraints.{limit.term}: a limit of {limit.value:g} is impossible, as "
                    f"this term runs from {term.lowest:g} to {term.highest:g}."
                )

    def _check_term(self, key: str, name: str, asked: set[str]) -> None:
        try:
            needs = self[name].needs
        except TetherError as error:
            raise TetherError(f"{key}: {error}") from error
        if needs and needs not in asked:
            givers = {"words": "length_bin or exact_length", "mention": "entities or keywords"}
            raise TetherError(f"{key}: this term needs the control {givers.get(needs, needs)}.")

    def _define(self, name: str, base: str, options: dict[str, Any]) -> Term:
        if plugins.is_plugin(base):
            function = partial(_call_users, base, plugins.load_function(base), options)
            return Term(function, f"Your function {base}", lowest=-inf, highest=inf)
        if base not in self._named:
            near = get_close_matches(base, self._named, n=1)
            hint = f" Did you mean {near[0]}?" if near else ""
            raise TetherError(f"no such term.{hint} `tether terms` lists them.")
        term = self._named[base]
        try:
            checked = _checked_options(term, {**term.options, **options})
        except ValidationError as error:
            raise TetherError(f"under rl.terms.{name}, {explain(error)}.") from error
        if checked.get("model") == CORRUPTION_MODEL:
            checked["model"] = str(self._classifier)
        changes = ", ".join(f"{key}: {value}" for key, value in options.items())
        description = f"{term.description} ({changes})" if changes else term.description
        return replace(term, options=checked, description=description)

    def _custom_bins_off(
        self, attempts: Attempts, controls: Controls, *, control: str, scale: Scale
    ) -> np.ndarray:
        bins, term = controls.bins[control], self._custom[control]
        steps = [
            bins.count if np.isnan(value) else abs(bins.index(value) - attempt.request[control])
            for attempt, value in zip(attempts, self.measure([term], attempts)[term], strict=True)
        ]
        return scaled(np.array(steps), bins.count, scale)


def terms_of(
    control: ControlSettings,
    definitions: Mapping[str, Mapping[str, Any]],
    classifier: str | Path = CORRUPTION_MODEL,
) -> Terms:
    """Return the terms of one params.yaml."""
    return Terms(definitions, {name: own.term for name, own in control.custom.items()}, classifier)


def option_parameters(term: Term) -> list[Parameter]:
    """Return the options that a term's function takes."""
    return [p for p in signature(term.function).parameters.values() if p.kind is p.KEYWORD_ONLY]


def _checked_options(term: Term, options: dict[str, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {
        p.name: (p.annotation, ... if p.default is p.empty else p.default)
        for p in option_parameters(term)
    }
    model = create_model("Options", __config__=ConfigDict(extra="forbid"), **fields)
    return dict(model.model_validate(options))


def _call_users(
    name: str, function: Any, options: Mapping[str, Any], attempts: Attempts
) -> np.ndarray:
    returned = plugins.call(name, function, list(attempts), **options)
    if hasattr(returned, "detach"):  # A tensor.
        returned = returned.detach().cpu().tolist()
    wanted = f"{name} must return a list of one number for each of its {len(attempts)} attempts"
    try:
        values = np.asarray(returned, dtype=float)
    except (TypeError, ValueError) as error:
        raise TetherError(f"{wanted}, not {returned!r:.60}.") from error
    if values.shape != (len(attempts),):
        shown = f"the shape {values.shape}" if values.ndim else f"{returned!r:.60}"
        raise TetherError(f"{wanted}, not {shown}.")
    for attempt, value in zip(attempts, values, strict=True):
        if not np.isfinite(value):
            shown = "NaN" if np.isnan(value) else value
            raise TetherError(f"{name} returned {shown} for the summary {attempt.summary!r:.80}.")
    return values
