"""The plot of quality against each constrained cost."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from tether.report.plots import add_legend, panels, style_of
from tether.report.standings import Measure
from tether.report.statistics import Estimate, Sample, estimate
from tether.rl.limits import Limit


def plot_tradeoff(
    systems: Mapping[str, Mapping[str, Sample]], quality: Measure, limits: Sequence[Limit]
) -> Figure:
    """Draw a panel for each limited term, whose samples are called `term/<name>`."""
    terms = list(dict.fromkeys(limit.term for limit in limits))
    figure, axes = panels(len(terms), height=3.8, sharey=True)
    for panel, term in zip(axes, terms, strict=True):
        for number, (label, samples) in enumerate(systems.items()):
            cost = estimate(samples[f"term/{term}"]) if f"term/{term}" in samples else None
            if cost and (score := estimate(samples[quality.name])):
                panel.errorbar(
                    cost.mean,
                    quality.scale * score.mean,
                    xerr=_arms(cost, 1),
                    yerr=_arms(score, quality.scale),
                    **style_of(number),
                    linestyle="",
                    linewidth=0.8,
                    label=label,
                )
        own = [limit for limit in limits if limit.term == term]
        for limit in own:
            panel.axvline(limit.value, color="black", linestyle="--", linewidth=1, label="limit")
        # An untrained system may cost a hundred times the limit, and would squeeze the rest.
        if (near := min(limit.value for limit in own)) > 0 and panel.get_xlim()[1] > 10 * near:
            panel.set_xscale("symlog", linthresh=near)
            ticks = [near * step for step in (0, 1, 10, 100, 1000)]
            ticks = [tick for tick in ticks if tick <= panel.get_xlim()[1]]
            panel.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
            panel.set_xlim(left=min(-0.1 * near, panel.dataLim.x0))
        panel.set_xlabel(term, parse_math=False)
    axes[0].set_ylabel(quality.title)
    add_legend(figure)
    return figure


def _arms(found: Estimate, scale: float) -> list[list[float]]:
    return [[scale * abs(found.mean - end)] for end in (found.low, found.high)]
