"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from tether.errors import TetherError
from tether.tables.grid import HEADER_WITHIN, UNNAMED, find_header, rows_under
from tether.tables.table import Recognise, Table, is_blank, left_out


def read_workbook(path: Path, recognise: Recognise) -> Iterator[Table]:
    """Yield the sheets that have the most of the columns sought."""
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                for name in book.sheet_names
            }
    except (CalamineError, OSError) as error:
        raise TetherError(f"Cannot read {path} as a workbook: {error}") from error

    headers = {name: find_header(rows[:HEADER_WITHIN], recognise) for name, rows in sheets.items()}
    most = max((found for (found, _), _ in headers.values()), default=0)
    for name, rows in sheets.items():
        (found, _), index = headers[name]
        file = f"{path}, sheet {name!r}"
        if rows and found < most:
            yield left_out(file, "it has other columns")
        elif rows:
            lines = [(f"{file}, row {n}", cells) for n, cells in enumerate(rows, start=1)]
            # A remark beside the table shifts no cells, as a stray comma would.
            header = [UNNAMED if is_blank(cell) else cell for cell in rows[index]]
            yield Table(file, rows_under(header, lines[index + 1 :]), part=name)
