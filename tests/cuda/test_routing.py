import numpy as np
import pytest
import torch

from tests.routing import toys
from tests.routing.test_learning import POINT, joint_task, train
from tether.rl.checkpoints import Checkpoints
from tether.rl.loop import Trainer
from tether.rl.settings import ComputeSettings
from tether.routing.attention import learned
from tether.routing.model import Router
from tether.routing.pomo import Pretraining
from tether.routing.settings import DecodeSettings, PretrainSettings
from tether.routing.solvers import path_lengths

pytestmark = pytest.mark.cuda


def test_the_solver_finds_paths_as_short_as_on_the_cpu():
    points = np.random.default_rng(0).random((8, 13, 2))
    found = (
        learned(toys.router().to(on).solver, DecodeSettings())(points) for on in ("cpu", "cuda")
    )
    np.testing.assert_allclose(
        *(path_lengths(points, orders).mean() for orders in found), rtol=0.02
    )


@pytest.mark.parametrize("policy", [POINT, toys.SETTINGS["policy"]], ids=["point", "cell"])
def test_both_phases_train_resume_and_save(policy, tmp_path):
    router, settings = (
        toys.router(policy=policy).cuda(),
        PretrainSettings(**toys.SETTINGS["pretrain"]),
    )
    Trainer(Pretraining(router.solver, settings, 0), settings, 0).run()
    for steps in (1, 3):
        history = train(joint_task(router, steps=steps), Checkpoints(tmp_path, ComputeSettings()))
    assert all(np.isfinite(row["loss"]) for row in history.rows[1:])
    router.save(tmp_path / "model")
    torch.testing.assert_close(
        Router.load(tmp_path / "model").state_dict(), router.cpu().state_dict()
    )
