"""Both runners in turn, on the real Snakefile and stage runner, with stages that take no time."""

import shutil

import pytest

from tests.pipeline.project import Project
from tests.waiting import wait_until

PIPELINE = """
stages:
  check:
    cmd: python -m stages.toy check
    meta: {gate: true}
    params: [{params.yaml: null}]
    outs: [work/check, work/done/check]
  train:
    cmd: python -m stages.toy train
    meta: {all_cores: true}
    params: [ml]
    deps: [work/check, corpus.txt, stages/toy.py]
    outs: [work/train, work/done/train]
  report:
    cmd: python -m stages.toy report
    params: [decode]
    deps: [work/train]
    outs: [work/report, work/done/report]
"""
STAGE = """
import os
import time
from pathlib import Path

import tether
from stages.runner import run
from tether.summarization.corpus import Label


def in_parts(resume):
    work = lambda part: [Label(request={}, reference=f"{part}:{resume.shard}")]
    if (rows := resume.in_parts("abcde", work, Label)) is not None:
        Path("work/report").write_text(" ".join(row.reference for row in rows))


def main(params, name, resume=None):
    if resume:
        return in_parts(resume)
    with open(os.environ["JOURNAL"], "a") as journal:
        print(name, Path(tether.__file__).parents[1], file=journal)
    output = Path("work", name)
    output.write_text("half")
    while os.environ.get("HOLD") == name and not Path("go").exists():
        time.sleep(0.01)
    if os.environ.get("KILL") == name:
        os.kill(os.getpid(), 9)
    if name == "train":
        output.write_text(f"{Path('corpus.txt').read_text()} rate={params.ml.learning_rate}")
    if name == "report":
        output.write_text(f"{Path('work/train').read_text()} beam={params.decode.beam_size}")


run(main)
"""


class ToyProject(Project):
    def __init__(self, folder):
        super().__init__(folder / "my project")
        self.journal = folder / "journal"
        (self / "dvc.yaml").write_text(PIPELINE)
        (self / "stages/toy.py").write_text(STAGE)
        (self / "corpus.txt").write_text("cats")
        self.set(ml={"learning_rate": 0.5}, decode={"beam_size": 5})

    def launch(self, *command, **options):
        if command[0] == "git":
            return super().launch(*command)
        self.journal.write_text("")
        return super().launch(*command, JOURNAL=str(self.journal), **options)

    @property
    def worked(self):
        """The stages, other than the check, that did their work in the last run."""
        names = (line.split()[0] for line in self.journal.read_text().splitlines())
        return [name for name in names if name != "check"]

    @property
    def report(self):
        return (self / "work/report").read_text()


@pytest.fixture
def project(tmp_path):
    return ToyProject(tmp_path)


def test_snakemake_sees_a_change_made_after_dvc_ran(project):
    project.dvc()
    assert project.snakemake() == []
    project.set(decode={"beam_size": 6})
    shutil.rmtree(project / ".snakemake")
    assert project.snakemake() == ["report"]
    assert project.report == "cats rate=0.5 beam=6"


def test_a_setting_that_returns_to_what_one_runner_last_saw(project):
    for runner, beam in [("snakemake", 5), ("dvc", 6), ("snakemake", 5), ("dvc", 6)]:
        project.set(decode={"beam_size": beam})
        getattr(project, runner)()
        assert project.report == f"cats rate=0.5 beam={beam}"
    assert project.worked == [], "DVC restored it from its run cache"
    assert project.snakemake() == []


@pytest.mark.parametrize("first", ["dvc", "snakemake"])
@pytest.mark.parametrize("second", ["dvc", "snakemake"])
def test_the_output_of_a_killed_stage_is_never_accepted(project, first, second):
    getattr(project, first)(KILL="train", succeeds=False)
    assert (project / "work/train").read_text() == "half"
    getattr(project, second)()
    assert project.report == "cats rate=0.5 beam=5"


def test_snakemake_follows_the_content_of_data_code_and_outputs(project):
    project.snakemake()
    (project / "corpus.txt").touch()
    assert project.snakemake() == []

    (project / "corpus.txt").write_text("dogs")
    project.snakemake()
    assert project.report == "dogs rate=0.5 beam=5"

    (project / "stages/toy.py").write_text(STAGE + "# An edit.\n")
    project.snakemake()
    assert project.worked == ["train"], "the report's input came out the same"

    (project / "work/report").write_text("checked out from another commit")
    (project / "work/train").unlink()
    project.snakemake()
    assert project.worked == ["train", "report"]
    assert project.report == "dogs rate=0.5 beam=5"


@pytest.mark.parametrize("by_hand", [["report"], ["report", "train"]])
def test_a_stage_run_by_hand_on_stale_input_is_not_trusted(project, by_hand):
    project.snakemake()
    project.set(ml={"learning_rate": 0.25})
    for stage in by_hand:
        project.run("python", "-m", "stages.toy", stage)
    project.snakemake()
    assert project.report == "cats rate=0.25 beam=5"


def test_a_mistake_that_is_taken_back_costs_no_work(project):
    project.dvc()
    project.set(score={"language": "english"})
    project.dvc(KILL="check", succeeds=False)
    project.set(score={"language": "en"})
    assert project.snakemake() == []

    (project / "work/train").unlink()
    project.snakemake()
    assert project.worked == ["train"]


def test_files_restored_in_any_order_are_not_made_again(project):
    project.dvc()
    shutil.rmtree(project / "work")
    project.run("dvc", "checkout", "report")
    project.run("dvc", "checkout")
    assert project.snakemake() == []


def test_an_experiment_uses_its_own_copy_and_a_small_float_stays_one(project):
    project.commit()
    project.run("dvc", "exp", "run", "--temp", "-S", "ml.learning_rate=0.00001", "--name", "small")
    assert project.worked == ["train", "report"]
    assert all(".dvc/tmp/exps" in line for line in project.journal.read_text().splitlines())

    project.run("dvc", "exp", "apply", "small")
    assert "1e-05" in (project / "params.yaml").read_text()
    shutil.rmtree(project / "work")
    project.snakemake()
    assert project.report == "cats rate=1e-05 beam=5"


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("dvc", "snakemake", "Error: DVC is running in this folder"),
        ("snakemake", "dvc", "is busy"),
        ("snakemake", "snakemake", "Error: Another Snakemake is running"),
    ],
)
def test_a_second_runner_is_refused_and_the_first_ends_unharmed(project, first, second, message):
    commands = {"dvc": ["dvc", "repro"], "snakemake": ["snakemake", "--cores", "2"]}
    with project.launch(*commands[first], HOLD="train") as runner:
        try:
            wait_until((project / "work/train").exists)
            log = project.run(*commands[second], succeeds=False)
            assert message in log
            assert "Traceback" not in log
            assert (project / "work/train").exists()
        finally:
            (project / "go").touch()
        log, _ = runner.communicate()
    assert runner.returncode == 0, log
    assert project.report == "cats rate=0.5 beam=5"


def test_snakemake_cuts_a_job_into_shards_once(project):
    cut = "toy report\n    meta: {resumes: true, shards: true}"
    (project / "dvc.yaml").write_text(PIPELINE.replace("toy report", cut))
    project.set(compute={"shards": 2})
    assert project.snakemake() == ["train", "shard", "shard", "report"]
    assert project.report == "a:0 b:1 c:0 d:1 e:0"
    assert project.snakemake() == []


def test_a_wrong_command_line_lists_the_right_ones(project):
    log = project.run("python", "-m", "stages.toy", "trian", succeeds=False)
    assert "python -m stages.toy train" in log


@pytest.mark.parametrize("runner", ["dvc", "snakemake"])
def test_an_edit_to_a_users_function_or_to_what_it_imports_trains_again(project, runner):
    pipeline = PIPELINE.replace("stages.toy check", "stages.check").replace(
        "outs: [work/check,",
        "deps: [stages/check.py]\n    outs: [work/checked, {work/sections: {cache: false}},",
    )
    pipeline = pipeline.replace("[work/check,", "[work/checked, work/sections/objective,")
    (project / "dvc.yaml").write_text(pipeline)
    files = {
        "mine.py": "from helper import ONE\ndef f(a): return [ONE]\n",
        "helper.py": "ONE = 1\n",
    }
    for name, text in files.items():
        (project / name).write_text(text)
    project.set(rl={"reward": {"mine:f": 1.0}})
    run = getattr(project, runner)
    run()
    assert run() == []
    (project / "helper.py").write_text("ONE = 22\n")
    run()
    assert "train" in project.worked
    assert (project / "helper.py").read_text() == "ONE = 22\n"
