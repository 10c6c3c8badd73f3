"""One self-contained HTML page. Every text on it is escaped."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure


@dataclass(frozen=True)
class Marked:
    """A paragraph or a cell that is marked as good or bad."""

    text: str
    good: bool


@dataclass(frozen=True)
class Noted:
    """A cell with small print under it."""

    text: str
    note: str


@dataclass(frozen=True)
class Code:
    """A cell of program text."""

    text: str


@dataclass(frozen=True)
class Table:
    """Rows of text. The columns from `first_number` on are aligned right."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str | Marked | Noted | Code]]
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


@dataclass(frozen=True)
class Piece:
    """A stretch of text, with any of the marks "copied", "asked" and "fault", and why."""

    text: str
    marks: tuple[str, ...] = ()
    reason: str = ""


@dataclass(frozen=True)
class Exhibit:
    """One output. `tags` holds its values under each filter of the gallery."""

    label: str
    verdict: Marked
    pieces: Sequence[Piece]
    tags: Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Case:
    """One input, what was expected of it, and the outputs."""

    source: Folded
    expected: str
    exhibits: Sequence[Exhibit]


@dataclass(frozen=True)
class Gallery:
    """Cases that the reader can filter and search. `key` shows what each mark means."""

    cases: Sequence[Case]
    filters: Mapping[str, Sequence[str]]
    key: Sequence[Piece]


Block = str | Marked | Table | Plot | Folded | Gallery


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
    # The page's policy lets this script run, by its hash, and no other.
    script = Path(__file__).with_name("gallery.js").read_text(encoding="utf-8")
    digest = b64encode(sha256(script.encode()).digest()).decode()
    html = environment.get_template("page.html").render(page=page, script=script, digest=digest)
    path.write_text(html, encoding="utf-8", newline="\n")
