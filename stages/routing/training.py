"""What the two training stages share."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from stages.resume import Resume
from stages.routing.pipeline import HISTORY, LOGS
from stages.runner import logger
from tether.rl.checkpoints import Checkpoints
from tether.rl.loop import Trainer
from tether.rl.settings import LoopSettings
from tether.rl.task import Task
from tether.routing.model import Router
from tether.routing.runs import Run, runs_of
from tether.runtime import prepare_device
from tether.startup import keep_freed_memory

Start = Callable[[Run, torch.device], tuple[Router, Task[Any], LoopSettings]]


def train_each(
    stated: Mapping[str, Any], start: Start, key: Callable[[Run], str], resume: Resume, to: Path
) -> None:
    """Train each run, and save it unless this is a shard. `key` hashes what decides it.

    One that a shard, an earlier call or an equal run has finished only takes its last checkpoint.
    """
    keep_freed_memory()
    device, runs = prepare_device(shard=resume.shard), runs_of(stated)
    if resume.shard is not None:
        runs = resume.to_do([*{key(run): run for run in runs}.values()])
    for run in runs:
        logger.info("Training %s.", run.name)
        (folder := resume.folder / key(run)).mkdir(exist_ok=True)
        router, task, settings = start(run, device)
        trainer = Trainer(task, settings, run.params.seed, Checkpoints(folder, run.params.compute))
        history = trainer.run(LOGS / run.name / task.name)
        if resume.shard is None:
            router.save(to / run.name)
            (to / run.name / HISTORY).write_text(json.dumps(asdict(history)) + "\n")
