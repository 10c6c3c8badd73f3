"""Write the report, its plots, and the curves that `dvc plots` shows."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from stages import paths
from stages.runner import logger, run
from stages.tables import read_variants
from tether.jsonl import read_rows
from tether.report.curves import Curves
from tether.report.page import write_page
from tether.summarization.answers import Answer
from tether.summarization.controls import Controls
from tether.summarization.corpus import read_split
from tether.summarization.data.survey import Survey
from tether.summarization.every_bin import EVERY_BIN
from tether.summarization.losses import CorpusLosses
from tether.summarization.report.layout import build_page
from tether.summarization.report.results import Results
from tether.summarization.report.variants import Variants
from tether.summarization.settings import Params
from tether.summarization.sheets import Run, Sheet
from tether.summarization.terms.lookup import terms_of

MOST_VARIANTS_QUOTED = 8


def main(params: Params, stated: Mapping[str, Any]) -> None:
    """Gather the results into one page."""
    sheet, variants = Sheet.read(paths.SCORES), read_variants(params, stated)
    results = Results(
        params=params,
        terms=terms_of(params.controls, params.rl.terms),
        controls=Controls.load(paths.CONTROLS),
        records=list(read_split(paths.CORPUS, "test")),
        survey=Survey.model_validate_json(paths.SURVEY.read_bytes()),
        losses=CorpusLosses.validate_json(paths.LOSSES.read_bytes()),
        curves={name: Curves.load(paths.HISTORY / f"{name}.json") for name in ("ml", "rl")},
        answers={
            key: list(read_rows(paths.run_file(paths.SUMMARIES, *key), Answer))
            for key in paths.RUNS
        },
        sheet=sheet,
        variants=variants,
        variant_answers=dict(_quoted(variants, sheet)) if variants else {},
    )
    paths.CURVES.mkdir()
    for name, curves in results.curves.items():
        curves.write_csv(paths.CURVES / name)
    page = build_page(results)
    write_page(page, paths.REPORT, paths.PLOTS)
    logger.info("%s See %s.", page.verdict, paths.REPORT)


def _quoted(variants: Variants, like: Sheet) -> Iterator[tuple[Run, list[Answer]]]:
    comparable = (s for s in variants.sheets.values() if not s.differences_in_signature(like))
    for sheet in list(comparable)[:MOST_VARIANTS_QUOTED]:
        firsts = (scored.entries[0] for scored in sheet.runs.values())
        if entry := next((e for e in firsts if e.summaries and e.decoder != EVERY_BIN), None):
            yield (entry.system, entry.decoder), list(read_rows(Path(str(entry.summaries)), Answer))


if __name__ == "__main__":
    run(main)
