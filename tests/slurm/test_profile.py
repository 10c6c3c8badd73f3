"""What can be shown without a cluster."""

import re

import pytest

from tests.pipeline.project import Project
from tests.slurm import cluster


def test_a_machine_with_a_slurm_configuration_is_left_alone(tmp_path, monkeypatch):
    theirs = tmp_path / "slurm.conf"
    theirs.write_text("ClusterName=theirs\n")
    monkeypatch.setattr(cluster, "CONFIG", theirs)
    monkeypatch.setattr(cluster, "SIGNS_OF_A_CLUSTER", [theirs])
    with pytest.raises(cluster.RefusedError, match="has a Slurm already"), cluster.cluster():
        pass
    assert [file.read_text() for file in tmp_path.iterdir()] == ["ClusterName=theirs\n"]


def test_training_asks_for_the_devices_and_nodes_of_params(tmp_path):
    project = Project(tmp_path)
    project.set(compute={"devices": 4, "nodes": 2, "shards": 3})

    def resources(*options):
        profile = "--profile", "workflow/profiles/slurm"
        log = project.run("snakemake", "eval_all", "--dry-run", *profile, *options)
        found = re.findall(r"rule (\w+):\n(?:    .*\n)*?    resources: (.*)", log)
        return {rule: set(stated.split(", ")) for rule, stated in found}

    asked = resources()
    assert {"gres=gpu:4", "nodes=2", "tasks=2", "mem_mb=64000", "runtime=720"} <= asked["train_rl"]
    assert all(
        "gpu=1" in asked[rule] for rule in asked if rule.startswith(("dec", "score", "shard"))
    )
    assert "gpu" not in str(asked["report"])
    assert not re.search("gpu[=:][1-9]", str(resources("--config", "gpus=0")))
