"""A small project whose stages are real processes, forked so that they need not import PyTorch."""

import csv
import json
import multiprocessing
import os
import resource
import runpy
import shutil
import socket
import sys
from copy import copy

from tests import toys
from tests.pipeline.project import Project

PARAMS = """
seed: 0
data: {path: data/toy.csv, max_validation: 9, max_test: 9}
model: {name: data/model, max_summary_tokens: 12}
control: {length_bin: {bins: 3}}
ml: {steps: 60, learning_rate: 1e-2, validate_every: 7}
rl:
  steps: 30
  batch_size: 4
  validate_every: 4
  temperature: 1.2
  constraints: {length_bin_distance: 0.05, trigram_repeat_share: 0.01}
  multipliers: {rule: pid}
decode: {beam_size: 2}
score: {bertscore_model: data/distilbert-base-uncased}
compute: {checkpoint_seconds: 0}
"""
PRELOADED = [
    "tests.pipeline.forked",
    "tether.summarization.training.constrained",
    "tether.summarization.generation.strict",
    "tether.summarization.metrics.bertscore",
]


def _run_stage(folder, command, log, most_bytes, sees_gpus):
    os.chdir(folder)
    if not sees_gpus:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    os.environ["GLOO_SOCKET_IFNAME"] = socket.if_indextoname(1)  # Nodes, too, meet on loopback.
    with log.open("w") as file:
        os.dup2(file.fileno(), 2)
    if most_bytes:
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    name, *arguments = command.split()
    sys.argv, sys.path[:0] = [name, *arguments], [str(folder)]
    try:
        runpy.run_module(f"stages.{name}", run_name="__main__", alter_sys=True)
    except KeyboardInterrupt:  # As Python would, and multiprocessing does not.
        sys.excepthook(*sys.exc_info())
        sys.exit(130)


class SmallProject(Project):
    sees_gpus = False  # Only a CPU promises the same bits.

    def __init__(self, folder, **model):
        super().__init__(folder)
        (self / "params.yaml").write_text(PARAMS)
        toys.stock_model(**model).save_pretrained(self / "data/model")
        toys.tokenizer().save_pretrained(self / "data/model")
        toys.save_bertscore_model(self / "data/distilbert-base-uncased")
        with (self / "data/toy.csv").open("w") as file:
            rows = [(record.document, record.summaries[0]) for record in toys.records(600)]
            csv.writer(file).writerows([("text", "summary"), *rows])

    def prepare(self):
        for name in ("fetch", "ingest", "base", "tokenize", "corruption", "bins"):
            self.stage(name)
        return self

    def copy_to(self, folder):
        twin = copy(self)
        twin.folder = shutil.copytree(self.folder, folder / "project", symlinks=True)
        return twin

    def start(self, command, log="log", most_bytes=None):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(PRELOADED)
        arguments = self.folder, command, self / log, most_bytes, self.sees_gpus
        process = context.Process(target=_run_stage, args=arguments)
        process.start()
        return process

    def stage(self, command, succeeds=True, **options):
        """Run a stage to its end, and return its log."""
        process = self.start(command, **options)
        process.join()
        log = (self / "log").read_text()
        assert (process.exitcode == 0) == succeeds, log
        assert "Traceback" not in log
        return log

    def saved_step(self, name):
        """Return the latest step that has a checkpoint, or -1."""
        runs = (self / f"work/resume/train_{name}").glob("*")
        files = (file for run in runs for file in run.iterdir() if file.name.startswith("step-"))
        return max((int(file.stem.removeprefix("step-")) for file in files), default=-1)

    def trained(self, name):
        """Return the bytes of all that a training stage writes."""
        files = [*(self / f"work/models/{name}").iterdir(), self / f"work/history/{name}.json"]
        return {file.name: file.read_bytes() for file in files}

    def history(self, name):
        return json.loads((self / f"work/history/{name}.json").read_text())
