"""A sweep through the real stages, on a tiny model, under both runners."""

import csv
import json
import re
from statistics import fmean, stdev

import pytest

from stages.params import read_yaml
from stages.sweep import whole_graph
from tests.pipeline.forked import SmallProject

pytestmark = pytest.mark.long
SWEEP = {
    "seeds": [0, 1],
    "baseline": "ml-alone",
    "variants": {"ml-alone": {"system": "ml", "decoders": ["greedy", "every_bin"]}},
}


def trained(project):
    """Return when each model of the project was written."""
    models = (project / "work").rglob("model.safetensors")
    return {file: file.stat().st_mtime_ns for file in models}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """All is up to date, but for the second seed and what follows from it."""
    project = SmallProject(tmp_path_factory.mktemp("sweep"))
    project.set(rl={"steps": 4}, sweep=SWEEP)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(project.folder)
        jobs = whole_graph(read_yaml(project / "params.yaml")).jobs
    for job in jobs:
        if not (job.needed_by.endswith("seed1") or job.runs or job.name in ("tables", "report")):
            project.stage(job.command.removeprefix("python -m stages."))
    return project


def test_snakemake_runs_what_is_not_shared_side_by_side(project):
    log = project.run("snakemake", "--cores", "8", "eval_all", LOKY_MAX_CPU_COUNT="2")
    started = sorted(re.findall(r"rule ([a-z_]+)[\w-]*:", log))
    assert started == [
        *("decode_every_bin_ml", "decode_greedy_ml", "decode_greedy_rl", "eval_all", "report"),
        *("tables", "train_ml", "train_rl", "variant_default", "variant_ml"),
    ]
    assert re.search(r"rule train_rl-\w+:\n(?:    .*\n)*?    threads: 4", log)
    assert project.snakemake() == []


def test_the_table_follows_from_the_summaries_of_each_seed(project):
    with (project / "results/tables/variants.csv").open() as file:
        table = {(row["variant"], row["decoder"]): row for row in csv.DictReader(file)}
    assert [variant for variant, _ in table] == [
        "default",
        "ml-alone",
        "lead",
        "extractive",
        "ml-alone",
    ]
    for (variant, decoder), row in table.items():
        if decoder == "none":
            continue
        shares = []
        for seed in (0, 1):
            file = project / f"results/variants/{variant}/summaries/seed{seed}-{decoder}.jsonl"
            answers = list(map(json.loads, file.read_text().splitlines()))
            asked = [
                (len(a["summary"].replace(".", "").split()), *a["request"]["words"])
                for a in answers
            ]
            shares.append(100 * fmean(low <= n <= (high or n) for n, low, high in asked))
            assert len(answers) == (27 if decoder == "every_bin" else 9)
        found = float(row["satisfied"]), float(row["satisfied_sd"])
        assert found == pytest.approx((fmean(shares), stdev(shares)), abs=1e-3)
    assert table["default", "greedy"]["against"] == "ml-alone"
    shared = project / "results/variants/default/summaries/seed0-greedy.jsonl"
    assert shared.read_bytes() == (project / "results/summaries/rl-greedy.jsonl").read_bytes()
    with (project / "results/tables/models.csv").open() as file:
        models = [project / row["model"] / "model.safetensors" for row in csv.DictReader(file)]
    assert models[0].read_bytes() != models[1].read_bytes()
    assert "ml-alone" in (project / "results/report.html").read_text(encoding="utf-8")


def test_under_dvc_a_new_variant_reruns_nothing_else(project):
    project.run("dvc", "commit", "--force", "dvc.yaml")
    project.commit()
    before = trained(project)
    added = {"brief": {"rl.steps": 1, "seeds": [1]}}
    project.set(sweep={"variants": added | SWEEP["variants"]})
    assert project.dvc() == ["check", "variant@brief", "tables", "report"]
    after = trained(project)
    assert before.items() < after.items()
    assert len(after) == len(before) + 1
    assert project.snakemake() == []

    project.commit()
    held = project.run("git", "ls-files", "results/variants/brief").split()
    names = ("metrics.json", "scores/index.json", "scores/seed1-greedy.jsonl")
    assert held == [f"results/variants/brief/{name}" for name in names]


def test_a_queued_experiment_changes_one_variant_and_can_be_compared(project):
    project.run("dvc", "add", "data/toy.csv", "data/model", "data/distilbert-base-uncased")
    project.commit()
    change = "sweep.variants.ml-alone.system=base"
    project.run("dvc", "exp", "run", "--queue", "--name", "untrained", "-S", change)
    project.run("dvc", "exp", "run", "--run-all")
    rows = csv.DictReader(project.run("dvc", "exp", "show", "--csv").splitlines())
    met = {
        r["Experiment"]: r["results/variants/ml-alone/metrics.json:greedy.satisfied"] for r in rows
    }
    assert float(met["untrained"]) < float(met[""])

    command = "python", "-m", "tether", "compare", "HEAD", "untrained", "--variant", "ml-alone"
    found = json.loads(project.run(*command, "--json"))["scores"]["ml-alone"]["greedy"]["satisfied"]
    assert (found["before"], found["after"]) == pytest.approx(
        (float(met[""]), float(met["untrained"])), abs=0.01
    )
