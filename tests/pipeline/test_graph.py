import subprocess
import sys
from pathlib import Path

import pytest
from dvc.repo import Repo

from stages.graph import Graph
from stages.params import PARAMS, read_yaml
from stages.paths import SECTIONS, VARIANTS
from stages.pipelines import pipeline_of
from stages.sweep import whole_graph
from tests.pipeline.imports import ROOT, code_used_by, imported_names
from tests.pipeline.project import Project

TASKS = ("summarization", "programs", "routing")


@pytest.fixture
def graph(monkeypatch):
    monkeypatch.chdir(ROOT)
    return whole_graph(read_yaml(PARAMS))


def test_we_read_dvc_yaml_as_dvc_does(graph, tmp_path, monkeypatch):
    monkeypatch.chdir(Project(tmp_path).folder)
    with Repo() as repo:
        theirs = {}
        for stage in (stage for stage in repo.index.stages if stage.relpath == "dvc.yaml"):
            inputs = {Path(dep.def_path) for dep in stage.deps} - {PARAMS, Path("work/checked")}
            sections = {path for path in inputs if path.parent == SECTIONS}
            keys = {key for dep in stage.params for key in dep.params or read_yaml(PARAMS)}
            outputs = {Path(out.def_path) for out in stage.outs}
            theirs[stage.cmd] = (
                inputs - sections,
                outputs,
                keys | {f"section {p.name}" for p in sections},
            )
    scored = {path for job in graph.jobs if job.meta.get("sweeps") for path in job.outputs}
    assert theirs == {
        job.command: (
            {VARIANTS if path in scored else path for path in job.inputs},
            {*job.outputs, job.marker_folder},
            set(job.params),
        )
        for job in graph.jobs
    }


def test_each_job_depends_on_the_code_it_imports_and_no_other(graph):
    pipelines = map(pipeline_of, TASKS[1:])
    graph = Graph([*graph.jobs, *(j for p in pipelines for j in p.graph(p.stated()).jobs)])
    for job in graph.jobs:
        files = (f for path in graph.sources(job) for f in [path, *path.rglob("*")])
        listed = {f.as_posix() for f in files if f.suffix == ".py" and f.name != "__init__.py"}
        # A variant's job runs all that comes before it.
        run = [job, *(graph.leading_to(job.inputs) if job.meta.get("sweeps") else ())]
        modules = [one.command.split()[2].replace(".", "/") + ".py" for one in run]
        if "stages/check_task.py" in modules:
            modules.append(f"stages/{job.command.split()[-1]}/pipeline.py")
        assert listed == set().union(*map(code_used_by, modules)), job.name


def test_imports_point_one_way():
    for file in (ROOT / "tether").rglob("*.py"):
        banned = ["stages", "dvc", "snakemake"]
        folder = file.relative_to(ROOT).parts[1]
        if folder in ("rl", "report", "tables", *TASKS):
            banned += [f"tether.{task}" for task in TASKS if task != folder]
        assert not [name for name in imported_names(file) if name.startswith(tuple(banned))], file


def test_no_stage_imports_torch_before_it_needs_a_model_or_another_task_at_all(graph):
    stages = ", ".join({job.command.split()[2] for job in graph.jobs})
    heavy = {"torch", *(f"tether.{task}" for task in TASKS[1:])}
    code = f"import sys, {stages}; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "set()\n"


def test_dvc_does_not_phone_home():
    with Repo(str(ROOT)) as repo:
        assert repo.config["core"]["analytics"] is repo.config["core"]["check_update"] is False
