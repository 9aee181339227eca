import shutil
import sys
from pathlib import Path

import pytest

from mullwork.checks.command import Commands
from mullwork.core.types.check import Candidate, Check
from mullwork.core.types.task import Task
from mullwork.sandbox import Command, Sandbox
from mullwork.workspace import Workspace

EXAMPLE = Path(__file__).parents[3] / "examples" / "failing_repo"


class Project:
    """A copy of the example repository, and commands to check edits of its stats.py."""

    def __init__(self, folder):
        self.root = Path(shutil.copytree(EXAMPLE, folder / "shop"))
        self.scratch = folder / "scratch"
        self.sandbox = Sandbox(kind="bubblewrap")
        self.broken = (self.root / "stats.py").read_text()
        self.fixed = self.broken.replace("/ 2", "/ len(numbers)")

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def task(self, edit="stats.py"):
        return Task(text="", files=Workspace(self.root).read([], edit.split()))

    def commands(self, *run, **settings):
        command = Command(run=run or (sys.executable, "-m", "unittest"), **settings)
        return Commands(Workspace(self.root), {"test": command}, self.sandbox, self.scratch)

    def checker(self, *run, edit="stats.py", args=(), expect="fix", **settings):
        if self.sandbox.kind == "bubblewrap" and not shutil.which("bwrap"):
            pytest.skip("bubblewrap is not installed")
        check = Check(command="test", args=args, expect=expect)
        return self.commands(*run, **settings).checker(check, self.task(edit), {})

    async def check(self, text, *run, edit="stats.py", **settings):
        return await self.checker(*run, edit=edit, **settings).run(Candidate("", {edit: text}))

    async def judge(self, edits, *run, **settings):
        """As a run does it: the baseline, then the edits. `edit` is by default their files."""
        checker = self.checker(*run, **{"edit": " ".join(edits)} | settings)
        await checker.baseline()
        return await checker.run(Candidate("", edits))

    async def python(self, code, **settings):
        return await self.check(self.fixed, sys.executable, "-c", code, **settings)

    def snapshot(self):
        paths = (path for path in self.root.rglob("*") if not path.is_symlink())
        return {path: path.is_file() and path.read_bytes() for path in paths}

    def leftovers(self):
        return list(self.scratch.iterdir())


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(params=["bubblewrap", "nono"])
def confined(request, project):
    """The project under each sandbox whose isolation is Mullwork's to answer for."""
    project.sandbox = Sandbox(kind=request.param)
    return project


@pytest.fixture(params=["bubblewrap", "nono", "wrapper", "none"])
def anywhere(request, project):
    """The project under each kind of sandbox."""
    wrapper = ("sh", "-c", 'cd "$0" && exec "$@"', "{copy}") if request.param == "wrapper" else ()
    project.sandbox = Sandbox(kind=request.param, wrapper=wrapper)
    return project
