"""Write the report, its plots, and the curves that `dvc plots` shows."""

import json

from stages import paths
from stages.runner import logger, run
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
from tether.summarization.settings import Params
from tether.summarization.terms.lookup import terms_of


def main(params: Params) -> None:
    """Gather the results into one page."""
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
        scores={
            key: list(read_rows(paths.run_file(paths.SCORES, *key), Scores)) for key in paths.RUNS
        },
        metrics=json.loads(paths.METRICS.read_bytes()),
        signature=json.loads(paths.SIGNATURE.read_bytes()),
    )
    paths.CURVES.mkdir()
    for name, curves in results.curves.items():
        curves.write_csv(paths.CURVES / name)
    page = build_page(results)
    write_page(page, paths.REPORT, paths.PLOTS)
    logger.info("%s See %s.", page.verdict, paths.REPORT)


if __name__ == "__main__":
    run(main)
