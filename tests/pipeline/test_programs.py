"""The pipeline of program synthesis, under both runners."""

import json
import os
import re
import signal
from functools import partial

import psutil
import pytest
from ruamel.yaml import YAML

from tests.pipeline.project import Project
from tests.waiting import wait_until

pytestmark = pytest.mark.long

PIPELINE, PARAMS = "pipelines/programs/dvc.yaml", "pipelines/programs/params.yaml"
SETTINGS = {
    "seed": 0,
    "tasks": ["echo-second-seq", "reverse"],
    "repetitions": 1,
    "search": {"preset": "topk-640", "length": 25},
    "sweep": {"variants": {"ga": {"search.preset": "ga-20K"}}},
}
CHECKPOINTS = "work/resume/*/*/*/step-*"
TWO_CORES = {"OMP_NUM_THREADS": "2", "LOKY_MAX_CPU_COUNT": "2"}


def state(project, **changes):
    YAML().dump(SETTINGS | changes, project / PARAMS)


def runs(project):
    return (project / "results/programs/runs.jsonl").read_text().splitlines()


def both_have_saved(project, earlier):
    return len({file.parent for file in set(project.folder.glob(CHECKPOINTS)) - earlier}) == 2


def test_either_runner_does_only_the_searches_that_are_new(tmp_path):
    project = Project(tmp_path)
    state(project)
    project.run("dvc", "repro", PIPELINE)
    first = runs(project)
    assert [json.loads(line)["solved"] for line in first] == [False, False, True, False]
    assert "echo-second-seq" in (project / "results/programs/report.html").read_text()
    assert "Nothing to be done" in project.run("snakemake", "--cores", "8", "programs_all")

    state(project, repetitions="many")
    assert "repetitions: Input should be" in project.run("dvc", "repro", PIPELINE, succeeds=False)
    assert runs(project) == first

    (project / "params.yaml").write_text("summarization: is not read")
    state(project, repetitions=2, compute={"shards": 2})
    assert "4 of 8 searches" in project.run("python", "-m", "stages.programs.status")
    log = project.run("snakemake", "--cores", "8", "programs_all")
    assert (log.count("rule programs_shard:"), log.count("repetition 1:")) == (2, 4)
    assert "repetition 0:" not in log
    assert runs(project)[::2] == first
    assert not (project / "work/corpus").exists()


def test_interrupted_searches_leave_no_process_and_end_as_unbroken_ones(tmp_path):
    broken, unbroken = Project(tmp_path / "broken"), Project(tmp_path / "unbroken")
    command = "python", "-m", "stages.programs.search"
    changes = {"search": {"preset": "topk-80K", "length": 8}, "tasks": ["add", "reverse"]}
    for project in (broken, unbroken):
        state(project, sweep={}, compute={"checkpoint_seconds": 0.2}, **changes)
    for stop, message in [("Ctrl-C", "Interrupted."), ("kill", "One of 2 workers was killed")]:
        earlier = set(broken.folder.glob(CHECKPOINTS))
        with broken.launch(*command, **TWO_CORES) as stage:
            wait_until(partial(both_have_saved, broken, earlier), 120)
            children = psutil.Process(stage.pid).children()
            workers = [child for child in children if "spawn_main" in " ".join(child.cmdline())]
            if stop == "kill":
                workers[0].kill()
            else:
                os.killpg(stage.pid, signal.SIGINT)
            log = stage.communicate(timeout=60)[0]
        assert stage.returncode
        assert message in log
        assert log.count("\n") == 1, log
        assert [worker.is_running() for worker in workers] == [False, False]
    for project in (broken, unbroken):
        project.run(*command, **TWO_CORES)
    assert runs(broken) == runs(unbroken)


def test_a_new_project_sends_the_papers_grid_to_slurm_and_runs_experiments(tmp_path):
    project = Project(tmp_path / "checkout")
    project.run("tether", "init", str(tmp_path / "new"), "--preset", "programs-paper")
    project.folder = tmp_path / "new"
    log = project.run("snakemake", "--profile", "workflow/profiles/slurm", "-n", "programs_all")
    assert re.search(r"programs_shard +650\n", log)
    assert "gpu" not in log
    assert "tether/" not in (project / PIPELINE).read_text()

    state(project, search={"preset": "rand-1K"})
    project.commit()
    project.run("dvc", "exp", "run", PIPELINE, "--set-param", f"{PARAMS}:repetitions=2")
    project.run("dvc", "checkout")
    assert len(runs(project)) == 8
    assert "solves_held_out" in project.run("dvc", "metrics", "show")
