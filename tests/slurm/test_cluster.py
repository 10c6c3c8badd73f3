"""The Slurm profile on a real Slurm. Only `make test-slurm` runs this."""

import os
import re
import signal

import psutil
import pytest

from tests.pipeline.forked import SmallProject
from tests.pipeline.project import Project
from tests.slurm.cluster import CONFIG, RefusedError, cluster, slurm
from tests.waiting import wait_until

pytestmark = pytest.mark.slurm

PROFILE = ["--profile", "workflow/profiles/slurm", "--slurm-init-seconds-before-status-checks=1"]
PROMPTLY = ["--seconds-between-status-checks=1", "--slurm-keep-successful-logs"]


@pytest.fixture
def daemons():
    try:
        with cluster() as started:
            yield started
    except RefusedError as error:
        pytest.exit(str(error), returncode=1)
    assert not CONFIG.exists()
    assert all(daemon.poll() is not None for daemon in started)


def running(rule):
    """Return the id and the resources of a rule's running job, if it has one."""
    lines = slurm(
        "squeue", "--noheader", "--states=running", "--Format=JobID,Comment:99,tres-alloc:99"
    )
    return next((line.split()[::2] for line in lines.splitlines() if rule in line), None)


def test_a_training_job_that_is_cancelled_midway_resumes(daemons, tmp_path):
    connections = (c for daemon in daemons for c in psutil.Process(daemon.pid).net_connections())
    assert {connection.laddr.ip for connection in connections} == {"127.0.0.1"}

    project = SmallProject(tmp_path / "project")
    project.set(rl={"steps": 400, "validate_every": 50}, compute={"checkpoint_seconds": 9999})
    unbroken = project.copy_to(tmp_path / "unbroken").prepare()
    for name in ("ml", "rl"):
        unbroken.stage(f"train_{name}")

    def logs():
        files = sorted(project.folder.glob(".snakemake/slurm_logs/rule_train_rl/*.log"))
        return "".join(file.read_text() for file in files)

    command = "snakemake", *PROFILE, *PROMPTLY, "eval_all"
    with (tmp_path / "log").open("w") as log, project.launch(*command, output=log) as snakemake:
        try:
            wait_until(lambda: "at step 50" in logs() or snakemake.poll() is not None, 600)
            assert snakemake.poll() is None
            job, resources = running("train_rl")
            slurm("scancel", job)
            assert snakemake.wait(900) == 0
        finally:
            if snakemake.poll() is None:
                os.killpg(snakemake.pid, signal.SIGKILL)
            print((tmp_path / "log").read_text(), logs())

    assert "cpu=8,mem=62.50G" in resources
    assert "TresPerJob=gres:gpu:1" in slurm("scontrol", "show", "job", job)
    saved, resumed = (
        int(re.search(rf"{words} step (\d+)", logs())[1]) for words in ("Saved", "from")
    )
    assert 50 <= saved == resumed < 400
    assert project.trained("rl") == unbroken.trained("rl")
    assert (project / "results/report.html").exists()


def test_the_repetitions_of_program_synthesis_run_as_jobs(daemons, tmp_path):
    project = Project(tmp_path)
    (project / "pipelines/programs/params.yaml").write_text(
        "{seed: 0, tasks: echo-second-seq, repetitions: 2, search: {preset: ga-100K, length: 25},"
        " compute: {shards: 2}}"
    )
    project.run("snakemake", *PROFILE, *PROMPTLY, "programs_all")
    logs = project.folder.glob(".snakemake/slurm_logs/rule_programs_shard/**/*.log")
    done = sorted(re.findall(r"repetition (\d): solves", log.read_text()) for log in logs)
    assert done == [["0"], ["1"]]
    assert "2 of 2" in (project / "results/programs/report.html").read_text()
