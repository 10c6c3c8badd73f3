"""Finding bert-score's rescaling baseline for a model, without importing torch."""

from importlib.metadata import distribution
from pathlib import Path

from tether.errors import TetherError


def find_baseline(model: str, language: str) -> tuple[str, Path]:
    """Return the short name under which bert-score knows a model, and its baseline file.

    bert-score itself would miss "FacebookAI/roberta-base", and carry on without rescaling.
    """
    root = Path(str(distribution("bert-score").locate_file("bert_score/rescale_baseline")))
    languages = sorted(folder.name for folder in root.iterdir() if folder.is_dir())
    if language not in languages:
        raise TetherError(f"score.language: use one of {', '.join(languages)}, not {language!r}.")
    folder = root / language
    files = {
        file.relative_to(folder).as_posix().removesuffix(".tsv"): file
        for file in folder.rglob("*.tsv")
    }
    for name in (model, Path(model).name):
        if name in files:
            return name, files[name]
    raise TetherError(
        f"score.bertscore_model: there is no rescaling baseline for {model} in {language!r}. "
        f"Use one of {', '.join(sorted(files))}."
    )
