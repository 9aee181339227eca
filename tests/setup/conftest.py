import pytest
from click.testing import CliRunner

from mullwork_server.cli import main


@pytest.fixture(autouse=True)
def no_local_servers(monkeypatch):
    """`init` must look only at servers that a test starts."""
    monkeypatch.setenv("MULLWORK_LOCAL_URLS", "")


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """A pytest project. The current folder is one inside it."""
    root = tmp_path / "Zoë's shop"
    for folder in (".git", "tests", ".venv/bin"):
        (root / folder).mkdir(parents=True)
    (root / "tests/test_cart.py").touch()
    (root / ".venv/bin/pytest").touch(0o755)
    monkeypatch.chdir(root / "tests")
    return root


@pytest.fixture
def mullwork():
    def invoke(*args, typed=None, code=0):
        result = CliRunner().invoke(main, args, input=typed, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    return invoke
