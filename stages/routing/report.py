"""Write the tables, the metrics and the page."""

__lazy_modules__ = [
    "tether.report.curves",
    "tether.report.page",
    "tether.routing.report",
    "tether.routing.results",
]

import json
from collections.abc import Mapping
from typing import Any

from stages.routing import pipeline as at
from stages.runner import logger, run
from tether.jsonl import read_rows
from tether.report.curves import Curves
from tether.report.page import write_page
from tether.routing.report import page_of
from tether.routing.results import Results
from tether.routing.runs import runs_of
from tether.routing.settings import Params
from tether.routing.systems import Outcome


def main(params: Params, stated: Mapping[str, Any]) -> None:
    """Take the curves and pictures from the first run."""
    results, first = Results(list(read_rows(at.OUTCOMES, Outcome)), params), runs_of(stated)[0]
    at.TABLES.mkdir()
    results.write(at.TABLES)
    at.METRICS.write_text(json.dumps(results.metrics, indent=2) + "\n")
    pretrain, joint = (Curves.load(f / first.name / at.HISTORY) for f in (at.PRETRAINED, at.MODELS))
    page = page_of(results, pretrain, joint)
    write_page(page, at.REPORT, at.PLOTS)
    logger.info("%s\nThe report is %s.", page.verdict, at.REPORT)


if __name__ == "__main__":
    run(main, at.PIPELINE)
