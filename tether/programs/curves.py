"""Plots of each method's progress over the programs that it has run, a panel for each task."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter

from tether.programs.records import Record
from tether.programs.results import Results
from tether.report.plots import add_legend, panels, style_of

_POINTS = 200
_FEWEST_SHOWN = 1000


def plot_rewards(results: Results) -> Figure:
    """Plot the mean over repetitions of the best reward so far."""

    def best_reward(record: Record, counts: np.ndarray) -> np.ndarray:
        executed, rewards = zip(*record.climb, strict=True)
        return np.array([np.nan, *rewards])[np.searchsorted(executed, counts, side="right")]

    return _plot(results, results.tasks, best_reward, "best reward")


def plot_successes(results: Results, tasks: Sequence[str]) -> Figure:
    """Plot the share of repetitions that have solved the training cases."""
    return _plot(results, tasks, lambda r, counts: counts >= (r.solved_at or np.inf), "solved")


def _plot(
    results: Results,
    tasks: Sequence[str],
    measure: Callable[[Record, np.ndarray], np.ndarray],
    title: str,
) -> Figure:
    figure, axes = panels(len(tasks), height=2.8 if len(tasks) <= 6 else 2)
    for panel, task in zip(axes, tasks, strict=True):
        for number, (label, method) in enumerate(results.methods.items()):
            if group := results.cells.get((label, task)):
                budget = group.records[0].budget
                counts = np.geomspace(min(_FEWEST_SHOWN, budget / 10), budget, _POINTS)
                means = np.mean([measure(record, counts) for record in group.records], axis=0)
                # Each method's markers have places of their own, as lines often coincide.
                style = style_of(number)
                style.update(markevery=(6 * number, 48), markersize=5)
                panel.plot(counts, means, label=method, linewidth=1.2, **style)
        panel.set(title=task, xscale="log")
        panel.xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=NullFormatter())
        panel.set_ylim(-0.04, max(1.04, panel.get_ylim()[1]))
        panel.set(xlabel="programs executed", ylabel=title)
    add_legend(figure)
    return figure
