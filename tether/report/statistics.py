"""Intervals and paired tests for scores on test examples, over one seed or several.

Examples come in groups, such as the requests on one document, and only groups are independent.
Variances are the jackknife's over groups.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

LEVEL = 0.05
_TAILS = np.array([LEVEL / 2, 1 - LEVEL / 2])


@dataclass(frozen=True)
class Sample:
    """One measure of one system, [seeds, examples]. It is NaN where it does not apply."""

    values: np.ndarray
    groups: np.ndarray
    seeds: tuple[int, ...] = (0,)

    def only(self, examples: np.ndarray) -> "Sample":
        """Keep some of the examples."""
        return replace(self, values=self.values[:, examples], groups=self.groups[examples])

    @property
    def known(self) -> np.ndarray:
        """Which examples have a value under every seed."""
        return ~np.isnan(self.values).any(0)


@dataclass(frozen=True)
class Estimate:
    """A mean with its 95% interval, and the standard deviation over seeds. NaN is unknown."""

    mean: float
    low: float
    high: float
    spread: float


@dataclass(frozen=True)
class Difference:
    """A mean difference with its 95% interval, and its two-sided p-value."""

    mean: float
    low: float
    high: float
    p: float

    @property
    def is_real(self) -> bool:
        """Whether chance would rarely explain it."""
        return self.p < LEVEL


def estimate(sample: Sample) -> Estimate | None:
    """Return the mean over seeds and examples, with an interval for other groups like these."""
    if not (sample := sample.only(sample.known)).groups.size:
        return None
    values, groups = sample.values.mean(0), len(np.unique(sample.groups))
    mean, variance = float(values.mean()), _variance_of_mean(values, sample.groups)
    spread = float(sample.values.mean(1).std(ddof=1)) if len(sample.seeds) > 1 else np.nan
    if groups < 2:
        return Estimate(mean, np.nan, np.nan, spread)
    if values.min() >= 0 and values.max() <= 1:
        low, high = _share_interval(mean, variance, groups)
    else:
        low, high = mean + stats.t.ppf(_TAILS, groups - 1) * np.sqrt(variance)
    return Estimate(mean, float(low), float(high), spread)


def difference(sample: Sample, baseline: Sample) -> Difference | None:
    """Test a sample against a baseline on the same examples.

    Where either has several seeds, chance includes training again. Else it cannot.
    """
    if not (known := sample.known & baseline.known).any():
        return None
    sides = [sample.only(known), baseline.only(known)]
    groups, gaps = sides[0].groups, sides[0].values.mean(0) - sides[1].values.mean(0)
    if sample.seeds == baseline.seeds:  # They may share a warm start, and its luck.
        sides = [replace(sides[0], values=sides[0].values - sides[1].values)]
    mean, count = float(gaps.mean()), len(np.unique(groups))
    if count < 2:
        return Difference(mean, np.nan, np.nan, 1.0)

    variance = _variance_of_mean(gaps, groups)
    doubt = variance**2 / (count - 1)
    for side in (side for side in sides if len(side.seeds) > 1):
        seen, of_examples = _variances_over_seeds(side)
        # A lone run on the other side is taken to vary as much as one of these.
        weight = 1 + len(side.seeds) * (1 in (len(sample.seeds), len(baseline.seeds)))
        variance += weight * max(0.0, seen - of_examples)
        doubt += (seen > of_examples) * (weight * seen) ** 2 / (len(side.seeds) - 1)
    # Satterthwaite's degrees of freedom.
    chance = stats.t(max(1.0, variance**2 / doubt) if doubt else count - 1)
    low, high = mean + chance.ppf(_TAILS) * np.sqrt(variance)
    p = 2 * chance.sf(abs(mean) / np.sqrt(variance)) if variance else 0.0
    # However well a few groups agree, each might have gone the other way.
    differing = np.count_nonzero(~np.isclose(_sums(gaps, groups), 0, atol=1e-12))
    return Difference(
        mean, float(low), float(high), min(1.0, max(float(p), 2.0 ** (1 - differing)))
    )


def share_of(hits: Sequence[bool]) -> Estimate:
    """Return the share of independent trials that succeed, with Clopper and Pearson's interval."""
    if not hits:
        return Estimate(np.nan, np.nan, np.nan, np.nan)
    low, high = stats.binomtest(sum(hits), len(hits)).proportion_ci(1 - LEVEL)
    return Estimate(sum(hits) / len(hits), float(low), float(high), np.nan)


def difference_in_successes(strata: Sequence[tuple[Sequence[bool], Sequence[bool]]]) -> Difference:
    """Test trials against a baseline's, stratum by stratum. With one, this is Fisher's exact test.

    The p-value is twice the smaller tail. There is no interval.
    """
    chances = np.ones(1)
    for own, other in strata:
        shuffled = stats.hypergeom(len(own) + len(other), sum(own) + sum(other), len(own))
        chances = np.convolve(chances, shuffled.pmf(np.arange(len(own) + 1)))
    hits = sum(sum(own) for own, _ in strata)
    p = min(1.0, 2 * chances[: hits + 1].sum(), 2 * chances[hits:].sum())
    gap = np.mean([np.mean(own) - np.mean(other) for own, other in strata])
    return Difference(float(gap), np.nan, np.nan, float(p))


def corrected(differences: Sequence[Difference]) -> list[Difference]:
    """Adjust p-values by Holm's method, so that all together raise a false alarm at most 5%."""
    p = np.array([one.p for one in differences])
    order = np.argsort(p)
    p[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return [replace(one, p=float(own)) for one, own in zip(differences, p, strict=True)]


def _sums(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return np.bincount(np.unique(groups, return_inverse=True)[1], values)


def _variance_of_mean(values: np.ndarray, groups: np.ndarray) -> float:
    sums, sizes = _sums(values - values.mean(), groups), _sums(np.ones(len(values)), groups)
    return float((len(sums) - 1) * np.var(sums / (len(values) - sizes))) if len(sums) > 1 else 0.0


def _variances_over_seeds(sample: Sample) -> tuple[float, float]:
    """Return the variance of the mean that the seeds show, and the part that examples explain."""
    seeds, residuals = len(sample.seeds), sample.values - sample.values.mean(0)
    of_examples = sum(_variance_of_mean(row, sample.groups) for row in residuals) / (seeds - 1)
    return float(residuals.mean(1).var(ddof=1)) / seeds, of_examples / seeds


def _share_interval(mean: float, variance: float, groups: int) -> tuple[float, float]:
    """Korn and Graubard's interval, which stays within 0 and 1 and has a width even at either."""
    size = mean * (1 - mean) / variance if variance > 1e-20 else groups
    size *= (stats.norm.ppf(LEVEL / 2) / stats.t.ppf(LEVEL / 2, groups - 1)) ** 2
    hits, misses = size * mean, size * (1 - mean)
    return (
        stats.beta.ppf(_TAILS[0], hits, misses + 1) if hits else 0.0,
        stats.beta.ppf(_TAILS[1], hits + 1, misses) if misses else 1.0,
    )
