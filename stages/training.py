"""What the two training stages share."""

import json
from dataclasses import asdict
from datetime import datetime
from typing import Any

from stages import paths
from tether.rl.loop import Trainer
from tether.runtime import prepare_device
from tether.summarization.controls import Controls
from tether.summarization.examples import check_reachable, load_examples
from tether.summarization.model.storage import load_policy, save_policy
from tether.summarization.settings import Params, Spec, TrainingSettings
from tether.summarization.training.task import SummarizationTask


def train(
    kind: type[SummarizationTask[Any]],
    start: str,
    settings: TrainingSettings,
    params: Params,
    spec: Spec | None = None,
) -> None:
    """Train the system `start` further, and save the model and its history under a new name."""
    controls = Controls.load(paths.CONTROLS).under(spec)
    policy = load_policy(paths.WEIGHTS / start).to(prepare_device())
    if policy.controls is None:
        policy.add_controls(controls)
    policy.controls = controls
    examples, validation = (
        load_examples(paths.CORPUS, paths.TOKENS, split, controls)
        for split in ("train", "validation")
    )
    check_reachable(examples, params.model.max_summary_tokens)
    task = kind(
        policy, examples, validation, settings, params.model.max_summary_tokens, params.seed
    )
    log_folder = paths.LOGS / task.name / f"{datetime.now().astimezone():%Y-%m-%d_%H-%M-%S}"
    history = Trainer(task, settings, params.seed).run(log_folder)
    save_policy(policy, paths.WEIGHTS / task.name)
    (paths.HISTORY / f"{task.name}.json").write_text(json.dumps(asdict(history)) + "\n")
