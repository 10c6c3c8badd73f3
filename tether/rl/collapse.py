"""Signs that training has gone wrong, read from its metrics."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from tether.rl.limits import Limit
from tether.rl.logs import Row

# One batch says little, so a symptom is judged on the mean of this many steps.
RECENT_STEPS = 5
# A multiplier is judged on the later half of the run, within these bounds.
FEWEST_STEPS, MOST_STEPS = 10, 1000
# A violation that keeps this share of its size from one stretch to the next is not going away.
STUCK = 0.8


@dataclass(frozen=True)
class Symptom:
    """A metric that is a share, the value past which it is a collapse, and what to say then."""

    metric: str
    threshold: float
    phrase: str  # It follows the share, as in "90% of summaries are empty".
    advice: str

    def in_training(self, rows: Sequence[Row]) -> str:
        """Describe it if the last steps have it."""
        shares = [row[self.metric] for row in rows[-RECENT_STEPS:] if self.metric in row]
        return self._described(fmean(shares or [0]), "training", rows[-1])

    def in_validation(self, row: Row) -> str:
        """Describe it if this step's validation has it."""
        return self._described(row.get(f"validation/{self.metric}", 0), "validation", row)

    def _described(self, share: float, where: str, row: Row) -> str:
        if share <= self.threshold:
            return ""
        return (
            f"Collapse at step {row['step']}: in {where}, {share:.0%} {self.phrase}. {self.advice}"
        )


def runaway(limit: Limit, rows: Sequence[Row]) -> str:
    """Describe a multiplier that keeps rising while its limit comes no nearer, if this one does."""
    violation, multiplier = f"violation/{limit.name}", f"multiplier/{limit.name}"
    stretch = min(max(FEWEST_STEPS, len(rows) // 2), MOST_STEPS)
    recent = [row for row in rows[-stretch:] if violation in row]
    validated = rows[-1].get(f"validation/cost/{limit.term}")
    if len(recent) < FEWEST_STEPS or validated is None or limit.holds(validated):
        return ""
    excesses, middle = [row[violation] for row in recent], len(recent) // 2
    first, last = recent[0][multiplier], recent[-1][multiplier]
    is_stuck = fmean(excesses[middle:]) > STUCK * fmean(excesses[:middle])
    is_never_met = fmean(excess > 0 for excess in excesses) >= 0.9
    if not (is_stuck and is_never_met and last > first):
        return ""
    return (
        f"The limit {limit.term} {limit} seems out of reach: its multiplier grew from {first:.4g} "
        f"to {last:.4g} between steps {recent[0]['step']} and {recent[-1]['step']}, and validation "
        f"is still at {validated:.3g}. Loosen it, or a limit that works against it."
    )
