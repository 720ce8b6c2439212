import pytest
from click.testing import CliRunner

from snowdepth.cli.main import root
from snowdepth_training.versions import build


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in this process and in an empty folder, and check its exit code."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        result = CliRunner().invoke(root, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture(scope="module")
def no_figures():
    """Drawing takes most of the time on a small table, and test_command.py covers it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(build, "draw_figures", lambda inputs: [])
        yield
