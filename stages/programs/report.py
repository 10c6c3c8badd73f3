"""Write the tables, the metrics and the page."""

__lazy_modules__ = ["tether.programs.report", "tether.programs.results", "tether.report.page"]

import json

from stages.programs.pipeline import METRICS, PIPELINE, PLOTS, REPORT, RUNS, TABLES
from stages.runner import logger, run
from tether.programs.records import read_records
from tether.programs.report import page_of
from tether.programs.results import Results
from tether.programs.settings import Params
from tether.report.page import write_page


def main(params: Params) -> None:
    """Read nothing but the records."""
    results = Results(read_records(RUNS))
    TABLES.mkdir()
    results.write(TABLES)
    METRICS.write_text(json.dumps(results.metrics, indent=2) + "\n")
    write_page(page_of(results, params), REPORT, PLOTS)
    logger.info("%s\nThe report is %s.", results.markdown, REPORT)


if __name__ == "__main__":
    run(main, PIPELINE)
