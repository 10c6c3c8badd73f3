"""The pipeline of routing, and where it keeps its files."""

from pathlib import Path

from stages.pipelines import Pipeline
from tether.routing.runs import runs_of
from tether.routing.settings import Params

PIPELINE = Pipeline.further("routing", Params, runs_of)

LOGS = Path("logs/routing")
# Each has a folder for each run.
PRETRAINED = Path("work/routing/pretrained")
MODELS = Path("results/routing/models")
HISTORY = "history.json"

OUTCOMES = Path("results/routing/outcomes.jsonl")
METRICS = Path("results/routing/metrics.json")
TABLES = Path("results/routing/tables")
PLOTS = Path("results/routing/plots")
REPORT = Path("results/routing/report.html")
