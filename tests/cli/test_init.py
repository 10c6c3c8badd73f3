"""What `tether init` writes. tests/pipeline/test_end_to_end.py runs such projects."""

import subprocess
from pathlib import Path

import pytest

from stages.check import check
from tests.pipeline.imports import ROOT
from tests.pipeline.project import load_params
from tether.errors import TetherError
from tether.project import PRESETS
from tether.summarization.settings import FLUENCY_LIMITS

CORPUS = "note,gist\nThe printer jammed.,A jam.\n"
COLUMNS = ("--document", "note", "--summary", "gist")


def git(*arguments):
    return subprocess.check_output(["git", *arguments], text=True).splitlines()


@pytest.fixture(autouse=True)
def no_git_identity(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_is_valid_with_and_without_data(tether, preset, monkeypatch):
    Path("my: corpus.csv").write_text(CORPUS)
    tether("init", "public", "--preset", preset)
    tether("init", "own", "--preset", preset, "--data", "my: corpus.csv", "--words=25-30", *COLUMNS)

    monkeypatch.chdir("public")
    check(public := load_params())
    assert (public.spec, bool(public.data.hub)) == (None, preset not in ("default", "smoke"))
    monkeypatch.chdir("../own")
    check(own := load_params())
    assert (own.spec.words, own.data.summary, own.data.hub) == ((25, 30), "gist", None)
    assert Path(own.data.path).read_text() == CORPUS
    assert own.rl == public.rl


def test_a_project_is_the_checkouts_files_committed_and_without_the_data(tether):
    Path("my [1].csv").write_text(CORPUS)
    Path("notes.txt").write_text("mine")
    tether("init", ".", "--data", "my [1].csv", *COLUMNS)
    assert load_params().data.path == "my [1].csv"
    assert git("status", "--porcelain") == ["?? notes.txt"]
    for name in ("Snakefile", "stages/decode.py", "workflow/profiles/default/config.yaml"):
        assert Path(name).read_bytes() == (ROOT / name).read_bytes()
        assert name in git("ls-files")
    assert "- tether/" not in Path("dvc.yaml").read_text()


def test_a_long_spec_gets_room_and_too_little_data_a_warning(tether):
    Path("t.csv").write_text(CORPUS)
    result = tether("init", ".", "--words=300-320", "--data=t.csv", *COLUMNS)
    assert "1 records are too few" in result.stderr
    assert load_params().model.max_summary_tokens == 960


def test_parallel_files_are_copied_into_a_folder_and_kept_out_of_git(tether):
    Path("test.source").write_text("One.\n")
    Path("test.target").write_text("A.\n")
    tether("init", ".", "--data", "test.source")
    assert '"summaries":["A."]' in tether("data", load_params().data.path, "--jsonl").stdout
    assert git("status", "--porcelain") == []


@pytest.mark.parametrize("name", ["params.yaml", "results/mine.txt", "data/t.csv", ".gitignore"])
def test_nothing_is_overwritten(tether, name):
    Path("t.csv").write_text(CORPUS)
    mine = Path("project", name)
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    result = tether("init", "project", "--data", "t.csv", *COLUMNS, fails=True)
    assert "Nothing was written" in result.stderr
    assert [file for file in Path("project").rglob("*") if file.is_file()] == [mine]
    assert mine.read_text() == "mine"


def test_data_that_cannot_be_read_leaves_no_project(tether):
    Path("t.csv").write_text(CORPUS)
    assert "'note', 'gist'" in tether("init", "project", "--data", "t.csv", fails=True).stderr
    assert not Path("project").exists()


def test_another_version_of_the_library_is_noticed(tether):
    tether("init", ".")
    Path("tether-version.txt").write_text("tether 0.0.1+abc\n")
    with pytest.raises(TetherError, match=r"runs on tether 0\.0\.1\+abc.*tether --version >"):
        load_params()
    Path("tether-version.txt").write_text(tether("--version").stdout)
    assert load_params().seed == 0


@pytest.mark.parametrize("preset", ["default", "smoke", "cnndm"])
def test_a_spec_without_words_asks_for_no_length(tether, preset):
    tether("init", "new", "--preset", preset, "--mention", "Acme", "--no-new-numbers")
    params = load_params(Path("new/params.yaml"))
    assert (params.spec.words, params.controls.asks_for) == (None, {"mention"})
    assert params.limits.keys() - {"abrupt_ending"} == {
        "missing_mentions",
        "new_numbers",
        *FLUENCY_LIMITS,
    }
