import re

import pandas as pd
import pytest
from pydantic import ValidationError

from stages.params import read_yaml
from tests.pipeline.imports import ROOT
from tests.programs import oracle
from tether.errors import TetherError
from tether.programs.records import Shelf
from tether.programs.repetitions import repeat
from tether.programs.report import page_of
from tether.programs.results import Results
from tether.programs.settings import Params, ScoringSettings, SearchSettings, TuningSettings
from tether.programs.tasks import PROBLEMS
from tether.programs.trials import trials_of
from tether.project import FURTHER_PRESETS
from tether.report.page import write_page
from tether.rl.settings import ComputeSettings


def stated(preset="ga-1K", **changes):
    return {"seed": 0, "tasks": "length", "repetitions": 2, "search": {"preset": preset}} | changes


def records_of(settings, folder):
    trials, shelf = trials_of(settings), Shelf(folder)
    for trial in trials:
        repeat(trial, shelf, ComputeSettings(), folder / "logs")
    return shelf.records(trials)


@pytest.mark.parametrize(
    ("preset", "budget", "weights"),
    [
        ("pg-20M", 20_000_000, (1, 0, 0.05)),
        ("pg-topk-1.5m", 1_500_000, (1, 50, 0.01)),
        ("topk-200K", 200_000, (0, 200, 0.01)),
        ("topk-0ent", 20_000_000, (0, 200, 0)),
        ("topk-0ent-640", 640, (0, 200, 0)),
        ("simpl", 500_000_000, (1, 0.5, 0.05)),
    ],
)
def test_a_preset_has_the_papers_weights_and_any_budget(preset, budget, weights):
    found = SearchSettings(preset=preset)
    assert (found.pg_weight, found.queue_weight, found.entropy_weight) == weights
    assert (found.budget, found.length, found.learning_rate) == (budget, 100, 1e-4)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"preset": "topk-0"}, "whole number from 1"),
        ({"preset": "topk-1.5"}, "whole number from 1"),
        ({"preset": "topq-1K"}, "no preset"),
        ({"tasks": ["revers"]}, "no task 'revers'"),
        ({"search": {"preset": "pg", "replay_share": 0.999}}, "no new program"),
        ({"search": {"preset": "pg", "pg_weight": 0}}, "nothing is learned"),
        ({"search": {"preset": "topk", "replay_share": 0.5}}, "only policy gradient"),
        ({"search": {"preset": "ga", "simplify": True}}, "for the neural methods"),
        ({"preset": "rand", "tuning": {}}, "have a grid"),
        ({"compute": {"devices": 2}}, "search.workers"),
    ],
)
def test_wrong_settings_are_named(changes, message):
    with pytest.raises(ValidationError, match=message):
        Params.model_validate(stated(**changes))


def test_the_shipped_settings_hold_the_papers_grids():
    own = [name for name in FURTHER_PRESETS if name.startswith("programs")]
    counts = {name: len(trials_of(read_yaml(FURTHER_PRESETS[name]))) for name in own}
    assert len(trials_of(read_yaml(ROOT / "docs/runs/programs/params.yaml"))) == 5 * (
        7 * 4 + 2 * 26
    )
    assert (counts["programs-paper"], counts["programs-tuning"]) == (26 * 25 * 6, 60 * 50)
    with pytest.raises(TetherError, match="over the limit of 100,000"):
        trials_of(stated(tasks="paper", repetitions=10_000))


@pytest.mark.parametrize(
    ("search", "tuning", "points"),
    [
        ({"preset": "pg"}, {}, 12),
        ({"preset": "pg"}, {"replay": True}, 144),
        ({"preset": "pg-topk"}, {}, 48),
        ({"preset": "topk", "learning_rate": 0.5}, {}, 20),
        ({"preset": "ga"}, {}, 125),
    ],
)
def test_a_grid_has_each_point_once_but_for_pinned_values(search, tuning, points):
    trials = trials_of(stated(search=search, tuning=tuning, repetitions=1))
    assert len(trials) == len({trial.key for trial in trials}) == points
    assert {trial.search.pg_weight for trial in trials} == {SearchSettings(**search).pg_weight}


def test_a_search_is_known_by_what_decides_its_result():
    def keys(**changes):
        return {trial.key for trial in trials_of(stated(**changes))}

    usual = keys()
    assert usual == keys(preset="GA-1000")
    assert usual < keys(repetitions=3, tasks=["add", "length"])
    assert usual == keys(search={"preset": "ga-1K", "learning_rate": 1.0}, compute={"shards": 3})
    assert usual < keys(preset="rand", sweep={"variants": {"bred": {"search.preset": "ga-1K"}}})
    for change in ({"preset": "ga-2K"}, {"seed": 1}, {"scoring": {"strict": True}}):
        assert not usual & keys(**change)


def test_records_and_tables_say_what_a_plain_interpreter_finds(tmp_path):
    sweep = {"baseline": "rand", "variants": {"rand": {"search.preset": "rand-1K"}}}
    search = {"preset": "ga-40K", "length": 25}
    tasks = ["echo-second-seq", "print-hello"]
    settings = stated(search=search, tasks=tasks, repetitions=12, sweep=sweep)
    records = records_of(settings, tmp_path)
    for record in records:
        problem = PROBLEMS[record.task]
        reward, solved = oracle.reward(record.program, problem.training(), problem.base)
        assert (record.reward, record.solved) == (pytest.approx(reward), solved)
        if solved:
            judged = (record.solves_held_out, record.simplified_solves_held_out)
            programs = (record.program, record.simplified)
            assert judged == tuple(oracle.reward(p, problem.held_out())[1] for p in programs)
    own = records[:12]
    assert 0 < sum(r.solves_held_out for r in own) < sum(r.solved for r in own)

    results = Results(records)
    results.write(tmp_path)
    row = pd.read_csv(tmp_path / "results.csv").iloc[0]
    assert row.held_out == round(sum(r.solves_held_out for r in own) / 12, 4)
    assert row.executed == pytest.approx(sum(r.executed for r in own) / 12)
    assert f"12 [{row.training:.2f}, {row.executed:,.0f}]" in results.markdown
    assert re.search(r"print-hello +\| no such cases", results.markdown)
    write_page(page_of(results, Params(**settings)), tmp_path / "page.html", tmp_path)
    page = (tmp_path / "page.html").read_text()
    assert "Of 2 tasks, 1 are solved" in page
    assert all(set(code) & set("<>") == set() for code in re.findall("<code>(.*?)</code>", page))


def test_tuning_ranks_by_success_and_then_by_cost(tmp_path):
    search = {"preset": "ga-3K", "length": 8, "crossover": 0.5, "mutation": 0.1}
    settings = stated(search=search, tuning={"success_weight": 0.75})
    records = records_of(settings, tmp_path)
    solved_at = {25: [300, None], 50: [3000, 3000], 500: [600, 900]}
    for record in records:
        record.solved_at = solved_at.get(record.point["population"], [None] * 2)[record.index]
        record.solved = bool(record.solved_at)
    results = Results(records)
    results.write(tmp_path)
    table = pd.read_csv(tmp_path / "tuning.csv")
    assert list(table.population[:3]) == [500, 50, 25]
    assert list(table.merit) == pytest.approx([0.9375, 0.75, 0.4875, 0, 0])
    assert results.methods == {"default population=500": "ga-3K"}


@pytest.mark.parametrize("preset", ["ga-200", "rand-200", "topk-128", "simpl-128"])
def test_every_kind_of_method_runs_on_the_regression_tasks(preset, tmp_path):
    _, climb = records_of(stated(preset, tasks="regression", repetitions=1), tmp_path)
    assert (climb.length, climb.solves_held_out) == (100 if "simpl" in preset else 24, None)
    assert climb.reward > 0.5


def test_every_setting_is_documented():
    sections = Params, SearchSettings, ScoringSettings, TuningSettings
    documented = re.findall(r"(\w+)[`.]", (ROOT / "docs/programs.md").read_text(encoding="utf-8"))
    assert {name for section in sections for name in section.model_fields} <= set(documented)
