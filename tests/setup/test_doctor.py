import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from configuring import write_config
from mullwork.core.types.errors import FatalModelError
from mullwork.core.types.messages import ToolCall
from mullwork.testing import FakeEndpoint

KEY = "sk-canary-4f9a7c1e5b3d8a60"


def respond(request):
    if request.model == "locked":
        raise FatalModelError(f"Incorrect API key: {KEY}")
    return ToolCall(name="ping") if request.tools else '{"ok": true}'


@pytest.fixture
def endpoint():
    with FakeEndpoint(respond) as served:
        yield served


@pytest.fixture
def docs(tmp_path):
    script = Path(__file__).parents[1] / "bridge/plain_server.py"
    return {"command": sys.executable, "args": [str(script), str(tmp_path / "log")]}


def failures(said):
    """Each failing line's topic, with the line that says how to fix it."""
    lines, found, topic = said.splitlines(), [], ""
    for at, line in enumerate(lines):
        topic = topic if line.startswith(" ") else line
        if line.startswith("  FAIL"):
            found.append((topic, lines[at + 1].strip()))
    return found


def test_after_init_all_is_well(mullwork, repository, endpoint, docs, monkeypatch):
    recipes = {"look": {"use": "react", "tools": ["docs.echo"], "check": {"command": "test"}}}
    write_config(mcp_servers={"docs": docs}, sandbox={"kind": "none"}, recipes=recipes)
    monkeypatch.setenv("MULLWORK_LOCAL_URLS", endpoint.url)
    mullwork("init", "--yes")
    said = mullwork("doctor")
    for part in ("tool calls work", "JSON mode works", "tools: 12", "commands: test", "opens"):
        assert part in said


def test_each_failure_is_found_and_comes_with_its_fix(
    mullwork, repository, endpoint, docs, monkeypatch
):
    monkeypatch.setenv("LOCKED_KEY", KEY)
    locked = {"model": "locked", "base_url": endpoint.url, "api_key_env": "LOCKED_KEY"}
    write_config(
        models={"locked": locked, "free": {"model": "fake", "base_url": endpoint.url}},
        budget={"usd": 1},
        strategies={"gone": "no_such_module:X"},
        mcp_servers={"absent": {"command": "no-such"}, "docs": docs | {"exclude": ["wirte"]}},
        recipes={"odd": {"use": "react", "holdout": {"regex": "("}}},
        workspaces={str(repository): {"commands": {"test": {"run": ["no-such-runner"]}}}},
        sandbox={"kind": "none"},
    )
    store = Path(os.environ["MULLWORK_HOME"]) / "runs/runs.db"
    store.parent.mkdir()
    store.write_text("not a database" * 100)
    said = mullwork("doctor", code=1)
    expected = [
        ("Config", "no_such_module"),
        ("Model locked", "LOCKED_KEY"),
        ("Model free", "Set `prices`"),
        ("Tool server absent", "Install it"),
        ("Tool server docs", "Did you mean 'write'"),
        ("Recipes", "regex"),
        ("Sandboxes", "no-such-runner"),
        ("Stored runs", "damaged"),
    ]
    found = failures(said)
    assert [topic for topic, _ in found] == [topic for topic, _ in expected]
    for (_, fix), (_, words) in zip(found, expected, strict=True):
        assert words in fix
    assert KEY not in said


def test_no_model_and_a_broken_config_are_failures(mullwork):
    [(topic, fix)] = failures(mullwork("doctor", code=1))
    assert topic == "Model" and "MULLWORK_MODEL" in fix
    write_config("[modles]")
    [(topic, fix)] = failures(mullwork("doctor", code=1))
    assert topic == "Config" and "Did you mean 'models'" in fix


@pytest.fixture
def doctor(mullwork, repository, endpoint):
    """What it says of the commands, when they are these."""

    def run(commands, *flags, **expected):
        write_config(
            models={"free": {"model": "fake", "base_url": endpoint.url}},
            workspaces={str(repository): {"commands": commands}},
            sandbox={"kind": "bubblewrap" if shutil.which("bwrap") else "none"},
        )
        return mullwork("doctor", *flags, **expected).partition("Stored runs")[2]

    return run


def python(*args, **settings):
    return {"run": [sys.executable, *args], **settings}


def test_it_says_how_each_command_fares_and_is_judged(doctor, repository):
    (repository / "test_a.py").write_text(
        "import unittest\nclass A(unittest.TestCase):\n"
        " def test_a(self): pass\n def test_b(self): pass\n def test_c(self): self.fail('wrong')\n"
    )
    commands = {
        "test": python("-m", "unittest", timeout=300),
        "build": python("-c", ""),
        "lint": python("-c", "print('test_a.py:1:1: F401 unused import'); exit(1)"),
        "odd": python("-c", "exit('no \\x1b]0;database')"),
    }
    said = doctor(commands, "--run-commands")
    assert re.search(r"test: 2 passed, 1 failed, judged test by test; took [\d.]+ s of 300", said)
    assert "ok    build: passed, judged by exit status alone" in said
    assert "ok    lint: 1 finding," in said
    assert "note  odd: exited with 1" in said and "database" in said and "\x1b" not in said


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        (python("-c", "import time; time.sleep(60)", timeout=0.2), "`timeout`"),
        (python("-c", "import no_such_package"), "needs no_such_package"),
        (python("-m", "unittest"), "found no test"),
    ],
)
def test_a_command_that_cannot_work_is_a_failure(doctor, command, advice):
    [(topic, fix)] = failures(doctor({"test": command}, "--run-commands", code=1))
    assert topic == "Commands" and advice in fix


@pytest.mark.parametrize(
    ("terminal", "flags", "typed", "runs"),
    [
        (True, [], "\n", True),
        (True, [], "n\n", False),
        (True, ["--no-run-commands"], "y\n", False),
        (False, [], "y\n", False),
    ],
)
def test_commands_run_only_with_consent(doctor, monkeypatch, terminal, flags, typed, runs):
    monkeypatch.setattr("mullwork_server.cli.doctor.on_a_terminal", lambda: terminal)
    said = doctor({"test": python("-c", "")}, *flags, typed=typed)
    assert ("test: passed" in said, "--run-commands" in said) == (runs, not runs)
