"""What a sweep expands to. Nothing is run."""

from collections import Counter

import pytest
from ruamel.yaml import YAML

from stages.check import check
from stages.params import checked_params, checked_variants
from stages.sweep import whole_graph
from tests.pipeline.imports import ROOT
from tether.errors import TetherError
from tether.rl.settings import LoopSettings, Settings
from tether.sweeps import SweepSettings, variants_of

PARAMS = """
seed: 0
data: {path: work/fetched}
model: {name: google-t5/t5-small}
ml: {steps: 300}
rl: {steps: 100, reward: {rouge_1: 1}, constraints: {bad_ending: 0.02, length_error: 1}}
decode: {beam_size: 5}
"""


@pytest.fixture(autouse=True)
def _in_the_checkout(monkeypatch):
    monkeypatch.chdir(ROOT)


def stated(sweep):
    return YAML(typ="safe", pure=True).load(f"{PARAMS}sweep: {sweep}")


def copies(sweep):
    return {job.name: job for job in whole_graph(stated(sweep)).jobs if job.original}


@pytest.mark.parametrize(
    ("overrides", "changed"),
    [
        ("rl: {steps: 7}", {"steps": 7}),
        ("rl.steps: 7", {"steps": 7}),
        ("rl.multipliers.rule: pid", {"multipliers": {"rule": "pid"}}),
        ("rl: {reward: {rouge_2: 1}}", {"reward": {"rouge_2": 1}}),
        ("rl: {constraints: {}}", {"constraints": {}}),
        ("rl.reward.my.module:f: 2", {"reward": {"rouge_1": 1, "my.module:f": 2}}),
        ("rl.constraints.bad_ending: null", {"constraints": {"length_error": 1}}),
    ],
)
def test_sections_merge_and_settings_are_replaced_whole(overrides, changed):
    main = stated(f"{{variants: {{other: {{{overrides}}}}}}}")
    (default, _), (other, _) = checked_variants(main)
    assert default.stated["rl"] == main["rl"] == stated("{}")["rl"]
    assert other.stated["rl"] == main["rl"] | changed


def test_a_section_that_is_left_out_merges_with_its_default():
    sweep = "{variants: {a: {control.density_bin: {}}, b: {control.length_bin: null}}}"
    asked = [params.controls.asks_for for _, params in checked_variants(stated(sweep))]
    assert asked == [{"words"}, {"words", "density_bin"}, set()]


def test_the_expansion_serves_any_task():
    class Maze(Settings):
        seed: int
        train: LoopSettings
        sweep: SweepSettings = SweepSettings()

    sweep = {"seeds": [4, 5], "variants": {"long": {"train.steps": 9, "seeds": [6]}}}
    settings = {"seed": 0, "train": {"steps": 1, "learning_rate": 0.1}, "sweep": sweep}
    runs = [
        (variant.name, run.seed, run.train.steps)
        for variant in variants_of(settings, Maze)
        for run in map(Maze.model_validate, variant.runs.values())
    ]
    assert runs == [("default", 4, 1), ("default", 5, 1), ("long", 6, 9)]


@pytest.mark.parametrize(
    ("sweep", "needed"),
    [
        ("{variants: {same: {rl.steps: 100, rl.samples: 4}}}", {}),
        ("{seeds: [0, 1]}", {"train_ml": 1, "train_rl": 1, "decode_greedy_rl": 1}),
        (
            "{variants: {a: {rl.steps: 1}, b: {rl: {steps: 1}}}}",
            {"train_rl": 1, "decode_greedy_rl": 1},
        ),
        (
            "{seeds: [1, 2], variants: {a: {rl.steps: 1}, b: {system: ml}}}",
            {"train_ml": 2, "train_rl": 4, "decode_greedy_rl": 4, "decode_greedy_ml": 2},
        ),
        ("{decoders: [beam, strict], variants: {a: {decode.beam_size: 2}}}", {"decode_beam_rl": 1}),
        ("{decoders: [greedy, every_bin]}", {"decode_every_bin_rl": 1}),
        (
            "{system: ml, variants: {a: {control.length_bin.signal: bin_token}}}",
            {"bins": 1, "train_ml": 1, "decode_greedy_ml": 1},
        ),
    ],
)
def test_runs_share_what_they_have_in_common_with_each_other_and_the_main_run(sweep, needed):
    assert Counter(job.original for job in copies(sweep).values()) == needed


def test_no_job_hangs_on_the_names_the_order_or_the_presence_of_other_variants():
    def described(sweep):
        return {n: (j.command, j.params, j.inputs, j.outputs) for n, j in copies(sweep).items()}

    before = described("{seeds: [1], variants: {a: {rl.steps: 1}}}")
    after = described("{seeds: [2, 1], variants: {new: {ml.steps: 5}, renamed: {rl.steps: 1}}}")
    assert before == {name: after[name] for name in before}


def test_a_run_on_other_data_reads_and_writes_only_its_own_files():
    jobs = copies("{variants: {a: {data.max_test: 3}}}").values()
    files = [path for job in jobs for path in (*job.inputs, *job.outputs)]
    assert {path.parts[1] for path in files if path.parts[0] in ("work", "results")} == {"sweep"}


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ("{variants: {a: {rl.stepz: 1}}}", "sweep.variants.a: rl.stepz: unknown key"),
        ("{variants: {a: {rl.steps.x: 1}}}", "sweep.variants.a: rl.steps: Input should be a valid"),
        ("{variants: {a: {rl.reward: {rogue_1: 1}}}}", "variants.a: .* Did you mean rouge_1"),
        ("{variants: {a: {data.path: absent}}}", "variants.a: data.path: absent does not exist"),
        ("{variants: {a: {seeds: 3}}}", "variants.a: sweep.seeds: Input should be a valid list"),
        ("{variants: {a: {baseline: a}}}", "a variant cannot set baseline"),
        ("{variants: {a: {sweep: 3}}}", "variants.a: sweep: should hold keys"),
        ("{seeds: [1], variants: {a: {seed: 3}}}", "set `seeds` here"),
        ("{variants: {a b; c: {}}}", "needs a name of up to 40 letters"),
        ("{variants: {a: {}, A: {}}}", "the name A is taken"),
        ("{variants: {lead: {}}}", "the name lead is taken"),
        ("{baseline: b, variants: {a: {}}}", "baseline must be one of default, a"),
        ("{variants: {a: {rl.constraints.bad_end: null}}}", "a: bad_end: null removes, but"),
        ("{variants: {a: {control: {density_bin: null}}}}", "no such key to remove"),
        ("{variants: {a: {rl: {}}}}", "rl: sections merge"),
        ("{variants: {a: {spec.words: 9, rl.constraints: {}}}}", "the spec sets limits of its own"),
        ("{seeds: [1, 1]}", "a seed is named twice"),
        (f"{{seeds: {list(range(1001))}}}", "1,001 runs are over the limit"),
    ],
    ids=lambda text: text[:40],
)
def test_a_wrong_sweep_is_named(sweep, message):
    with pytest.raises(TetherError, match=message):
        check(checked_params(stated(sweep)), checked_variants(stated(sweep)))
