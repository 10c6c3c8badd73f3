"""The real stages on a tiny model and corpus, in projects that an installed Tether has written."""

import csv
import json
import re
import shutil
from copy import copy
from html.parser import HTMLParser

import pytest
from transformers import AutoModelForSeq2SeqLM

from tests import toys
from tests.browser import opened
from tests.pipeline.project import InstalledProject
from tether.summarization.metrics.rouge import rouge

pytestmark = pytest.mark.long

# No `score` or `spec` section, and few other keys: the defaults must serve under both runners.
PARAMS = """
seed: 0
data: {path: data/toy.csv, max_validation: 20, max_test: 20}
model: {name: data/model, max_summary_tokens: 16}
control: {length_bin: {bins: 3}}
ml: {steps: 80, learning_rate: 1e-2}
rl:
  steps: 4
  signal_learning_rate: 1e-4  # Or the impossible limit on rouge_1 may wreck the model.
  constraints: {length_bin_distance: 0.2, trigram_repeat_share: 1.0, rouge_1: 0.0}
decode: {beam_size: 2}
"""
MARKUP = "<script>alert(1)</script>"
SYSTEMS = ("base", "ml", "rl")
RUNS = [f"{system}-{decoder}" for system in SYSTEMS for decoder in ("greedy", "beam", "strict")]


def small_project(folder, how):
    with (folder / "toy.csv").open("w") as file:
        rows = [
            (r.id + MARKUP, f"{r.document} {MARKUP}", r.summaries[0]) for r in toys.records(400)
        ]
        csv.writer(file).writerows([("id", "text", "summary"), ("lost", "cats", ""), *rows])
    project = InstalledProject(folder, how, "--preset", "smoke", "--data", "toy.csv")
    (project / "params.yaml").write_text(PARAMS)
    toys.stock_model().save_pretrained(project / "data/model")
    toys.tokenizer().save_pretrained(project / "data/model")
    return project


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture(scope="module")
def by_dvc(tmp_path_factory):
    project = small_project(tmp_path_factory.mktemp("dvc"), "wheel")
    project.dvc()
    project.commit()
    return project


def test_snakemake_gives_the_same_results_with_one_model_job_at_a_time(by_dvc, tmp_path):
    project = small_project(tmp_path, "git")
    log = project.run("snakemake", "--cores", "8", "eval_all")
    for name in ["metrics.json", "models/rl/model.safetensors", "summaries/rl-strict.jsonl"]:
        assert (project / f"results/{name}").read_bytes() == (
            by_dvc / f"results/{name}"
        ).read_bytes()
    jobs = re.findall(r"rule ((?:train|decode|score)\w*):\n(?:    .*\n)*?    threads: 8", log)
    assert len(jobs) == 9
    assert "leaked" not in log  # As Triton reports of all that is not collected at exit.
    assert project.snakemake() == []

    project.set(decode={"beam_size": 3})
    again = {"decode_beam_base", "decode_beam_ml", "decode_beam_rl", "score", "export", "report"}
    assert set(project.snakemake("--dry-run")) == again

    # A spec drives RL and the test requests. The warm start does not see it.
    project.set(spec={"words": [4, 5]}, rl={"constraints": {}})
    again = set(project.snakemake("--dry-run"))
    assert {"train_rl", "decode_greedy_base", "decode_greedy_ml"} <= again
    assert "train_ml" not in again


def test_the_library_is_the_installed_one(by_dvc):
    place = by_dvc.run("python", "-c", "import tether; print(tether.__file__)")
    assert place.startswith(str(by_dvc.scripts.parent))


def test_a_model_taken_away_has_its_card_and_writes_what_was_scored(by_dvc, tmp_path):
    folder = shutil.copytree(by_dvc / "results/models/rl", tmp_path / "model")
    card = (folder / "README.md").read_text(encoding="utf-8")
    metrics = json.loads((by_dvc / "results/metrics.json").read_text())["rl"]["strict"]
    first_commit = by_dvc.run("git", "rev-list", "--max-parents=0", "HEAD").strip()
    for fact in (
        first_commit,
        "data/toy.csv",
        f"| strict | {metrics['rouge1']:.1f} |",
        "countdown",
    ):
        assert fact in card
    assert "cats" not in card
    assert AutoModelForSeq2SeqLM.from_pretrained(folder).config.model_type == "t5"

    scored = read_lines(by_dvc / "results/summaries/rl-strict.jsonl")
    records = read_lines(by_dvc / "work/corpus/test.jsonl")
    asked = [
        record | {"request": row["request"]} for record, row in zip(records, scored, strict=True)
    ]
    (tmp_path / "asked.json").write_text(json.dumps(asked))
    options = [
        "--words-column=request",
        "--beam-size=2",
        "--max-tokens=16",
        f"-o{tmp_path}/out.txt",
    ]
    by_dvc.run("tether", "summarize", folder, tmp_path / "asked.json", *options)
    assert (tmp_path / "out.txt").read_text().splitlines() == [row["summary"] for row in scored]
    assert metrics["satisfied"] == 100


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
    ids = [record["id"] for record in read_lines(by_dvc / "work/corpus/test.jsonl")]
    for run in RUNS:
        rows = read_lines(by_dvc / f"results/summaries/{run}.jsonl")
        system, decoder = run.split("-")
        found = metrics[system][decoder]
        assert [row["id"] for row in rows] == ids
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
    assert tags.count("script") == 1
    assert any(MARKUP in text for text in texts)
    assert "data/toy.csv, line 2: no summary" in texts
    assert len(links) == len(list((by_dvc / "results/plots").iterdir())) == 6
    assert all(link.startswith("data:image/png") for link in links)


def test_the_report_fits_a_phone_offline_and_its_filters_agree_with_the_scores(by_dvc):
    scores = read_lines(by_dvc / "results/scores/base-greedy.jsonl")
    answers = read_lines(by_dvc / "results/summaries/base-greedy.jsonl")
    with opened(by_dvc / "results/report.html", width=340) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 340
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
        shown = page.locator(".exhibit:visible")
        assert shown.count() == 4 * 20

        page.get_by_label("System").select_option("base, greedy")
        assert shown.locator("> :last-child").all_text_contents() == [a["summary"] for a in answers]
        page.get_by_label("Outcome").select_option("broken ending")
        assert shown.count() == sum(row["metrics"]["bad_endings"] for row in scores) > 0
        assert page.locator("output").inner_text() == f"{shown.count()} shown"
        assert page.locator(".case:visible").count() == shown.count()

        page.get_by_label("Outcome").select_option("")
        page.get_by_label("Search").fill(answers[3]["id"].upper())
        assert page.locator(".case:visible summary").inner_text().startswith(answers[3]["id"])


def test_git_holds_ids_and_scores_but_no_document_or_summary(by_dvc):
    with_ids = by_dvc.run("git", "grep", "--files-with-matches", "alert(1)").split()
    assert with_ids == sorted(
        f"results/scores/{run}.jsonl" for run in [*RUNS, "lead", "extractive"]
    )
    assert by_dvc.run("git", "grep", "-w", "-e", "cats", "-e", "dogs", succeeds=False) == ""


def test_a_fresh_clone_gets_a_run_from_a_folder_remote_and_trains_nothing(by_dvc, tmp_path):
    by_dvc.run("dvc", "remote", "add", "--default", "store", str(tmp_path / "store"))
    by_dvc.run("dvc", "add", "data/toy.csv", "data/model")
    by_dvc.commit()
    by_dvc.run("dvc", "push")
    assert by_dvc.run("git", "ls-files", "data").split() == ["data/model.dvc", "data/toy.csv.dvc"]

    clone = copy(by_dvc)
    clone.folder = tmp_path / "clone"
    by_dvc.run("git", "clone", ".", str(clone.folder))
    clone.run("dvc", "pull")
    assert clone.snakemake() == []
    assert set(clone.dvc()) <= {"check"}
    for name in ("report.html", "models/rl/model.safetensors", "summaries/rl-strict.jsonl"):
        assert (clone / f"results/{name}").read_bytes() == (by_dvc / f"results/{name}").read_bytes()


def test_a_new_beam_size_retrains_nothing_and_commits_can_be_compared(by_dvc, tmp_path):
    by_dvc.set(decode={"beam_size": 6, "length_penalty": -5.0})
    beams = [f"decode_beam@{system}" for system in SYSTEMS]
    assert by_dvc.dvc() == ["check", *beams, "score", "export", "report"]
    by_dvc.commit()

    # A clone has no DVC cache, so this works only from what git holds.
    by_dvc.run("git", "clone", ".", str(tmp_path / "clone"))

    def diff(kind):
        command = ("dvc", "--cd", str(tmp_path / "clone"), kind, "diff", "HEAD~", "HEAD", "--json")
        return json.loads(by_dvc.run(*command))

    shown = by_dvc.run("tether", "compare", "HEAD~", "HEAD")
    assert re.search(r"decode.beam_size +2 +6", shown)
    assert "changed most" in shown
    assert "DVC's cache" not in shown
    assert diff("params")["params.yaml"]["decode.beam_size"] == {"old": 2, "new": 6, "diff": 4}
    changed = diff("metrics")["results/metrics.json"]
    assert {key.split(".")[1] for key in changed} <= {"beam", "strict"}
    assert changed
    plots = diff("plots")
    assert not plots.get("errors")
    assert len(plots["data"]) == 4
    for [plot] in plots["data"].values():
        assert {point["rev"] for point in plot["content"]["data"]["values"]} == {"HEAD~", "HEAD"}
