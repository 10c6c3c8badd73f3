"""Pictures of tours."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure

from tether.report.plots import BLUE


def draw_tour(panel: Axes, points: np.ndarray, tour: np.ndarray, title: str) -> None:
    """Draw a closed tour through points in the unit square."""
    width = float(np.clip(30 / len(tour) ** 0.5, 0.15, 1.5))
    panel.plot(*points[[*tour, tour[0]]].T, color=BLUE, linewidth=width)
    if len(tour) <= 300:
        panel.plot(*points.T, ".", color="black", markersize=3)
    _frame(panel, title)


def draw_growth(
    panel: Axes, points: np.ndarray, added_at: np.ndarray, title: str
) -> PathCollection:
    """Colour each city by the share of the steps that came before it."""
    size = float(np.clip(20_000 / len(points), 0.5, 40))
    x, y = points.T
    dots = panel.scatter(x, y, s=size, c=added_at / added_at.max(), vmin=0, linewidths=0)
    _frame(panel, title)
    return dots


def picture(points: np.ndarray, tour: np.ndarray, title: str) -> Figure:
    """Return a figure of one tour."""
    figure = Figure(
        figsize=(10, 1 + 9 * max(0.2, points[:, 1].max())), dpi=160, layout="constrained"
    )
    draw_tour(figure.subplots(), points, tour, title)
    return figure


def _frame(panel: Axes, title: str) -> None:
    panel.set_aspect("equal", adjustable="datalim")
    panel.set_title(title, fontsize="medium", parse_math=False)
    panel.set_axis_off()
