"""The real stages, killed, starved and changed midway."""

import os
import random
import re
import shutil
import signal
import time

import pytest

from stages.paths import RUNS, SUMMARIES, run_file
from tests import toys
from tests.pipeline.forked import SmallProject
from tests.waiting import wait_until
from tether.jsonl import read_rows
from tether.summarization.answers import Answer, Scores
from tether.summarization.words import count_words

KILLS = 15  # Of each training stage.


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    project = SmallProject(tmp_path_factory.mktemp("prepared") / "project")
    project.set(ml={"batch_size": 2}, rl={"batch_size": 2})  # Nothing needs to be learned.
    return project.prepare()


@pytest.fixture(scope="module")
def unbroken(prepared, tmp_path_factory):
    project = prepared.copy_to(tmp_path_factory.mktemp("unbroken"))
    project.stage("train_ml")
    return project


@pytest.fixture
def project(prepared, tmp_path):
    return prepared.copy_to(tmp_path)


def resumed_from(log):
    return int(found[1]) if (found := re.search(r"Resuming \w+ from step (\d+)", log)) else None


def stop_at(project, step, name="ml", number=signal.SIGKILL, delay=0.0):
    """Start a stage, and signal it a moment after it has saved this step."""
    process = project.start(f"train_{name}")
    wait_until(lambda: project.saved_step(name) >= step or not process.is_alive())
    time.sleep(delay)
    if process.is_alive():
        os.kill(process.pid, number)
    process.join()
    return process.exitcode


def test_thirty_kills_at_random_moments_change_no_bit(project, tmp_path):
    project.set(ml={"steps": 200}, rl={"steps": 80})
    unbroken, rng = project.copy_to(tmp_path / "unbroken"), random.Random(0)
    unbroken.set(compute={"checkpoint_seconds": None})
    for name in ("ml", "rl"):
        for number in rng.choices([signal.SIGKILL] * 3 + [signal.SIGTERM, signal.SIGINT], k=KILLS):
            # Saving at every step, a kill mostly hits a save. Otherwise it loses several steps.
            project.set(compute={"checkpoint_seconds": rng.choice([0, 0.05])})
            step = project.saved_step(name) + 1
            assert stop_at(project, step, name, number, delay=rng.uniform(0, 0.06)) != 0
        assert stop_at(project, 0, name, delay=rng.uniform(0, 0.3)) != 0  # As it starts.
        saved = project.saved_step(name)
        assert resumed_from(project.stage(f"train_{name}")) == saved >= KILLS - 1
        unbroken.stage(f"train_{name}")
        assert project.trained(name) == unbroken.trained(name)
        assert len(list((project / f"work/resume/train_{name}").rglob("*"))) == 2


def test_both_runners_go_on_after_either_was_killed(project):
    dvc, snakemake = ["dvc", "repro", "train_ml"], ["snakemake", "--cores", "1", "train_ml"]
    project.set(ml={"steps": 200})
    expected = project.copy_to(project.folder.parent / "unbroken")
    expected.stage("train_ml")
    for command, number, step in (
        (snakemake, signal.SIGKILL, 10),
        (dvc, signal.SIGINT, 40),
        (dvc, signal.SIGKILL, 70),
    ):
        before = project.saved_step("ml")
        with project.launch(*command) as runner:
            wait_until(lambda step=step: project.saved_step("ml") >= step or runner.poll())
            os.killpg(runner.pid, number)
            log, _ = runner.communicate()
        assert runner.returncode != 0
        assert "Traceback" not in log
        assert resumed_from(log) == (None if before < 0 else before)
    assert resumed_from(project.run(*snakemake)) >= 70
    assert project.trained("ml") == expected.trained("ml")


def test_sigterm_saves_first(project, unbroken):
    project.set(compute={"checkpoint_seconds": 9999})
    process = project.start("train_ml")
    wait_until(lambda: (project / "log").exists() and "step 14" in (project / "log").read_text())
    process.terminate()
    process.join()
    saved = project.saved_step("ml")
    assert f"Saved step {saved}. The same command goes on" in (project / "log").read_text()
    assert resumed_from(project.stage("train_ml")) == saved >= 14
    assert project.trained("ml") == unbroken.trained("ml")


def test_a_full_disk_is_explained_and_loses_nothing(project, unbroken):
    stop_at(project, 20)
    saved = project.saved_step("ml")
    assert "Once there is room" in project.stage("train_ml", succeeds=False, most_bytes=100_000)
    assert resumed_from(project.stage("train_ml")) == saved

    shutil.rmtree(project / "work/models/ml")
    log = project.stage("train_ml", succeeds=False, most_bytes=100_000)
    assert "Error: Cannot write work/models/ml" in log
    assert resumed_from(project.stage("train_ml")) == 60
    assert project.trained("ml") == unbroken.trained("ml")


@pytest.mark.parametrize(("schedule", "start"), [("plateau", 10), ("linear", None)])
def test_more_steps_continue_a_run_where_the_schedule_allows(project, tmp_path, schedule, start):
    project.set(ml={"steps": 20, "schedule": schedule})
    expected = project.copy_to(tmp_path / "unbroken")
    expected.stage("train_ml")
    project.set(ml={"steps": 10})
    project.stage("train_ml")
    project.set(ml={"steps": 20})
    log = project.stage("train_ml")
    assert (resumed_from(log), "Starting anew" in log) == (start, start is None)
    assert project.trained("ml") == expected.trained("ml")


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("params.yaml", "validate_every: 7", "validate_every: 8"),
        ("params.yaml", "seed: 0", "seed: 1"),
        ("params.yaml", "steps: 60", "steps: 59"),
        ("work/corpus/train.jsonl", "cats", "dogs"),
        ("tether/rl/loop.py", "The one training loop", "The training loop"),
    ],
)
def test_no_other_change_resumes_and_taking_it_back_loses_nothing(project, file, old, new):
    project.set(ml={"schedule": "constant"})
    stop_at(project, 5)
    saved, text = project.saved_step("ml"), (project / file).read_text()
    (project / file).write_text(text.replace(old, new))
    assert resumed_from(project.stage("train_ml")) is None
    (project / file).write_text(text)
    assert resumed_from(project.stage("train_ml")) == saved


def test_a_mistyped_number_of_steps_loses_nothing(project):
    project.set(ml={"steps": 10, "schedule": "constant"})
    project.stage("train_ml")
    project.set(ml={"steps": 200_000})
    stop_at(project, 12)
    project.set(ml={"steps": 20})
    assert resumed_from(project.stage("train_ml")) == 10


def test_new_weights_in_a_model_folder_are_a_change(project):
    project.stage("base")
    toys.stock_model(seed=5).save_pretrained(project / "data/model")
    assert "up to date" not in project.stage("base")


def test_only_two_runs_of_a_stage_are_kept(project):
    for steps in (1, 2, 3, 4):
        project.set(ml={"steps": steps})
        project.stage("train_ml")
    kept = sorted(file.name for file in (project / "work/resume").rglob("step-*"))
    assert kept == ["step-000000003.safetensors", "step-000000004.safetensors"]


def test_a_second_run_waits_for_the_first(project, unbroken):
    first = project.start("train_ml", "first")
    wait_until(lambda: project.saved_step("ml") >= 1)
    os.kill(first.pid, signal.SIGSTOP)
    others = {name: project.start(name, name) for name in ("train_ml", "tokenize")}
    for name in others:
        wait_until(lambda n=name: (project / n).exists() and "Waiting" in (project / n).read_text())
    os.kill(first.pid, signal.SIGCONT)
    for process in (first, *others.values()):
        process.join()
        assert process.exitcode == 0
    assert "up to date" in (project / "train_ml").read_text()
    assert project.trained("ml") == unbroken.trained("ml")


def test_a_stage_whose_outputs_dvc_cleared_is_not_taken_for_finished(project, unbroken):
    first = project.start("train_ml", "first")
    wait_until((project / "work/done/train_ml/proof").exists)
    shutil.rmtree(project / "work/done/train_ml")
    first.join()
    assert "has taken train_ml over" in (project / "first").read_text()
    assert resumed_from(project.stage("train_ml")) == 60
    assert project.trained("ml") == unbroken.trained("ml")


def test_decoding_and_scoring_in_parts_change_no_result(project, tmp_path):
    project.set(data={"max_test": None, "split": {"test": 0.49}})
    rows = (project / "data/toy.csv").read_text().splitlines()
    (project / "data/toy.csv").write_text("\n".join([*rows, *("now " + row for row in rows[1:])]))
    project.prepare()
    sharded, killed = (project.copy_to(tmp_path / name) for name in ("sharded", "killed"))
    command, file = "decode base greedy", "results/summaries/base-greedy.jsonl"
    project.stage(command)
    parts = len(list(project.folder.glob("work/resume/decode*/*/part-*")))
    assert parts > 2

    process = killed.start(command)
    wait_until(lambda: list(killed.folder.glob("work/resume/decode*/*/part-*")))
    process.kill()
    process.join()
    (killed / file).unlink(missing_ok=True)  # In case it was faster than the kill.
    assert "parts are done" in killed.stage(command)

    sharded.set(compute={"shards": 2})
    for shard in (1, 0):
        sharded.stage(f"{command} --shard={shard}")
        assert not (sharded / file).exists()
    assert f"{parts} of {parts} parts are done" in sharded.stage(command)
    assert len({(one / file).read_bytes() for one in (project, killed, sharded)}) == 1

    for run in RUNS[1:]:
        shutil.copy(sharded / file, sharded / run_file(SUMMARIES, *run))
    for shard in (1, 0):
        sharded.stage(f"score --shard={shard}")
    assert "2 of 2 parts are done" in sharded.stage("score")
    answers = list(read_rows(sharded / file, Answer))
    scores = list(read_rows(sharded / "results/scores/rl-strict.jsonl", Scores))
    assert [(row.id, row.words) for row in scores] == [
        (a.id, count_words(a.summary)) for a in answers
    ]
