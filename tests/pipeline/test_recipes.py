"""The real stages, in one process, on the paper's presets and on other combinations of controls."""

import csv
import json
import runpy
import sys
from pathlib import Path

import pytest
import torch
from click.testing import CliRunner
from ruamel.yaml import YAML
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel

from stages.params import PARAMS, checked_variants, read_yaml
from stages.paths import RUNS, SUMMARIES, run_file
from stages.sections import all_sections
from stages.sweep import whole_graph
from tests.pipeline.imports import ROOT
from tests.pipeline.project import load_params
from tether.cli.main import main
from tether.jsonl import read_rows
from tether.summarization.answers import Answer
from tether.summarization.settings import Params

PEOPLE = ["Maria Lopez", "John Carter", "Anna Weber", "David Chen", "Sara Khan", "Tom Baker"]
CITIES = ["Paris", "Lisbon", "Berlin", "Madrid", "Boston"]
SMALL = {
    "data": {"max_validation": 3, "max_test": 3},
    "model": {"max_document_tokens": 32, "max_summary_tokens": 16},
    "ml": {"steps": 2, "accumulate": 1},
    "rl": {"steps": 2, "batch_size": 2, "accumulate": 2},
    "decode": {"beam_size": 2},
}


def tether(*arguments):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def pipeline(tmp_path, monkeypatch):
    """Write a project on a small corpus, change its settings, and run every job."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    rows = [
        (f"{who} opened {n} shops in {city}. It rained.", f"{who} opened shops{place}.", city)
        for n, who in enumerate(PEOPLE, start=2)
        for city, place in zip(
            CITIES, [" in Paris", " in Lisbon", "", " there", " too"], strict=True
        )
    ]
    with Path("news.csv").open("w") as file:
        csv.writer(file).writerows([("text", "summary", "Places"), *rows])

    def run(options, *changes):
        tether("init", "project", "--data", "news.csv", *options)
        monkeypatch.chdir("project")
        params = read_yaml(PARAMS)
        for name, section in (item for change in changes for item in change.items()):
            params[name] = params.get(name, {}) | section
        YAML().dump(params, PARAMS)
        for job in whole_graph(params).jobs:
            _, _, module, *arguments = job.command.split()
            monkeypatch.setattr(sys, "argv", [module, *arguments])
            monkeypatch.delitem(sys.modules, module, raising=False)
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        return json.loads(Path("results/metrics.json").read_text())

    return run


@pytest.mark.parametrize(
    ("preset", "measures"),
    [
        ("length", {"in_length_bin", "length_error"}),
        ("entities", {"appear", "qa_f1"}),
        ("abstractiveness", {"in_density_bin"}),
    ],
)
def test_a_papers_preset_runs_at_small_size(pipeline, tmp_path, monkeypatch, preset, measures):
    monkeypatch.setattr("tether.summarization.generation.strict.RETRIES", ())
    torch.manual_seed(0)
    GPT2LMHeadModel(GPT2Config(n_embd=8, n_head=2, n_layer=6)).save_pretrained(tmp_path / "gpt")
    AutoTokenizer.from_pretrained("distilbert/distilgpt2").save_pretrained(tmp_path / "gpt")
    small_models = {
        "model": {"name": str(tmp_path / "gpt")},
        "rl": {"terms": {"trigram_repeat_share": {"empty": 1}}},
        "score": {"bertscore_model": "distilbert/distilbert-base-uncased"},
    }
    metrics = pipeline(["--preset", f"paper-{preset}"], SMALL, small_models)
    assert measures <= metrics["rl"]["beam"].keys()
    first_step = json.loads(Path("work/history/rl.json").read_text())["rows"][1]
    multipliers = [value for name, value in first_step.items() if name.startswith("multiplier/")]
    assert len(multipliers) == len(load_params().limits)
    assert multipliers == pytest.approx([0.01] * len(multipliers), abs=1.1e-5)


def test_a_whole_spec_with_the_users_own_code_on_a_model_from_scratch(pipeline, tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/own_code.py").write_text(
        "def letters(attempts): return [len(a.summary) for a in attempts]\n"
        "def centred(scores): return scores - scores.mean(1, keepdim=True)\n"
    )
    changes = {
        "model": {"name": "pointer-generator", "pointer": {"embedding": 16, "width": 32}},
        "control": {"custom": {"size": {"term": "own_code:letters", "bins": 1}}},
        "ml": {"steps": 80, "learning_rate": 2e-2},
        "rl": {
            "reward": {"own_code:letters": 0.01},
            "constraints": {"size_distance": 0.1, "reading_grade": {"max": 30}, "kl_to_start": 1},
            "baseline": "own_code:centred",
        },
    }
    spec = ["--words", "5-7", "--mention-column", "places", "--no-new-numbers"]
    metrics = pipeline(["--preset", "smoke", *spec], SMALL, changes)
    strict = metrics["rl"]["strict"]
    assert (strict["satisfied"], strict["appear"], strict["new_numbers"]) == (100, 100, 0)
    report = Path("results/report.html").read_text(encoding="utf-8")
    assert "5-7 words, mentioning the column places, no new numbers is met: 3 of 3" in report
    assert "no test value of kl_to_start" in report
    for run in RUNS:
        answers = read_rows(run_file(SUMMARIES, *run), Answer)
        assert [answer.request["words"] for answer in answers] == [[5, 7]] * 3
    assert "cost/bad_ending" in Path("results/curves/rl-training.csv").read_text()
    card = Path("results/models/rl/README.md").read_text()
    assert "trained for **5-7 words**" in card

    Path("new.csv").write_text(
        "text,PLACES\nJohn Carter opened 9 shops in Lisbon. It rained.,Lisbon"
    )
    summary = tether("summarize", "results/models/rl", "new.csv")
    assert "lisbon" in summary
    assert 5 <= len(summary.split()) <= 7


def test_a_model_trains_with_no_control_at_all(pipeline):
    changes = {
        "model": {"name": "pointer-generator", "pointer": {"embedding": 8, "width": 8}},
        "control": {"length_bin": False},
        "rl": {"constraints": {}, "baseline": "group_normalised", "passes": 2},
    }
    assert "length_error" not in pipeline(["--preset", "smoke"], SMALL, changes)["rl"]["beam"]
    lines = Path("results/summaries/rl-greedy.jsonl").read_text().splitlines()
    assert [json.loads(line)["request"] for line in lines] == [{}] * 3
    assert "was set no limits" in Path("results/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("file", sorted((ROOT / "docs/runs").glob("*.yaml")), ids=lambda f: f.stem)
def test_the_settings_of_a_documented_run_are_valid(file):
    stated = read_yaml(file)
    assert all_sections(Params.model_validate(stated), checked_variants(stated))["control"].settings
