import hashlib
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

from tests.pipeline.project import load_params
from tether.cli.main import main
from tether.jsonl import write_rows
from tether.summarization.answers import Answer, Scores
from tether.summarization.sheets import Entry, Index, settings_of, write_sheet

COUNT = 60
ROUGE = np.random.default_rng(0).uniform(0.2, 0.5, COUNT)
GAINS = np.random.default_rng(1).normal(0.03, 0.03, COUNT) + 0.3 * (np.arange(COUNT) == 7)
PARAMS = "{seed: 0, data: {path: d}, model: {name: m}, ml: {steps: 1}, decode: {}, rl: {steps: %d}}"


def git(*arguments):
    author = "-c", "user.name=Test", "-c", "user.email=test@example.com"
    subprocess.run(["git", *author, *arguments], check=True, capture_output=True)


def run(steps, rouge, test_set="a"):
    """Write what the pipeline would, and keep the summaries where DVC would."""
    shutil.rmtree("results", ignore_errors=True)
    Path("results/summaries").mkdir(parents=True)
    Path("params.yaml").write_text(PARAMS % steps)
    entries, scores = [], []
    for system, values in (("ml", ROUGE), ("rl", rouge)):
        file, asked = (
            Path(f"results/summaries/{system}-greedy.jsonl"),
            {"request": {"words": [3, 5]}},
        )
        texts = [f"Text {n} of {steps} steps.\x1b[2J" for n in range(COUNT)]
        write_rows(
            file,
            (
                Answer(id=f"d{n}", summary=t, references=[], finished=True, **asked)
                for n, t in enumerate(texts)
            ),
        )
        md5 = hashlib.md5(file.read_bytes()).hexdigest()
        (folder := Path(".dvc/cache/files/md5", md5[:2])).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder / md5[2:])
        entries.append(Entry.of(system, "greedy", 0, file, Path()))
        scores.append(
            [
                Scores(
                    id=f"d{n}", document=n, words=5, metrics={"rouge1": v, "satisfied": 1}, terms={}
                )
                for n, v in enumerate(values)
            ]
        )
    settings, stated = settings_of(load_params(), is_variant=False)
    index = Index(
        settings=settings, stated=stated, signature={"test_set": test_set}, entries=entries
    )
    write_sheet(Path("results/scores"), index, scores)


def commit():
    git("add", "--all")
    git("commit", "--allow-empty", "--message", "Run")


def compare(*arguments, succeeds=True):
    result = CliRunner().invoke(main, ["compare", *arguments], catch_exceptions=False)
    assert (result.exit_code == 0) == succeeds, result.output
    return result.output


@pytest.fixture(autouse=True)
def _two_runs(tmp_path, monkeypatch):
    """In a project that is only a part of its repository. The second is not committed."""
    (tmp_path / "a project").mkdir()
    monkeypatch.chdir(tmp_path / "a project")
    git("init", "..")
    Path("dvc.yaml").touch()
    Path(".gitignore").write_text(".dvc/cache\nresults/summaries\n")
    commit()
    run(10, ROUGE)
    commit()
    run(20, ROUGE + GAINS)


def test_it_shows_the_settings_the_tests_and_the_summaries_that_changed_most(monkeypatch):
    monkeypatch.chdir("results")
    shown, peer = compare("HEAD", "--samples", "1"), stats.ttest_1samp(100 * GAINS, 0)
    low, high = peer.confidence_interval()
    rows = [" ".join(line.split()) for line in shown.splitlines()]
    assert "rl.steps 10 20" in rows
    means = f"{100 * ROUGE.mean():.1f} {100 * (ROUGE + GAINS).mean():.1f}"
    assert f"rouge1 {means} {100 * GAINS.mean():+.1f} [{low:.1f}, {high:.1f}] <0.001 better" in rows
    assert "Unchanged: ml greedy." in " ".join(rows)
    assert "d7 (3-5 words)" in rows
    assert shown.index("Text 7 of 10 steps.") < shown.index("Text 7 of 20 steps.")
    assert "\x1b" not in shown

    found = json.loads(compare("HEAD", "--json"))["scores"]["rl"]["greedy"]
    assert (found["rouge1"]["p"], found["satisfied"]["p"]) == pytest.approx((2 * peer.pvalue, 1))


def test_a_fresh_clone_has_the_same_statistics_but_no_text(tmp_path, monkeypatch):
    commit()
    expected = compare("HEAD~", "HEAD", "--json")
    git("clone", str(tmp_path), str(tmp_path / "clone"))
    monkeypatch.chdir(tmp_path / "clone/a project")
    assert compare("HEAD~", "HEAD", "--json") == compare("HEAD~", "--json") == expected
    shown = compare("HEAD~", "HEAD")
    assert "d7" in shown
    assert "not in DVC's cache" in shown
    assert "Text" not in shown


def test_summaries_that_were_not_the_ones_scored_are_not_shown():
    shutil.rmtree(".dvc/cache/files")
    shown = compare("HEAD")
    assert "Text 7 of 20" in shown
    assert shown.count("Text 7") == 1


def test_a_commit_is_the_same_as_itself():
    assert "No setting changed.\n\nNo score changed." in compare("HEAD", "HEAD")


def test_scores_older_than_the_settings_are_pointed_out():
    assert "Warning" not in compare("HEAD")
    Path("params.yaml").write_text(PARAMS % 30)
    assert "scores of the working tree are older than its rl.steps" in compare("HEAD")
    Path("params.yaml").write_text((PARAMS % 20).replace("decode: {}", "decode: {beam_size: 2}"))
    assert "older than its decode.beam_size" in compare("HEAD")


def test_another_test_set_is_refused_with_the_reason():
    run(20, ROUGE, test_set="b")
    shown = compare("HEAD", succeeds=False)
    assert "the test sets differ:\n    HEAD: a\n    the working tree: b" in shown
    assert "rouge1" not in shown


@pytest.mark.parametrize(
    ("arguments", "damage", "message"),
    [
        (["nothing"], None, "'nothing' names no commit"),
        (["--", "--help"], None, "'--help' names no commit"),
        (["HEAD~"], None, "no scores in results/scores of HEAD~"),
        (["HEAD", "--variant", "x"], None, "no scores in results/variants/x/scores of HEAD"),
        (["HEAD"], ("index.json", '{"format_version": 2}'), "written by a newer Tether"),
        (["HEAD"], ("index.json", "<<<<<<< HEAD"), "Cannot read the scores in results/scores"),
        (["HEAD"], ("rl-greedy.jsonl", '{"id": "d0"}'), "Cannot read the scores in results/scores"),
        (["HEAD"], ("rl-greedy.jsonl", ""), "rl-greedy.jsonl has 0 of its 60 lines"),
    ],
)
def test_what_cannot_be_compared_is_named(arguments, damage, message):
    if damage:
        Path("results/scores", damage[0]).write_text(damage[1])
    assert message in compare(*arguments, succeeds=False)
