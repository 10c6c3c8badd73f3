"""Training on two processes, through torchrun."""

import os
import shlex
import shutil
import signal
import sys

import psutil
import pytest
import torch
from safetensors.torch import load_file

from tests.pipeline.forked import SmallProject
from tests.waiting import wait_until
from tether.rl.checkpoints import read_state

pytestmark = pytest.mark.long
LAUNCHER = """
import subprocess, sys
sys.exit(max(node.wait() for node in [subprocess.Popen(sys.argv[1:], cwd="/") for _ in "12"]))
"""
TWO_NODES = {"nodes": 2, "launcher": shlex.join([sys.executable, "-c", LAUNCHER])}
TWO_DEVICES = {"devices": 2}
LONG = {"steps": 30, "passes": 1, "accumulate": 1}


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    """Without dropout, whose masks each process draws for itself."""
    project = SmallProject(tmp_path_factory.mktemp("alone") / "project", dropout_rate=0.0)
    mixed = {"steps": 4, "accumulate": 2, "passes": 2, "ml_weight": 0.3, "entropy_weight": 0.01}
    mixed["queue_weight"] = 0.1
    # At their usual rate, the signals would turn the rounding of tiny gradients into large steps.
    ml = {"steps": 6, "freeze_encoder": False, "signal_learning_rate": 1e-3}
    project.set(ml=ml, rl=mixed)
    project.prepare()
    for name in ("ml", "rl"):
        project.stage(f"train_{name}")
    return project


def assert_same_training(project, expected, name):
    for row, other in zip(*(p.history(name)["rows"] for p in (project, expected)), strict=True):
        assert row == pytest.approx(other, rel=1e-3, abs=1e-5)
    ours, theirs = (
        read_state(max(p.folder.glob(f"work/resume/train_{name}/*/step-*"), key=os.path.getmtime))
        for p in (project, expected)
    )
    # Adam's first moments are sums of the gradients. Its steps magnify rounding in the tiny ones.
    for index, moments in theirs["optimizer"].items():
        scale = moments["exp_avg"].abs().max().item()
        found = ours["optimizer"][index]["exp_avg"]
        torch.testing.assert_close(found, moments["exp_avg"], atol=1e-3 * scale, rtol=0)
    kept = (load_file(p / f"work/models/{name}/model.safetensors") for p in (project, expected))
    torch.testing.assert_close(*kept, atol=2e-4, rtol=0)


def test_two_devices_give_the_updates_of_one_with_the_joint_batch(alone, tmp_path):
    project = alone.copy_to(tmp_path)
    project.set(compute=TWO_DEVICES)
    log = project.stage("train_rl")
    assert log.count("Validation at step 4") == 1
    assert "Resuming" not in log
    assert_same_training(project, alone, "rl")


def test_so_do_two_nodes(alone, tmp_path):
    project = alone.copy_to(tmp_path)
    project.set(compute=TWO_NODES)
    project.stage("train_ml")
    assert_same_training(project, alone, "ml")


@pytest.fixture(scope="module")
def unbroken(alone, tmp_path_factory):
    project = alone.copy_to(tmp_path_factory.mktemp("unbroken"))
    project.set(compute=TWO_DEVICES, rl=LONG)
    project.stage("train_rl")
    return project


@pytest.mark.parametrize("team", [TWO_DEVICES, TWO_NODES])
def test_a_team_saves_when_told_to_stop_and_dies_with_its_stage(alone, unbroken, tmp_path, team):
    project = alone.copy_to(tmp_path)
    project.set(compute=team, rl=LONG)
    shutil.rmtree(project / "work/resume")
    for step, number in ((2, signal.SIGTERM), (12, signal.SIGKILL)):
        process = project.start("train_rl")
        wait_until(lambda step=step: project.saved_step("rl") >= step)
        workers = psutil.Process(process.pid).children(recursive=True)
        ends = (end.laddr.ip for worker in workers for end in worker.net_connections())
        assert set(ends) <= {"127.0.0.1", "::1"}
        assert not psutil.Process(process.pid).net_connections()
        os.kill(process.pid, number)
        process.join()
        assert not psutil.wait_procs(workers, timeout=120)[1]
        log = (project / "log").read_text()
        assert "Traceback" not in log
        assert ("Saved step" in log) == (number == signal.SIGTERM)
    assert "Resuming" in project.stage("train_rl")
    assert project.trained("rl") == unbroken.trained("rl")


def test_a_process_that_the_system_kills_is_named(alone, tmp_path):
    project = alone.copy_to(tmp_path)
    project.set(compute=TWO_DEVICES, rl={"steps": 9999})
    process = project.start("train_rl")
    wait_until(lambda: project.saved_step("rl") > 4)
    psutil.Process(process.pid).children()[-1].kill()
    process.join()
    log = (project / "log").read_text()
    assert "Error: A training process was killed. If memory ran out" in log
    assert "Traceback" not in log


def test_a_batch_that_cannot_be_shared_is_refused(alone, tmp_path):
    project = alone.copy_to(tmp_path)
    project.set(compute={"devices": 3})
    assert "ml.batch_size: 3 processes" in project.stage("train_ml", succeeds=False)
