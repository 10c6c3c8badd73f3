"""Plots, in colours that colour-blind readers can tell apart."""

import math
from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tether.report.curves import Curves

BLUE, ORANGE, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#666666"
MAX_COLUMNS = 3
# After Okabe and Ito. Shapes tell series apart as well, and go on where the colours run out.
_COLOURS = (BLUE, ORANGE, GREEN, "#cc79a7", "#e69f00", "#56b4e9", "black")
_SHAPES = "osD^vPX*<>ph"


def style_of(series: int) -> dict[str, Any]:
    """Return the colour and the marker of a series, by its number."""
    return {"color": _COLOURS[series % len(_COLOURS)], "marker": _SHAPES[series % len(_SHAPES)]}


def panels(count: int, height: float = 2.8, **sharing: bool) -> tuple[Figure, list[Axes]]:
    """Return a figure as wide as the page, with `count` plots."""
    columns = 2 if count == 4 else min(count, MAX_COLUMNS)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(10, height * rows + 0.3), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)  # type: ignore[call-overload]
    for unused in axes[count:]:
        unused.remove()
    for panel in axes[:count]:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes[:count]


def add_legend(figure: Figure, columns: int = 4) -> None:
    """Put one legend under the figure, with each label once."""
    entries = {
        label: handle
        for panel in figure.axes
        for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        entries.values(), entries, loc="outside lower center", ncols=columns, frameon=False
    )


def plot_curves(
    curves: Curves, titles: Mapping[str, str], limits: Mapping[str, list[float]] | None = None
) -> Figure:
    """Plot each metric in `titles` over the steps, with any limits that it has."""
    figure, axes = panels(len(titles))
    for panel, (metric, title) in zip(axes, titles.items(), strict=True):
        if metric in curves.training:
            panel.plot(curves.training[metric], color=BLUE, linewidth=1, label="training batches")
        if metric in curves.validation:
            panel.plot(curves.validation[metric], "o-", color=ORANGE, label="validation")
        for limit in (limits or {}).get(metric, ()):
            panel.axhline(limit, color="black", linestyle="--", linewidth=1, label="limit")
        panel.axvline(curves.kept_step, color=GREY, linestyle=":", label="step kept")
        panel.set(title=title, xlabel="step")
        panel.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    add_legend(figure)
    return figure
