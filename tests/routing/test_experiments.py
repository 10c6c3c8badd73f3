import re

import numpy as np
import pandas as pd
import pytest
from pydantic import BaseModel, ValidationError

from stages.params import read_yaml
from tests.pipeline.imports import ROOT
from tests.routing import toys
from tether.errors import TetherError
from tether.project import FURTHER_PRESETS
from tether.report.curves import Curves
from tether.report.page import write_page
from tether.rl.settings import LoopSettings
from tether.routing import settings
from tether.routing.cities import Cities
from tether.routing.evaluation import Trial, measure
from tether.routing.instances import uniform
from tether.routing.report import page_of
from tether.routing.results import Results
from tether.routing.runs import runs_of
from tether.routing.settings import Params
from tether.routing.systems import systems_by_test_set


def test_the_papers_preset_has_its_sizes():
    [run] = runs_of(read_yaml(FURTHER_PRESETS["routing-paper"]))
    own = run.params
    assert (own.fragment.size, own.fragment.new, own.policy.grid, own.joint.cities) == (
        200,
        190,
        100,
        1000,
    )
    assert own.pretrain.steps * own.pretrain.batch_size == pytest.approx(300 * 100_000, rel=1e-3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fragment": {"size": 10, "new": 9}}, "two fixed ends"),
        ({"solver": {"width": 10, "heads": 4}}, "heads must divide"),
        ({"fragment": {"size": 30, "new": 9}}, "more than fragment.size"),
        ({"compute": {"devices": 2}}, "one device"),
        ({"sweep": {"variants": {"a": {"evaluate.fragments": 9}}}}, "tested alike"),
        ({"evaluate": {"sets": [{"cities": 9, "instances": 1}] * 2}}, "named twice"),
    ],
)
def test_wrong_settings_are_named(changes, message):
    with pytest.raises((TetherError, ValidationError), match=message):
        runs_of(toys.SETTINGS | changes)


def test_training_validation_and_test_instances_differ():
    firsts = {uniform(use, 1, 9)[0, 0, 0] for use in ("pretrain", "joint", "validation", "test")}
    assert len(firsts) == 4


def test_tables_and_page_say_what_the_tours_measure(tmp_path):
    params, outcomes = Params(**toys.SETTINGS), []
    toys.router().save(model := tmp_path / "model")
    for test_set, systems in systems_by_test_set(params.evaluate).items():
        for system in systems:
            trial = Trial(system, test_set, model, params.fragment, params.evaluate, seed=0)
            outcomes.append(measure(trial).model_copy(update={"variant": "default"}))
    tours = {outcome.system: outcome for outcome in outcomes if outcome.test_set == 30}
    for outcome in tours.values():
        length = Cities(uniform("test", 1, 30)[0]).length(np.array(outcome.tour))
        assert outcome.lengths[0] == pytest.approx(length)
    built, reworked = (
        tours[f"trained policy, learned{then}"] for then in ("", " + improvement steps")
    )
    assert sum(reworked.lengths) < sum(built.lengths)

    results = Results(outcomes, params)
    results.write(tmp_path)
    table = pd.read_csv(tmp_path / "30.csv", index_col="system")
    best = np.min([outcome.lengths for outcome in tours.values()], axis=0)
    gaps = {name: 100 * (np.mean(outcome.lengths / best) - 1) for name, outcome in tours.items()}
    assert table.gap.to_dict() == pytest.approx(gaps, abs=1e-3)
    rival = "random point, learned"
    assert table.gap_diff[rival] == pytest.approx(gaps[rival] - gaps[built.system], abs=1e-3)
    steps = pd.DataFrame({"path_length": [1.0], "tour_length": [2.0]})
    page = page_of(results, *[Curves(steps, steps, 0, ["<Diverged>"])] * 2)
    write_page(page, tmp_path / "page.html", tmp_path)
    assert f"a gap of {gaps[built.system]:.1f}%" in page.verdict
    assert not page.passed  # Three instances prove nothing.
    assert "&lt;Diverged&gt;" in (tmp_path / "page.html").read_text()


def test_every_setting_is_documented():
    kinds = [k for k in vars(settings).values() if isinstance(k, type) and issubclass(k, BaseModel)]
    own = {name for k in kinds if k.__module__ == settings.__name__ for name in k.model_fields}
    documented = re.findall(r"(\w+)[`.]", (ROOT / "docs/routing.md").read_text(encoding="utf-8"))
    assert own - set(LoopSettings.model_fields) <= set(documented)
