"""What users wait for, in seconds: python -m benchmarks.waits, in a project that has run."""

import json
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from tabulate import tabulate

from benchmarks.command import positive
from benchmarks.training import CONTROLS
from benchmarks.workloads import read_records
from stages import paths
from stages.jobs import PIPELINE
from stages.params import read_yaml
from tether.jsonl import write_rows
from tether.rl.loop import Trainer
from tether.runtime import prepare_device
from tether.summarization.corpus import Record
from tether.summarization.examples import Example
from tether.summarization.model.pointer import PointerPolicy
from tether.summarization.settings import PointerSettings, RLSettings
from tether.summarization.terms.lookup import Terms
from tether.summarization.training.constrained import ConstrainedTask
from tether.summarization.training.task import Lessons

Waits = Iterator[tuple[str, Callable[[], object]]]


def python(*arguments: object) -> Callable[[], object]:
    """Return what runs a command to its end."""
    command = [sys.executable, *map(str, arguments)]
    return partial(subprocess.run, command, check=True, capture_output=True)


def pipeline() -> Waits:
    """Start each stage, and each runner with nothing to do."""
    stages = (stage.get("do", stage) for stage in read_yaml(PIPELINE)["stages"].values())
    for module in dict.fromkeys(stage["cmd"].split()[2] for stage in stages):
        # A stage with work to do also loads what it has put off.
        put_off = getattr(import_module(module), "__lazy_modules__", [])
        yield f"import {module}", python("-c", f"import {', '.join([module, *put_off])}")
    yield "dvc repro", python("-m", "dvc", "repro")
    yield "snakemake", python("-m", "snakemake", "--cores", 1, "--dry-run", "eval_all")


def summarize(records: list[Record], counts: list[int], folder: Path) -> Waits:
    """Run the command, start-up included."""
    for count in counts:
        write_rows(file := folder / f"{count}.jsonl", records[:count])
        command = python("-m", "tether", "summarize", paths.MODELS / "rl", file)
        yield f"tether summarize, {len(records[:count])} documents", command


def pointer_step(records: list[Record]) -> Waits:
    """Take the paper's step: 16 documents of up to 400 words, 64 tokens, the greedy baseline."""
    texts = (text for record in records for text in (record.document, *record.summaries))
    policy = PointerPolicy.untrained(PointerSettings(), texts).to(prepare_device())
    policy.add_controls(CONTROLS)
    policy.end_token = policy.sizes[0]  # An id that cannot be drawn.
    windows, some = policy.fitter(max_document_tokens=400, long_documents="head"), records[:16]
    fitted = zip(some, windows.documents(record.document for record in some), strict=True)
    examples = [Example(r.document, f.tokens, {"words": [31, 50]}, r, f.tokens) for r, f in fitted]
    settings = RLSettings(steps=2, batch_size=16, samples=1, baseline="greedy", kl_weight=0)
    task = ConstrainedTask(policy, Lessons(examples, [], Terms(), 64, seed=0), settings)
    trainer = Trainer(task, settings, seed=0)
    trainer.step(1)
    yield "pointer-generator's RL step", partial(trainer.step, 2)


def main() -> None:
    """Time each once."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="pairs in any form that `tether data` reads; else ACLSum")
    parser.add_argument("--documents", type=positive, nargs="+", default=[1, 1000])
    given, found = parser.parse_args(), {}
    if subprocess.run([sys.executable, "-m", "dvc", "status", "--quiet"]).returncode:
        sys.exit("Error: run `dvc repro` first. This times a pipeline with nothing left to do.")
    records = read_records(given.data)
    with TemporaryDirectory() as folder:
        commands = summarize(records, given.documents, Path(folder))
        for name, work in chain(pipeline(), commands, pointer_step(records)):
            start = time.perf_counter()
            work()
            found[name] = round(time.perf_counter() - start, 2)
    print(tabulate(found.items(), ("wait", "s")))
    print(json.dumps(found))


if __name__ == "__main__":
    main()
