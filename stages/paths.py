"""Where the stages keep their files. Paths are relative, so a copy of the project uses its own."""

from collections.abc import Mapping
from dataclasses import dataclass, field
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
SWEEP = Path("work/sweep")
LOGS = Path("logs")

MODELS = Path("results/models")
SUMMARIES = Path("results/summaries")
SCORES = Path("results/scores")
METRICS = Path("results/metrics.json")
SIGNATURE = Path("results/signature.json")
VARIANTS = Path("results/variants")
TABLES = Path("results/tables")
CURVES = Path("results/curves")
PLOTS = Path("results/plots")
REPORT = Path("results/report.html")

SYSTEMS = ("base", "ml", "rl")
DECODERS = ("greedy", "beam", "strict")
RUNS = [(system, decoder) for system in SYSTEMS for decoder in DECODERS]


@dataclass(frozen=True)
class Places:
    """Where one run has the files above. Only the runs of a sweep have any elsewhere."""

    moved: Mapping[Path, Path] = field(default_factory=dict)

    def __call__(self, path: Path) -> Path:
        """Return the run's own place for a path."""
        for folder in (path, *path.parents):
            if folder in self.moved:
                return self.moved[folder] / path.relative_to(folder)
        return path


def run_file(folder: Path, system: str, decoder: str) -> Path:
    """Return the file of one system under one decoder."""
    return folder / f"{system}-{decoder}.jsonl"
