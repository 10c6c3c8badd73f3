"""Write the table of a sweep's variants, as CSV, Markdown and LaTeX."""

__lazy_modules__ = ["tether.summarization.report.variants", "tether.summarization.sheets"]

from collections.abc import Mapping
from typing import Any

from stages import paths
from stages.runner import logger, run
from tether.summarization.report.variants import Variants
from tether.summarization.settings import Params
from tether.summarization.sheets import Sheet
from tether.sweeps import variants_of


def read_variants(params: Params, stated: Mapping[str, Any]) -> Variants | None:
    """Return the scores of the variants that params.yaml names, if it has a sweep."""
    if not (variants := variants_of(stated, Params)):
        return None

    sheets = {one.name: Sheet.read(paths.VARIANTS / one.name / "scores") for one in variants}
    return Variants(sheets, params.sweep.baseline)


def main(params: Params, stated: Mapping[str, Any]) -> None:
    """Write them into one folder, which stays empty without a sweep."""
    paths.TABLES.mkdir()
    if variants := read_variants(params, stated):
        variants.standings.write(paths.TABLES / "variants", variants.notes)
        variants.models.to_csv(paths.TABLES / "models.csv", index=False, lineterminator="\n")
        logger.info("%s", (paths.TABLES / "variants.md").read_text(encoding="utf-8"))


if __name__ == "__main__":
    run(main)
