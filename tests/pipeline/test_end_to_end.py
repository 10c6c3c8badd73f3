"""The real stages on a tiny model and corpus, under DVC and under Snakemake."""

import json
import re
from html.parser import HTMLParser

import pytest

from tests import toys
from tests.pipeline.project import Project
from tether.jsonl import write_rows
from tether.summarization.corpus import SourceRow
from tether.summarization.metrics.rouge import rouge

# No `score` section, and few other keys: the defaults must serve under both runners.
PARAMS = """
seed: 0
data: {path: data/toy}
model: {name: data/model, max_summary_tokens: 16}
control: {length_bin: {bins: 3}}
ml: {steps: 80, learning_rate: 1e-2}
rl:
  steps: 4
  constraints: {length_bin_distance: 0.2, trigram_repeat_share: 1.0, rouge_1: 0.0}
decode: {beam_size: 2}
"""
MARKUP = "<script>alert(1)</script>"
RUNS = [f"{system}-{decoder}" for system in ("base", "ml", "rl") for decoder in ("greedy", "beam")]


def small_project(folder):
    project = Project(folder)
    (project / "params.yaml").write_text(PARAMS)
    toys.stock_model().save_pretrained(project / "data/model")
    toys.tokenizer().save_pretrained(project / "data/model")
    (project / "data/toy").mkdir()
    for seed, (split, count) in enumerate([("train", 200), ("validation", 20), ("test", 20)]):
        rows = [
            SourceRow(id=r.id + MARKUP, document=f"{r.document} {MARKUP}", summary=r.summaries[0])
            for r in toys.records(count, seed)
        ]
        write_rows(project / f"data/toy/{split}.jsonl", rows)
    return project


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture(scope="module")
def by_dvc(tmp_path_factory):
    project = small_project(tmp_path_factory.mktemp("dvc"))
    project.dvc()
    project.commit()
    return project


def test_snakemake_gives_the_same_results_with_one_model_job_at_a_time(by_dvc, tmp_path):
    project = small_project(tmp_path)
    log = project.run("snakemake", "--cores", "8", "eval_all")
    for name in ["metrics.json", "models/rl/model.safetensors", "summaries/rl-beam.jsonl"]:
        assert (project / f"results/{name}").read_bytes() == (
            by_dvc / f"results/{name}"
        ).read_bytes()
    jobs = re.findall(r"rule ((?:train|decode|score)\w*):\n(?:    .*\n)*?    threads: 8", log)
    assert len(jobs) == 9
    assert project.snakemake() == []

    project.set(decode={"beam_size": 3})
    again = {"decode_beam_base", "decode_beam_ml", "decode_beam_rl", "score", "report"}
    assert set(project.snakemake("--dry-run")) == again


def test_threads_never_exceed_the_cores(by_dvc):
    code = (
        "import os, torch; from tether.runtime import prepare_device; torch.set_num_threads(999);"
        "prepare_device(); print(torch.get_num_threads() <= os.cpu_count())"
    )
    assert by_dvc.run("python", "-c", code).strip() == "True"


def test_a_second_run_does_nothing(by_dvc):
    assert by_dvc.dvc() == by_dvc.snakemake() == []


def test_metrics_follow_from_the_summaries(by_dvc):
    metrics = json.loads((by_dvc / "results/metrics.json").read_text())
    assert [f"{system}-{decoder}" for system in metrics for decoder in metrics[system]] == RUNS
    for run in RUNS:
        rows = read_lines(by_dvc / f"results/summaries/{run}.jsonl")
        system, decoder = run.split("-")
        found = metrics[system][decoder]
        assert [row["id"] for row in rows] == [f"2-{number}{MARKUP}" for number in range(20)]
        scores = rouge([row["summary"] for row in rows], [row["references"] for row in rows])
        for name, values in scores.items():
            assert found[name] == pytest.approx(100 * values.mean(), abs=0.006)
        hits = 0
        for row in rows:
            low, high = row["request"]["words"]
            hits += low <= len(re.findall(r"\S*[a-z]\S*", row["summary"])) <= (high or 999)
        assert found["satisfied"] == 5 * hits
        assert {"bertscore", "repeated_trigrams", "unfinished"} <= set(found)
    assert metrics["rl"]["greedy"]["satisfied"] > metrics["base"]["greedy"]["satisfied"] + 30


def test_the_report_opens_with_an_honest_verdict_and_is_self_contained(by_dvc):
    tags, links, texts = [], [], []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append(tag)
            links.extend(value for name, value in attributes if name in ("src", "href"))

        def handle_data(self, data):
            texts.append(data.strip())

    Reader().feed((by_dvc / "results/report.html").read_text(encoding="utf-8"))
    verdict = texts.index("The rl model does not meet its limit on rouge_1.")
    assert verdict < texts.index("Constraints") < texts.index("Systems")
    assert "script" not in tags
    assert any(MARKUP in text for text in texts)
    assert len(links) == len(list((by_dvc / "results/plots").iterdir())) == 5
    assert all(link.startswith("data:image/png") for link in links)


def test_git_holds_scores_but_none_of_the_users_text(by_dvc):
    assert "results/metrics.json" in by_dvc.run("git", "ls-files").split()
    assert by_dvc.run("git", "grep", "--files-with-matches", "alert(1)", succeeds=False) == ""


def test_a_new_beam_size_retrains_nothing_and_commits_can_be_compared(by_dvc, tmp_path):
    by_dvc.set(decode={"beam_size": 6, "length_penalty": -5.0})
    beams = [f"decode_beam@{system}" for system in ("base", "ml", "rl")]
    assert by_dvc.dvc() == ["check", *beams, "score", "report"]
    by_dvc.commit()

    # A clone has no DVC cache, so this works only from what git holds.
    by_dvc.run("git", "clone", ".", str(tmp_path / "clone"))

    def diff(kind):
        command = ("dvc", "--cd", str(tmp_path / "clone"), kind, "diff", "HEAD~", "HEAD", "--json")
        return json.loads(by_dvc.run(*command))

    assert diff("params")["params.yaml"]["decode.beam_size"] == {"old": 2, "new": 6, "diff": 4}
    changed = diff("metrics")["results/metrics.json"]
    assert {key.split(".")[1] for key in changed} == {"beam"}
    plots = diff("plots")
    assert not plots.get("errors")
    assert len(plots["data"]) == 4
    for [plot] in plots["data"].values():
        assert {point["rev"] for point in plot["content"]["data"]["values"]} == {"HEAD~", "HEAD"}
