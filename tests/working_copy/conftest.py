import shutil
import subprocess
import sys
import tempfile

import pytest

from mullwork import Engine, ToolCall
from mullwork.checks import Checks
from mullwork.checks.command import Commands
from mullwork.core.runner.run import Run
from mullwork.sandbox import Command, Sandbox
from mullwork.testing import FakeModel
from mullwork.workspace import Workspace

CALC = "def add(a, b):\n    return a + b\n\n\ndef sub(a, b):\n    return a + b  # wrong\n"
TESTS = """import unittest, calc
class T(unittest.TestCase):
    def test_add(self): assert calc.add(1, 2) == 3
    def test_sub(self): assert calc.sub(3, 2) == 1
"""


class Repo:
    """A project with a bug in `sub`, and runs on it by a scripted model."""

    FIX = "sed -i 's/a + b  # wrong/a - b/' calc.py"
    WRONG = "sed -i 's/a + b  # wrong/a * b/' calc.py"

    def __init__(self, folder):
        self.root, self.scratch = folder / "the repo", folder / "scratch"
        self.scratch.mkdir()
        self.sandbox, self.settings, self.more = Sandbox(), {}, {}
        self.write("calc.py", CALC)
        self.write("test_calc.py", TESTS)

    def write(self, name, data):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(data.encode() if isinstance(data, str) else data)

    def git(self, *args, given=None, cwd=None):
        who = ["-c", "user.name=a", "-c", "user.email=a@a.test"]
        subprocess.run(["git", *who, *args], cwd=cwd or self.root, input=given, check=True)

    def apply(self, patch):
        self.git("apply", given=patch.encode())

    def contents(self):
        paths = (path for path in self.root.rglob("*") if not path.is_symlink())
        return {path: path.is_file() and path.read_bytes() for path in paths}

    async def run(self, *script, using="react", task="Fix it.", journal=None, model=None, **given):
        """In `script`, "$ x" runs x, a dict edits, and other text is a reply. The last repeats."""
        steps = list(script)

        def respond(request):
            step = steps.pop(0) if len(steps) > 1 else steps[0]
            return self.reply(step(request) if callable(step) else step)

        self.model = FakeModel(respond, **(model or {}))
        test = Command(
            run=(sys.executable, "-m", "unittest"), allow_args=r"[\w./]+", **self.settings
        )
        commands = Commands(Workspace(self.root), {"test": test, **self.more}, self.sandbox)
        before = self.contents()
        async with Engine(workspace=self.root) as engine:
            engine._commands, engine._copies = commands, commands.copies
            engine._checks = Checks(commands)
            given = {"check": {"command": "test"}} | given
            run = await engine.prepare(using, task, model=self.model, **given)
            self.last = Run(run.job, run.runtime, "id", journal)
            result = await self.last.execute()
        assert (self.contents(), list(self.scratch.iterdir())) == (before, [])
        return result

    @staticmethod
    def reply(step):
        if isinstance(step, dict):
            return ToolCall(name="edit_file", arguments=step)
        if isinstance(step, str) and step.startswith("$ "):
            return ToolCall(name="shell", arguments={"command": step[2:]})
        return step

    @property
    def outputs(self):
        """The tools' results, in order."""
        return [e.response["text"] for e in self.last.journal.entries if e.kind == "tool"]


@pytest.fixture
def repo(tmp_path, monkeypatch):
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    repo = Repo(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(repo.scratch))
    return repo


@pytest.fixture(params=["bubblewrap", "nono"])
def confined(request, repo):
    repo.sandbox = Sandbox(kind=request.param)
    return repo


@pytest.fixture(params=["bubblewrap", "nono", "wrapper", "none"])
def anywhere(request, repo):
    wrapper = ("sh", "-c", 'cd "$0" && exec "$@"', "{copy}") if request.param == "wrapper" else ()
    repo.sandbox = Sandbox(kind=request.param, wrapper=wrapper, shell=True)
    return repo
