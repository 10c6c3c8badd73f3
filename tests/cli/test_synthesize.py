import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.programs import oracle
from tether import TetherError
from tether.programs.synthesis import NoProgramError, synthesize

SWAPS = [{"input": [a, b], "output": [b, a]} for a, b in [(1, 2), (40, 7), (9, 200)]]


def written(examples, name="examples.json", encoding="utf-8"):
    text = examples if isinstance(examples, str) else json.dumps(examples)
    Path(name).write_text(text, encoding)
    return name


def test_the_last_line_is_a_program_that_does_the_job_and_has_nothing_to_spare(tether):
    result = tether("synthesize", written(SWAPS))
    [program] = result.stdout.splitlines()
    assert result.output.splitlines()[-1] == program
    assert "up to 20,000,000 programs" in result.stderr
    assert oracle.run(program, [33, 66])[0] == [66, 33]
    cases = [(one["input"], one["output"]) for one in SWAPS]
    cuts = (program[:n] + program[n + 1 :] for n in range(len(program)))
    assert not any(oracle.reward(cut, cases)[1] for cut in cuts)


def test_strings_are_their_character_codes_in_any_encoding_and_letter_case(tether):
    lines = '{"Input": "HAL", "Output": "IBM"}\r\n\r\n{"Input": "è", "Output": "e\u0301"}\r\n'
    program = tether("synthesize", written(lines, "shift.jsonl", "utf-16")).stdout.strip()
    assert oracle.run(program, b"HAL")[0] == list(b"IBM")
    assert oracle.run(program, [0xE8])[0] == [0xE9]
    assert tether("synthesize", "-", stdin=lines).stdout.strip() == program


def test_one_example_among_hundreds_counts():
    examples = [{"input": [n], "output": [n]} for n in range(1, 200)]
    assert synthesize(examples) == ",."
    examples.insert(1, {"input": [0], "output": []})
    program = synthesize(examples)
    assert [oracle.run(program, [n])[0] for n in (0, 1, 255)] == [[], [1], [255]]


def test_a_spent_budget_is_an_error_and_prints_no_program(tether):
    examples = [{"input": [], "output": "Hello, world"}]
    result = tether("synthesize", written(examples), "--preset", "rand-2K", fails=True)
    assert "No program was found among 2,000" in result.stderr
    assert not result.stdout


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        ([*SWAPS, {"input": [40, 7], "output": [1]}], "item 4 contradicts examples.json, item 2"),
        ([{"input": "a", "output": side} for side in "bc"], "is 'c' instead of 'b'"),
        ([*SWAPS, {"input": [1, 2, 0], "output": []}], "reading past an input's end gives zeros"),
        ([*SWAPS, {"input": [1], "output": [256]}], "item 4: 256 in the output is out of range"),
        ([{"input": [-1], "output": []}], "item 1: -1 in the input is out of range"),
        ([{"input": [1.5], "output": []}], "1.5 in the input"),
        ([{"input": [True], "output": []}], "True in the input"),
        ([{"input": [[1]], "output": []}], "[1] in the input"),
        ([{"input": ["1"], "output": []}], "'1' in the input"),
        ([{"input": "5€", "output": ""}], "'€' (code 8364) in the input"),
        ([{"input": None, "output": [1]}], 'item 1 needs a list or a string as its "input"'),
        ([{"input": [1], "outptu": [1]}], 'item 1 needs a list or a string as its "output"'),
        ([[[1], [2]]], "item 1 needs"),
        (SWAPS[0], "Write the examples in a list"),
        ({"train": SWAPS, "test": SWAPS}, "under 'train' and 'test'"),
        ([], "no examples"),
        ("", "no examples"),
        ('[{"input": [1],', "this is not JSON"),
        (SWAPS * 334, "item 1001: over the limit"),
        ([{"input": [], "output": [0] * 5000}], "more than 5,000 steps"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_wrong_example_is_named(tether, examples, message):
    assert message in tether("synthesize", written(examples), fails=True).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--preset", "best-1K"], "no preset"),
        (["--preset", "ga-50"], "less than one step"),
        (["--workers", "2"], "ga has no setting workers"),
        (["--length", "0"], "length: Input should be greater"),
        (["--base", "27"], "item 2: 40 in the input is out of range"),
    ],
)
def test_a_wrong_option_is_named(tether, options, message):
    assert message in tether("synthesize", written(SWAPS), *options, fails=True).stderr


def test_python_takes_the_same_examples_and_any_method():
    examples = [{"input": np.array([n]), "output": bytes([(n - 1) % 27])} for n in (0, 5)]
    assert synthesize(examples, "topk-5K", base=27, length=6, workers=2) == ",-."
    with pytest.raises(NoProgramError, match="gets 1 of 2") as raised:
        synthesize([{"input": [n], "output": [n * n]} for n in (1, 9)], "rand-500", length=2)
    assert raised.value.closest == ",."
    with pytest.raises(TetherError, match=r"examples\[0\] needs a list"):
        synthesize([([1], [2])])


def test_the_genetic_algorithm_needs_no_pytorch():
    code = (
        "import sys; from tether.programs.synthesis import synthesize;"
        "print(synthesize([{'input': [], 'output': [1]}]), 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "+. False\n"
