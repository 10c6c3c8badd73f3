import pytest
from click.testing import CliRunner

from tether.cli.main import main


@pytest.fixture
def tether(tmp_path, monkeypatch):
    """Run the command in an empty folder. Any exception but an exit fails the test."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False, stdin=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result

    return run
