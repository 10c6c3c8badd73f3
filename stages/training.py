"""What the two training stages share."""

import json
from dataclasses import asdict
from typing import Any

from stages import paths
from stages.loading import load_system, store
from stages.paths import Places
from stages.resume import Resume
from tether.memory import memory_advice
from tether.rl import team
from tether.rl.checkpoints import Checkpoints
from tether.startup import keep_freed_memory
from tether.summarization.control_settings import Spec
from tether.summarization.controls import Controls
from tether.summarization.examples import check_reachable
from tether.summarization.model.storage import save_policy
from tether.summarization.settings import Params, RLSettings, TrainingSettings
from tether.summarization.terms.lookup import terms_of
from tether.summarization.training.recipe import SMALLER_MODEL, train_policy
from tether.summarization.training.task import Lessons, SummarizationTask


def train(
    kind: type[SummarizationTask[Any, Any]],
    start: str,
    settings: TrainingSettings,
    params: Params,
    at: Places,
    resume: Resume,
    spec: Spec | None = None,
) -> None:
    """Train the system `start` further, and save the model and its history under a new name."""
    keep_freed_memory()
    controls, cap = Controls.load(at(paths.CONTROLS)).under(spec), params.model.max_summary_tokens
    with memory_advice(SMALLER_MODEL):
        policy = load_system(at, start, params.model.precision)
    if is_new := policy.controls is None:
        policy.add_controls(controls)
    policy.controls = controls
    examples, validation = (
        store(at).examples(split, controls, policy.fitter()) for split in ("train", "validation")
    )
    check_reachable(examples, controls, cap)
    if is_new:
        policy.signals.study(examples)
    definitions = settings.terms if isinstance(settings, RLSettings) else params.control_terms
    terms = terms_of(params.controls, definitions, at(paths.CORRUPTION))
    lessons = Lessons(examples, list(validation), terms, cap, params.seed)
    logs, checkpoints = at(paths.LOGS) / kind.name, Checkpoints(resume.folder, params.compute)
    history = train_policy(kind, policy, lessons, settings, params.model.lora, logs, checkpoints)
    if team.leads():
        save_policy(policy, at(paths.WEIGHTS / kind.name))
        at(paths.HISTORY / f"{kind.name}.json").write_text(json.dumps(asdict(history)) + "\n")
