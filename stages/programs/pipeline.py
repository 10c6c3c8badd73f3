"""The pipeline of program synthesis, and where it keeps its files."""

from pathlib import Path

from stages.pipelines import Pipeline
from tether.programs.settings import Params

PIPELINE = Pipeline.further("programs", Params)

CHECKED = Path("work/programs/checked")
LOGS = Path("logs/programs")
RESULTS = Path("results/programs")
RUNS = RESULTS / "runs.jsonl"
METRICS = RESULTS / "metrics.json"
TABLES = RESULTS / "tables"
PLOTS = RESULTS / "plots"
REPORT = RESULTS / "report.html"
