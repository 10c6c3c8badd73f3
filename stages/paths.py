"""Where the stages keep their files. Paths are relative, so a copy of the project uses its own."""

from pathlib import Path

from tether.summarization import settings

GENERATED = (Path("work"), Path("results"))

CHECKED = Path("work/checked")
SECTIONS = Path("work/sections")
FETCHED = Path(settings.FETCHED)
CORPUS = Path("work/corpus")
SURVEY = CORPUS / "survey.json"
TOKENS = Path("work/tokens")
LOSSES = TOKENS / "losses.json"
CONTROLS = Path("work/controls.json")
LABELS = Path("work/labels")
CORRUPTION = Path(settings.CORRUPTION_MODEL)
WEIGHTS = Path("work/models")
HISTORY = Path("work/history")
LOGS = Path("logs")

MODELS = Path("results/models")
SUMMARIES = Path("results/summaries")
SCORES = Path("results/scores")
METRICS = Path("results/metrics.json")
SIGNATURE = Path("results/signature.json")
CURVES = Path("results/curves")
PLOTS = Path("results/plots")
REPORT = Path("results/report.html")

SYSTEMS = ("base", "ml", "rl")
DECODERS = ("greedy", "beam", "strict")
RUNS = [(system, decoder) for system in SYSTEMS for decoder in DECODERS]


def run_file(folder: Path, system: str, decoder: str) -> Path:
    """Return the file of one system under one decoder."""
    return folder / f"{system}-{decoder}.jsonl"
