"""The pipeline of routing, under both runners."""

import json
import re

import pandas as pd
import pytest
from ruamel.yaml import YAML

from tests.pipeline.project import Project
from tests.routing.toys import SETTINGS

pytestmark = pytest.mark.long

PIPELINE, PARAMS = "pipelines/routing/dvc.yaml", "pipelines/routing/params.yaml"


def test_a_sweep_adds_to_a_finished_run_under_the_other_runner(tmp_path):
    project = Project(tmp_path / "checkout")
    project.run("tether", "init", str(tmp_path / "new"), "--preset", "routing-paper")
    project.folder = tmp_path / "new"
    log = project.run("snakemake", "--profile", "workflow/profiles/slurm", "-n", "routing_all")
    assert log.count("gpu=1") == 3

    def outcomes():
        return (project / "results/routing/outcomes.jsonl").read_text().splitlines()

    YAML().dump(SETTINGS, project / PARAMS)
    project.run("dvc", "repro", PIPELINE)
    first = outcomes()
    assert "Nothing to be done" in project.run("snakemake", "--cores", "8", "routing_all")

    sweep = {"variants": {"slow": {"joint.learning_rate": 1e-6, "seeds": [0, 1]}}}
    YAML().dump(SETTINGS | {"sweep": sweep}, project / PARAMS)
    log = project.run("snakemake", "--cores", "8", "routing_all")
    resumed = re.findall(r"Training (\S+)\.\nResuming (\w+)", log)
    assert resumed == [("default", "pretrain"), ("slow.seed0", "pretrain"), ("default", "joint")]
    assert outcomes()[: len(first)] == first  # Their times too, so none was measured again.
    assert pd.read_csv(project / "results/routing/tables/variants.csv").seeds.tolist() == [1, 2]

    (project / "cities.csv").write_text("x,y\n" + "".join(f"{n % 7},{n}\n" for n in range(40)))
    model = "results/routing/models/slow.seed1"
    assert project.run("tether", "route", "cities.csv", "--model", model).startswith("Length")
    assert list(json.loads((project / "results/routing/metrics.json").read_text())) == [
        "default",
        "slow",
    ]
