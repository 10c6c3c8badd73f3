"""The pipeline's stages on a GPU, and what they leave for a machine without one."""

import pytest
import torch

from stages.paths import RUNS, SUMMARIES, run_file
from tests.pipeline.forked import SmallProject
from tests.waiting import wait_until

pytestmark = pytest.mark.cuda


@pytest.fixture(scope="module")
def warm(tmp_path_factory):
    project = SmallProject(tmp_path_factory.mktemp("warm") / "project")
    project.sees_gpus = True
    project.prepare().stage("train_ml")
    return project


def test_the_stages_train_decode_and_score(warm, tmp_path):
    project = warm.copy_to(tmp_path)
    project.stage("train_rl")
    for system in ("base", "ml", "rl"):
        project.stage(f"decode {system} greedy")
        project.stage(f"decode {system} beam strict")
    project.stage("score")
    assert all((project / run_file(SUMMARIES, *run)).read_text().count("\n") == 9 for run in RUNS)
    assert project.history("rl")["rows"][-1]["step"] == 30
    assert not any("skipped" in row for row in project.history("rl")["rows"])


def test_a_cpu_goes_on_from_the_checkpoint_of_a_gpu(warm, tmp_path):
    project = warm.copy_to(tmp_path)
    process = project.start("train_rl")
    wait_until(lambda: project.saved_step("rl") >= 2)
    process.kill()
    process.join()
    project.sees_gpus = False
    assert "Resuming rl from step" in project.stage("train_rl")


def test_more_devices_than_gpus_are_refused(warm, tmp_path):
    project, gpus = warm.copy_to(tmp_path), torch.cuda.device_count()
    project.set(compute={"devices": 2 * gpus}, rl={"batch_size": 2 * gpus})
    assert f"no more GPUs than {gpus}" in project.stage("train_rl", succeeds=False)
