"""Gather and score the runs of one variant. The runner has first seen to it that they exist."""

__lazy_modules__ = ["stages.scoring", "tether.summarization.scoring", "tether.summarization.sheets"]

import shutil
from collections.abc import Mapping
from itertools import chain
from typing import Any

from stages import paths
from stages.params import checked_variants
from stages.paths import Places
from stages.resume import Resume
from stages.runner import run
from stages.scoring import score_into, write_json
from tether.summarization.scoring import headline
from tether.summarization.settings import Params
from tether.summarization.sheets import Entry
from tether.sweeps import DEFAULT


def main(
    params: Params, name: str, stated: Mapping[str, Any], runs: Mapping[int, Places], resume: Resume
) -> None:
    """Write the variant's summaries, scores and metrics. Without a sweep, they are empty."""
    folder = paths.VARIANTS / name
    (folder / "summaries").mkdir()
    if not runs:
        (folder / "scores").mkdir()
        (folder / "scores/index.json").write_text("{}\n")
        (folder / "metrics.json").write_text("{}\n")
        return

    [own] = (own for variant, own in checked_variants(stated) if variant.name == name)
    system, entries = own.sweep.system, []
    for seed, at in runs.items():
        for decoder in dict.fromkeys(own.sweep.decoders):
            copy = folder / f"summaries/seed{seed}-{decoder}.jsonl"
            shutil.copyfile(at(paths.run_file(paths.SUMMARIES, system, decoder)), copy)
            entries.append(Entry.of(name, decoder, seed, copy, at(paths.WEIGHTS / system)))
    at = next(iter(runs.values()))  # No seed changes the test set.
    if sheet := score_into(folder / "scores", entries, own, params, at, resume, name == DEFAULT):
        means = {
            decoder: headline(list(chain.from_iterable(sheet.runs[name, decoder].scores)))
            for decoder in own.sweep.decoders
        }
        write_json(folder / "metrics.json", means)


if __name__ == "__main__":
    run(main)
