import json
import re
from typing import get_args

import pytest
from pydantic import BaseModel

from stages.check import check
from tests.pipeline.imports import ROOT
from tests.pipeline.project import Project, load_params
from tether.errors import TetherError
from tether.summarization.corpus import SPLITS
from tether.summarization.settings import Params

MINIMAL = """
seed: 0
data: {path: data/tickets}
model: {name: google-t5/t5-small}
control: {length_bin: {bins: 10}}
ml: {steps: 300}
rl: {steps: 100, reward: {rouge_mean: 1}, constraints: {length_bin_distance: 0.015}}
decode: {beam_size: 5}
"""


def load(tmp_path, old="", new=""):
    (tmp_path / "params.yaml").write_text(MINIMAL.replace(old, new))
    return load_params(tmp_path / "params.yaml")


def test_yaml_is_read_as_dvc_writes_it(tmp_path):
    assert load(tmp_path, "300", "300, learning_rate: 1e-05").ml.learning_rate == 0.00001
    assert load(tmp_path, "data/tickets", "no").data.path == "no"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("beam_size", "beams", "decode.beams: unknown key"),
        ("decode:", "decoder:", "decode: missing; decoder: unknown key"),
        ("300", "many", r"ml.steps: Input should be a valid integer \(found 'many'\)"),
        ("300", "true", "ml.steps: Input should be a valid integer"),
        ("bins: 10", "bins: 0", "control.length_bin.bins: .* greater than or equal to 1"),
        ("bins: 10", "signal: token", "control.length_bin.signal: .*'countdown' or 'bin_token'"),
        ("0.015", ".nan", "rl.constraints.length_bin_distance: .* finite"),
        ("steps: 100", "steps: 100, samples: 1", "rl: samples must be at least 2"),
        ("{steps: 300}", "300", "ml: should hold keys with values"),
        ("seed: 0", "seed: 0\nseed: 1", 'duplicate key "seed"'),
        ("seed: 0", "seed: 0\nspec: {words: [50, 40]}", "spec.words: .* 50-40 is empty"),
        ("seed: 0", "seed: 0\nspec: {}", "spec: give words, mention or no_new_numbers"),
        ("bins: 10", "edges: [9, 4]", "control.length_bin: edges must rise"),
        ("{bins: 10}", "{}, exact_length: {}", "use length_bin or exact_length, not both"),
        ("0.015", "{min: 0.2, max: 0.1}", "length_bin_distance: min is above max"),
        ("0.015", "{least: 0.2}", "length_bin_distance.least: unknown key"),
        ("seed: 0", "seed: [0", "line 2"),
        (MINIMAL, "", "should hold keys with values"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, old, new, message):
    with pytest.raises(TetherError, match=message):
        load(tmp_path, old, new)


@pytest.mark.parametrize("runner", [("dvc", "repro"), ("snakemake", "--cores", "2", "eval_all")])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"decoed": {"beam_size": 2}}, "decoed: unknown key"),
        ({"rl": {"constraints": {"bad_ending": -1}}}, "rl.constraints.bad_ending: a limit of -1"),
        ({"data": {"path": "data/absent"}}, "data.path: data/absent does not exist"),
        ({"data": {"path": "work/mine"}}, "data.path: the pipeline overwrites work/mine"),
    ],
)
def test_both_runners_refuse_before_any_work(tmp_path, runner, change, message):
    project = Project(tmp_path)
    project.set(**change)
    log = project.run(*runner, succeeds=False)
    assert message in log
    assert "Traceback" not in log
    assert not (project / "results").exists()
    assert not (project / "work/fetched").exists()


def test_a_spec_needs_no_control_and_implies_limits_that_named_ones_overrule(tmp_path):
    params = load(tmp_path, "control: {length_bin: {bins: 10}}", "spec: {words: 40-50}")
    assert params.spec.words == (40, 50)
    assert (params.limits["length_bin_distance"], params.limits["bad_ending"]) == (0.015, 0.02)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("data/tickets", "data/tickets, hub: a/b", "set it to work/fetched, or remove data.hub"),
        ("data/tickets", "data/all.source", "name a folder that holds all.source and its partner"),
        ("data/tickets}", "work/fetched}\nspec: {words: [300, 400]}", "do not fit in 256 tokens"),
    ],
)
def test_settings_that_contradict_each_other_are_refused(tmp_path, old, new, message):
    with pytest.raises(TetherError, match=message):
        check(load(tmp_path, old, new))


def test_a_hub_data_set_is_fetched_and_a_foreign_script_stops_the_run_before_training(tmp_path):
    project = Project(tmp_path / "project")
    (tmp_path / "news").mkdir()
    for split in SPLITS:
        row = {"article": f"政府宣布了新的措施 {split}", "highlights": "新措施"}
        (tmp_path / f"news/{split}.jsonl").write_text(json.dumps(row))
    project.set(data={"hub": f"hf://{tmp_path}/news"})
    log = project.run("dvc", "repro", succeeds=False, HF_DATASETS_CACHE=str(tmp_path / "cache"))
    assert "3 records, none skipped. Columns: document from 'article'" in log
    assert re.search("model.name: .* cannot represent 64% .* google/mt5-small", log)
    assert "Traceback" not in log
    assert not (project / "logs").exists()


def test_every_setting_is_documented():
    def names(model):
        for name, field in model.model_fields.items():
            kinds = (field.annotation, *get_args(field.annotation))
            nested = [k for k in kinds if isinstance(k, type) and issubclass(k, BaseModel)]
            yield from names(nested[0]) if nested else [name]

    documented = re.findall(r"(\w+)`", (ROOT / "docs/settings.md").read_text(encoding="utf-8"))
    assert set(names(Params)) <= set(documented)
