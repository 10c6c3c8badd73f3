"""The plot of requested against written length."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tether.report.page import Plot, Section
from tether.report.plots import BLUE, GREEN, ORANGE, add_legend, panels
from tether.summarization.ranges import WordRange, describe_range
from tether.summarization.report.results import DELIVERED, JUDGED, Results
from tether.summarization.sheets import Run


def lengths_section(results: Results) -> Section:
    """Show each system unaided, and then the delivered one with the range enforced."""
    runs, spec = [*results.greedy_runs, DELIVERED], results.params.spec
    bins, caption = results.controls.length_bin, "Each mark is one test request."
    if spec and spec.words:
        figure = _against_spec(results, runs, spec.words)
        caption = "How many test summaries have each length."
    elif bins and not bins.is_exact:
        figure = _by_bin(results, runs, bins.ranges)
    else:
        figure = _by_length(results, runs)
    add_legend(figure)
    return Section("Requested against written length", [Plot("lengths", figure, caption)])


def _by_bin(results: Results, runs: list[Run], ranges: list[WordRange]) -> Figure:
    asked = np.array([ranges.index(tuple(a.request["words"])) for a in results.answers[JUDGED]])
    longest = _longest(results, runs, ranges[-1][0])
    lows = np.array([low for low, _ in ranges]) - 0.5
    heights = np.diff([*lows, longest])
    across = asked + np.random.default_rng(0).uniform(-0.35, 0.35, len(asked))
    figure, axes = _scatter(results, runs, across, longest)
    for panel in axes:
        panel.bar(range(len(ranges)), heights, 0.9, lows, color=GREEN, alpha=0.2, label="requested")
        panel.set_xticks(range(len(ranges)), map(describe_range, ranges), rotation=90)
    return figure


def _by_length(results: Results, runs: list[Run]) -> Figure:
    asked = np.array([answer.request["words"][0] for answer in results.answers[JUDGED]])
    figure, axes = _scatter(results, runs, asked, _longest(results, runs, asked.max()))
    for panel in axes:
        panel.axline((asked.min(), asked.min()), slope=1, color=GREEN, alpha=0.3, label="requested")
    return figure


def _scatter(
    results: Results, runs: list[Run], across: np.ndarray, longest: int
) -> tuple[Figure, list[Axes]]:
    figure, axes = panels(len(runs), height=4.2, sharey=True)
    for panel, run in zip(axes, runs, strict=True):
        written, hit = _written(results, run)
        panel.scatter(across[hit], written[hit], 4, BLUE, label="in range")
        panel.scatter(across[~hit], written[~hit], 12, ORANGE, marker="x", lw=0.8, label="missed")
        panel.set(title=_title(run, hit), xlabel="words requested")
    axes[0].set(ylabel="words written", ylim=(0, longest))
    return figure, axes


def _against_spec(results: Results, runs: list[Run], words: WordRange) -> Figure:
    low, high = words
    longest = _longest(results, runs, high or low)
    edges = [length - 0.5 for length in range(longest + 1)]
    figure, axes = panels(len(runs), height=3.2, sharey=True)
    for panel, run in zip(axes, runs, strict=True):
        written, hit = _written(results, run)
        panel.axvspan(low - 0.5, (high or longest) + 0.5, color=GREEN, alpha=0.2, label="the spec")
        panel.hist(written[hit], edges, color=BLUE, label="in range")
        panel.hist(written[~hit], edges, color=ORANGE, label="missed")
        panel.set(title=_title(run, hit), xlabel="words written")
    axes[0].set(ylabel="summaries")
    axes[0].yaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def _longest(results: Results, runs: list[Run], at_least: int) -> int:
    return 2 + max(at_least, *(row.words for run in runs for row in results.scores[run]))


def _written(results: Results, run: Run) -> tuple[np.ndarray, np.ndarray]:
    rows = results.scores[run]
    return np.array([r.words for r in rows]), np.array(
        [r.metrics["in_length_bin"] == 1 for r in rows]
    )


def _title(run: Run, hit: np.ndarray) -> str:
    return f"{', '.join(run)}: {hit.mean():.1%}"
