"""Each system's gap and time on each test set, with paired tests."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from tether.report.standings import Entrant, Measure, Standings
from tether.report.statistics import Sample
from tether.routing.settings import Params
from tether.routing.systems import Outcome, System, main_system, systems_by_test_set
from tether.sweeps import DEFAULT

GAP = Measure("gap", "Gap, %", scale=1, more_is_better=False, digits=2)
NOTE = (
    "A gap is over the shortest that any system found for the same instance, which need not be "
    "optimal. ✓ is better and ✗ worse than the system that it is tested against, at p < 0.05 in "
    "paired tests with Holm's correction for the table. ± is the standard deviation over seeds."
)


class Results:
    """Outcomes by test set, variant and system. Each list has one for each seed."""

    def __init__(self, outcomes: Sequence[Outcome], params: Params) -> None:
        self.params, self.systems = params, systems_by_test_set(params.evaluate)
        self.variants = list(dict.fromkeys(outcome.variant for outcome in outcomes))
        self._outcomes: dict[tuple[int | str, str, str], list[Outcome]] = defaultdict(list)
        self._best: dict[tuple[int | str, str], np.ndarray] = {}
        for one in outcomes:
            self._outcomes[one.test_set, one.variant, one.system].append(one)
            shared = _shared_by(one.test_set, one.variant)
            self._best[shared] = np.minimum(self._best.get(shared, np.inf), one.lengths)

    @property
    def sizes(self) -> list[int]:
        """The test sets of whole tours."""
        return sorted(name for name in self.systems if isinstance(name, int))

    def outcomes(
        self, test_set: int | str, system: System, variant: str = DEFAULT
    ) -> list[Outcome]:
        """Return that of each seed."""
        return self._outcomes[test_set, variant, system.name]

    def gaps(self, test_set: int | str, system: System, variant: str = DEFAULT) -> Sample:
        """Return each instance's gap under each seed, in percent."""
        own, best = (
            self.outcomes(test_set, system, variant),
            self._best[_shared_by(test_set, variant)],
        )
        gaps = 100 * (np.array([outcome.lengths for outcome in own]) / best - 1)
        return Sample(gaps, np.arange(len(best)), tuple(outcome.seed for outcome in own))

    def seconds(self, test_set: int | str, system: System) -> float:
        """Return the mean for one instance."""
        return fmean(outcome.seconds for outcome in self.outcomes(test_set, system))

    def standings(self, test_set: int | str) -> Standings:
        """Set the systems of the default variant against each other."""

        def label(system: System) -> tuple[str, str, str]:
            length = np.mean([outcome.lengths for outcome in self.outcomes(test_set, system)])
            return system.name, f"{self.seconds(test_set, system):.2g}", f"{length:.3f}"

        entrants = [
            Entrant(
                label(system),
                {GAP.name: self.gaps(test_set, system)},
                label(rival) if rival else None,
            )
            for system, rival in self.systems[test_set].items()
        ]
        return Standings(["System", "Seconds", "Length"], [GAP], entrants)

    def variant_standings(self) -> Standings:
        """Set each variant's trained system against the baseline's, with a column for each size."""
        main, baseline = main_system(self.params.evaluate), self.params.sweep.baseline
        measures = [Measure(f"gap_{n}", f"Gap at {n:,}, %", 1, False, 2) for n in self.sizes]
        entrants = [
            Entrant(
                (variant,),
                {f"gap_{size}": self.gaps(size, main, variant) for size in self.sizes},
                None if variant == baseline else (baseline,),
            )
            for variant in self.variants
        ]
        return Standings(["Variant"], measures, entrants)

    @property
    def metrics(self) -> dict[str, dict[str, float]]:
        """Each variant's trained system: its mean gap at each size, in percent."""
        main = main_system(self.params.evaluate)
        return {
            variant: {
                f"gap_{n}": round(self.gaps(n, main, variant).values.mean(), 3) for n in self.sizes
            }
            for variant in self.variants
        }

    def write(self, folder: Path) -> None:
        """Write each table as CSV, Markdown and LaTeX."""
        for test_set in self.systems:
            self.standings(test_set).write(folder / str(test_set).replace(" ", "-"), [NOTE])
        if len(self.variants) > 1:
            self.variant_standings().write(folder / "variants", [NOTE])


def _shared_by(test_set: int | str, variant: str) -> tuple[int | str, str]:
    """All variants have the same tours, but paths follow a variant's own size of fragment."""
    return test_set, "" if isinstance(test_set, int) else variant
