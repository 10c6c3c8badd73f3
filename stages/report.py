"""Write the report, its plots, and the curves that `dvc plots` shows."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from stages import paths
from stages.runner import logger, run
from stages.tables import read_variants
from tether.jsonl import read_rows
from tether.report.curves import Curves
from tether.report.page import write_page
from tether.summarization.answers import Answer, Scores
from tether.summarization.controls import Controls
from tether.summarization.corpus import read_split
from tether.summarization.data.survey import Survey
from tether.summarization.losses import CorpusLosses
from tether.summarization.report.layout import build_page
from tether.summarization.report.results import Results
from tether.summarization.report.variants import Variants, apart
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
        quoted=_quoted(variants, sheet) if variants else {},
    )
    paths.CURVES.mkdir()
    for name, curves in results.curves.items():
        curves.write_csv(paths.CURVES / name)
    page = build_page(results)
    write_page(page, paths.REPORT, paths.PLOTS)
    logger.info("%s See %s.", page.verdict, paths.REPORT)


def _quoted(variants: Variants, like: Sheet) -> dict[Run, tuple[list[Answer], Sequence[Scores]]]:
    comparable = (s for s in variants.sheets.values() if not s.differences_in_signature(like))
    quoted = {}
    for sheet in list(comparable)[:MOST_VARIANTS_QUOTED]:
        for key in [key for key in sheet.runs if key[1] in paths.DECODERS][:1]:
            answers = read_rows(Path(str(sheet.runs[key].entries[0].summaries)), Answer)
            quoted[apart(key)] = list(answers), sheet.runs[key].scores[0]
    return quoted


if __name__ == "__main__":
    run(main)
