"""Train each run's sub-solver on uniform points."""

__lazy_modules__ = ["stages.routing.training", "tether.routing.model", "tether.routing.pomo"]

from collections.abc import Mapping
from typing import Any

from stages.resume import Resume
from stages.routing.pipeline import PIPELINE, PRETRAINED
from stages.routing.training import train_each
from stages.runner import run
from tether.routing.model import Router
from tether.routing.pomo import Pretraining
from tether.routing.runs import Run
from tether.routing.settings import Params


def main(_: Params, stated: Mapping[str, Any], resume: Resume) -> None:
    """Save it with the upper policy as it starts out."""

    def start(one: Run, device: Any) -> Any:
        own = one.params
        router = Router(own.design, own.seed).to(device)
        return router, Pretraining(router.solver, own.pretrain, own.seed), own.pretrain

    train_each(stated, start, lambda one: one.key("solver", "pretrain"), resume, PRETRAINED)


if __name__ == "__main__":
    run(main, PIPELINE)
