"""The pipeline of program synthesis, and where it keeps its files."""

from pathlib import Path

from stages.pipelines import Pipeline
from tether.programs.settings import Params
from tether.programs.trials import trials_of

PIPELINE = Pipeline.further("programs", Params, trials_of)

LOGS = Path("logs/programs")
RESULTS = Path("results/programs")
RUNS = RESULTS / "runs.jsonl"
METRICS = RESULTS / "metrics.json"
TABLES = RESULTS / "tables"
PLOTS = RESULTS / "plots"
REPORT = RESULTS / "report.html"
