"""One self-contained HTML page. Every text on it is escaped."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure


@dataclass(frozen=True)
class Marked:
    """A paragraph or a cell that is marked as good or bad. A cell may have a note under it."""

    text: str
    good: bool
    note: str = ""


@dataclass(frozen=True)
class Table:
    """Rows of text. The columns from `first_number` on are aligned right."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str | Marked]]
    first_number: int | None = None


@dataclass(frozen=True)
class Plot:
    """A figure, its file's name, and a caption that also serves as its alternative text."""

    name: str
    figure: Figure
    caption: str


@dataclass(frozen=True)
class Folded:
    """Long text that is hidden until its title is clicked."""

    title: str
    text: str


Block = str | Marked | Table | Plot | Folded


@dataclass(frozen=True)
class Section:
    """A heading over paragraphs, tables and plots."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    """A report that opens with its verdict."""

    title: str
    verdict: str
    passed: bool
    sections: Sequence[Section]


def write_page(page: Page, path: Path, plot_folder: Path) -> None:
    """Write the page with its plots embedded, and each plot as a PNG file too."""
    plot_folder.mkdir(parents=True, exist_ok=True)

    def embed(plot: Plot) -> str:
        file = plot_folder / f"{plot.name}.png"
        plot.figure.savefig(file, dpi=130, metadata={"Software": None})
        return f"data:image/png;base64,{b64encode(file.read_bytes()).decode()}"

    environment = Environment(
        loader=PackageLoader("tether.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["embed"] = embed
    environment.filters["kind"] = lambda block: type(block).__name__
    path.write_text(environment.get_template("page.html").render(page=page), encoding="utf-8")
