"""Fetch a public corpus: the data set that `data.hub` names, or else ACLSum."""

from pathlib import Path

from stages import paths
from stages.paths import Places
from stages.runner import run
from tether.jsonl import write_rows
from tether.summarization.aclsum import aclsum_records
from tether.summarization.corpus import SPLITS
from tether.summarization.settings import Params
from tether.tables.arrow import load_data_set


def main(params: Params, at: Places) -> None:
    """Write the kind of folder that `data.path` takes. It stays empty if that names another."""
    folder = at(paths.FETCHED)
    folder.mkdir()
    if params.data.hub:
        splits = load_data_set(params.data.hub)
        for name, rows in splits.items():
            rows.to_parquet(folder / f"{name if len(splits) > 1 else 'all'}.parquet")
    elif Path(params.data.path) == paths.FETCHED:
        for split in SPLITS:
            write_rows(folder / f"{split}.jsonl", aclsum_records(split))


if __name__ == "__main__":
    run(main)
