import json
import subprocess
import sys
from pathlib import Path

TICKETS = "Note;Gist\nThe printer jammed.;A jam.\nNo toner.;\n" + "cats sleep " * 300 + ";Naps.\n"


def test_counts_skipped_rows_and_cuts_are_shown(tether):
    Path("t.csv").write_text(TICKETS)
    assert "The columns are 'Note', 'Gist'" in tether("data", "t.csv", fails=True).stderr
    shown = tether("data", "t.csv", "--document", "note", "--summary", "gist").stdout
    assert "2 records, 1 skipped (1 with no summary)" in shown
    assert "t.csv, line 3: no summary" in shown
    assert "documents: 1 of 2 are longer than the window, which cuts 14.9% of all tokens" in shown


def test_json_lines_hold_the_records_and_nothing_else(tether):
    Path("t.csv").write_text(TICKETS)
    result = tether("data", "t.csv", "--document", "Note", "--summary", "Gist", "--jsonl")
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert rows[0] == {"id": "1", "document": "The printer jammed.", "summaries": ["A jam."]}
    assert [row["id"] for row in rows] == ["1", "3"]
    assert "line 3: no summary" in result.stderr


def test_a_script_that_the_model_lacks_is_pointed_out(tether):
    Path("t.csv").write_text("text,summary\n政府宣布了新的措施。,新措施\n", encoding="utf-8")
    assert "Training would be refused" in tether("data", "t.csv").stdout


def test_help_data_and_rouge_do_without_torch(tmp_path):
    (tmp_path / "t.csv").write_text("text,summary,prediction\nCats sleep.,Naps.,Naps.\n")
    code = (
        "import sys, tether; from tether.cli.main import main\n"
        "for line in ('--help', 'data t.csv', 'score t.csv t.csv', 'init project'):\n"
        "    main(line.split(), standalone_mode=False)\n"
        "print(tether.score(['a'], ['a'])['rouge1'], {'torch', 'dvc'} & set(sys.modules))"
    )
    shown = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert shown.endswith("100.0 set()\n")
