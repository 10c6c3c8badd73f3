"""Parquet files and Hugging Face data sets. Their libraries are slow to import, and so wait."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tether.errors import TetherError, explained
from tether.tables.table import Row, Table

HUB = "hf://"
_HUB_NAME = re.compile(rf"(?:{HUB})?(?:datasets/)?(?P<name>[^:@]+)(?::([^@]+))?(?:@(.+))?")
_ROWS_AT_ONCE = 1024


def read_parquet(path: Path) -> Iterator[Row]:
    """Yield the rows, a batch at a time."""
    from pyarrow import ArrowException, input_stream, parquet

    try:
        source = input_stream(path).read_buffer() if path.suffix.lower() == ".gz" else path
        # Unbuffered, it would hold a whole row group, which may be the whole file.
        file = parquet.ParquetFile(source, buffer_size=2**20, pre_buffer=False)
        batches = file.iter_batches(_ROWS_AT_ONCE)
        yield from _numbered(str(path), (row for batch in batches for row in batch.to_pylist()))
    except (ArrowException, OSError, UnicodeError) as error:
        raise TetherError(f"Cannot read {path} as Parquet: {error}") from error


def load_data_set(source: str) -> dict[str, Any]:
    """Return the splits of `hf://OWNER/NAME[:CONFIG][@REVISION]`, or of a saved data set."""
    import datasets

    with explained(f"Cannot load the data set {source}"):
        if is_saved_data_set(Path(source)):
            loaded = datasets.load_from_disk(source)
            return loaded if isinstance(loaded, dict) else {"": loaded}
        if not (found := _HUB_NAME.fullmatch(source)):
            raise ValueError(f"write it as {HUB}OWNER/NAME[:CONFIG][@REVISION]")
        name, config, revision = found.groups()
        return dict(datasets.load_dataset(name, config, revision=revision))


def read_data_set(source: str) -> Iterator[Table]:
    """Yield a table for each split."""
    for split, rows in load_data_set(source).items():
        file = f"{source}, {split}".removesuffix(", ")
        yield Table(file, _numbered(file, rows), part=str(split))


def is_saved_data_set(folder: Path) -> bool:
    """Say whether `save_to_disk` wrote this folder."""
    return (folder / "dataset_dict.json").is_file() or (folder / "state.json").is_file()


def _numbered(file: str, rows: Iterable[dict[str, Any]]) -> Iterator[Row]:
    return (Row(f"{file}, row {number}", cells) for number, cells in enumerate(rows, start=1))
