"""Refuse wrong settings before any work is done."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from stages import paths
from stages.params import checked_variants
from stages.runner import run
from stages.sections import Section, all_sections
from tether.errors import TetherError
from tether.summarization.data.sources import PAIRS
from tether.summarization.metrics.baselines import find_baseline
from tether.summarization.settings import DataSettings, Params
from tether.sweeps import Variant, flattened
from tether.tables.text import suffix

FEWEST_TOKENS_PER_WORD = 1.3


def check(params: Params, variants: Sequence[tuple[Variant, Params]] = ()) -> dict[str, Section]:
    """Check what the types cannot, in each variant too: terms, limits, the scorer and the data."""
    sections = all_sections(params, variants)
    _check_run(params)
    for variant, own in variants:
        with variant.blamed():
            _check_run(own)
            _check_lifted(own, params.sweep.variants.get(variant.name, {}))
    return sections


def _check_run(params: Params) -> None:
    find_baseline(params.score.bertscore_model, params.score.language)
    _check_place(params.data)
    cap = params.model.max_summary_tokens
    if params.spec and params.spec.words and FEWEST_TOKENS_PER_WORD * params.spec.words[0] > cap:
        raise TetherError(
            f"spec.words: {params.spec.words[0]} words do not fit in {cap} tokens. "
            "Raise model.max_summary_tokens."
        )


def _check_lifted(params: Params, overrides: Mapping[str, Any]) -> None:
    """Keep a variant from passing for one without limits that its spec still sets."""
    for key, value in flattened(overrides).items():
        if key.startswith("rl.constraints") and value in (None, {}):
            term = key.removeprefix("rl.constraints").lstrip(".")
            if term in params.limits or (params.limits and not term):
                raise TetherError(
                    f"{key}: the spec sets limits of its own. To train on the reward alone, set "
                    "rl.multipliers to {initial: 0, rate: 0}."
                )


def _check_place(data: DataSettings) -> None:
    path = Path(data.path)
    if path == paths.FETCHED:
        return
    if data.hub:
        raise TetherError(f"data.path: set it to {paths.FETCHED}, or remove data.hub.")
    if any(path.resolve().is_relative_to(folder.resolve()) for folder in paths.GENERATED):
        raise TetherError(f"data.path: the pipeline overwrites {path}. Keep your files in data/.")
    if suffix(path) in (*PAIRS, *PAIRS.values()):
        raise TetherError(
            f"data.path: name a folder that holds {path.name} and its partner, as a change to the "
            "other would go unseen."
        )
    if not path.exists():
        raise TetherError(
            f"data.path: {data.path} does not exist. A data set on the hub goes in data.hub, with "
            f"{paths.FETCHED} as the path."
        )


def main(params: Params, stated: Mapping[str, Any]) -> None:
    """Leave a file for DVC's stages to wait for, and the sections that they depend on."""
    sections = check(params, checked_variants(stated))
    paths.CHECKED.write_text("params.yaml is valid\n")
    for name, section in sections.items():
        section.write(paths.SECTIONS / name)


if __name__ == "__main__":
    run(main)
