"""Train each run's upper policy, and fine-tune its sub-solver."""

__lazy_modules__ = ["stages.routing.training", "tether.routing.joint", "tether.routing.model"]

from collections.abc import Mapping
from typing import Any

from stages.resume import Resume
from stages.routing.pipeline import MODELS, PIPELINE, PRETRAINED
from stages.routing.training import train_each
from stages.runner import run
from tether.routing.joint import JointTraining
from tether.routing.model import Router, digest_of
from tether.routing.runs import Run
from tether.routing.settings import Params
from tether.sweeps import key_of


def main(_: Params, stated: Mapping[str, Any], resume: Resume) -> None:
    """Save the models that `tether route --model` takes."""

    def start(one: Run, device: Any) -> Any:
        own, router = one.params, Router.load(PRETRAINED / one.name).to(device)
        task = JointTraining(router, own.joint, own.pretrain.starts, own.seed)
        return router, task, task.loop_settings

    def key(one: Run) -> str:
        own = one.key("solver", "pretrain", "fragment", "policy", "joint")
        return key_of([own, digest_of(PRETRAINED / one.name)])

    train_each(stated, start, key, resume, MODELS)


if __name__ == "__main__":
    run(main, PIPELINE)
