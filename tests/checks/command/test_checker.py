import os
import py_compile
import shutil
import subprocess
import sys
import venv

import anyio
import pytest
from pydantic import ValidationError

from mullwork.core.types.check import Candidate, Check
from mullwork.core.types.errors import Refused
from mullwork.core.types.task import Task
from mullwork.sandbox import Command, Sandbox
from mullwork.workspace.edits import prepare_edits


async def test_a_fix_passes_a_wrong_edit_fails_and_the_workspace_is_untouched(anywhere):
    before = anywhere.snapshot()
    checker, files = anywhere.checker(), anywhere.task().files
    baseline = await checker.baseline()
    assert not baseline.passed and "7.5 != 5" in baseline.output
    wrong = await checker.run(prepare_edits(f"```\n{anywhere.broken.replace('2', '3')}```", files))
    assert (wrong.outcome, wrong.score, wrong.error_type) == ("failed", 0.5, "command")
    assert "failed 1 of 2 tests" in wrong.summary and "!= 7" in wrong.feedback
    right = await checker.run(prepare_edits(f"```\n{anywhere.fixed}```", files))
    assert (right.outcome, right.score) == ("passed", 1)
    assert right.data["output"].endswith("OK")
    assert (anywhere.snapshot(), anywhere.leftovers()) == (before, [])


async def test_args_select_one_test_and_a_passing_baseline_is_reported(project):
    checker = project.checker(args=["test_stats.StatsTest.test_total"], allow_args=r"[\w.]+")
    assert (await checker.baseline()).passed


async def test_the_copy_has_the_files_as_the_run_began(project):
    checker = project.checker("sh", "-c", "cat stats.py; false")
    project.write("stats.py", "changed since")
    assert "def average" in (await checker.baseline()).output


def test_what_cannot_work_is_refused(project, monkeypatch):
    project.sandbox = Sandbox(kind="none")
    commands, task = project.commands(allow_args=r"\w+"), project.task()
    for name, args, given, reason in [
        ("tset", [], task, "Did you mean 'test'"),
        ("test", ["a; b"], task, "does not allow"),
        ("test", ["a\n"], task, "does not allow"),
        ("test", [], Task(text=""), "needs `edit`"),
    ]:
        with pytest.raises(Refused, match=reason):
            commands.checker(Check(command=name, args=args), given, {})
    with pytest.raises(Refused, match="takes no `args`"):
        project.checker(args=["a"])
    project.sandbox = Sandbox(kind="bubblewrap")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(Refused, match='kind = "none"'):
        project.commands().require("test")


def test_a_mistaken_setting_is_named():
    with pytest.raises(ValidationError, match="give a list"):
        Command(run="pytest -q")
    with pytest.raises(ValidationError, match="not a regular expression"):
        Command(run=["pytest"], allow_args="[")
    with pytest.raises(ValidationError, match="go together"):
        Sandbox(kind="wrapper")


@pytest.mark.parametrize("run", [("no-such-program",), ("sh", "-c", "no-such-program")])
async def test_a_missing_program_is_inconclusive_and_refused_at_baseline(anywhere, run):
    assert (await anywhere.check(anywhere.fixed, *run)).outcome == "inconclusive"
    with pytest.raises(Refused, match="no-such-program"):
        await anywhere.checker(*run).baseline()


async def test_probe_tries_the_sandbox_and_looks_for_programs(project):
    project.checker()
    assert await project.commands().probe() == "bubblewrap works"
    with pytest.raises(Refused, match=r"\.venv/bin/pytest, which is not there"):
        await project.commands(".venv/bin/pytest").probe()
    project.sandbox = Sandbox(kind="wrapper", wrapper=["false"])
    with pytest.raises(Refused, match="does not start"):
        await project.commands().probe()


async def test_a_real_repository_runs_the_edited_code(anywhere):
    """An ignored environment, an editable install, untracked files and a stale .pyc."""
    root = anywhere.root
    (root / "stats.py").unlink()
    anywhere.write("lib/stats.py", anywhere.broken)
    anywhere.write(".gitignore", ".venv\nbuild\n")
    anywhere.write("build/made.txt", "made")
    py_compile.compile(
        root / "lib/stats.py", invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH
    )
    subprocess.run(["git", "init", "-q", root], check=True)
    venv.create(root / ".venv", symlinks=True)
    anywhere.write(".venv/CACHEDIR.TAG", "")
    (next(root.glob(".venv/lib/*/site-packages")) / "shop.pth").write_text(f"{root}/lib\n")
    script = "import unittest\nopen('build/made.txt', 'r+').write('x')\nunittest.main(None)\n"
    anywhere.write(".venv/bin/tests", f"#!{root}/.venv/bin/python\n{script}")
    (root / ".venv/bin/tests").chmod(0o755)
    before = anywhere.snapshot()
    run = (".venv/bin/tests", "discover")
    result = await anywhere.check(anywhere.fixed, *run, edit="lib/stats.py")
    assert result.outcome == "passed", result
    assert anywhere.snapshot() == before


async def test_an_environment_under_the_home_folder_is_found(project, tmp_path, monkeypatch):
    home = tmp_path / "home"
    venv.create(home / "envs/shop", symlinks=True)
    (home / "notes.txt").write_text("canary")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", f"{home}/envs/shop/bin:{os.environ['PATH']}")
    code = "import os, sys; print(sys.prefix, os.path.exists(os.path.expanduser('~/notes.txt')))"
    result = await project.check(project.fixed, "python", "-c", code)
    assert result.data["output"] == f"{home}/envs/shop False"


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
async def test_node_finds_its_packages_and_an_early_exit_does_not_pass(project):
    project.write("node_modules/two/index.js", "module.exports = 2")
    project.write("sum.js", "module.exports = 1\n")
    test = (
        "const s = require('./sum')\nrequire('node:test')('s', () => require('assert').equal(s, 2))"
    )
    project.write("sum.test.js", test)
    checker = project.checker("node", "--test", edit="sum.js")
    for text, outcome in [
        ("module.exports = require('two')", "passed"),
        ("process.exit(0)", "failed"),
    ]:
        assert (await checker.run(Candidate("", {"sum.js": text}))).outcome == outcome


@pytest.mark.parametrize(
    ("printed", "value"),
    [("run 3 of 3: 12.5ms", 12.5), ("1,234.5 ops (p95)", 1234.5), ("loss=-1e-3.", -0.001)],
)
async def test_a_measurement_is_the_last_number_of_each_run(project, printed, value):
    project.sandbox = Sandbox(kind="none")
    commands = project.commands("cat", "stats.py", repeats=2)
    measured = await commands.measure("test", project.task(), Candidate("", {"stats.py": printed}))
    assert measured.values == (value, value)


@pytest.mark.parametrize(
    ("script", "error"), [("echo hi", "no number"), ("echo 1; exit 3", "with 3")]
)
async def test_a_measurement_without_a_figure_says_why(project, script, error):
    project.sandbox = Sandbox(kind="none")
    measured = await project.commands("sh", "-c", script).measure(
        "test", project.task(), Candidate("")
    )
    assert measured.values == () and error in measured.error


async def test_checks_are_bounded_and_measurements_run_alone(project, tmp_path):
    log = tmp_path / "log"
    project.sandbox = Sandbox(kind="none", parallel=2)
    script = f"echo +$(cat stats.py) >> {log}; sleep 0.1; echo -$(cat stats.py) >> {log}; echo 1"
    commands, task = project.commands("sh", "-c", script, repeats=2), project.task()
    checker = commands.checker(Check(command="test"), task, {})
    async with anyio.create_task_group() as group:
        for _ in range(2):
            for _ in range(3):
                group.start_soon(checker.run, Candidate("", {"stats.py": "check"}))
            group.start_soon(commands.measure, "test", task, Candidate("", {"stats.py": "measure"}))
    events = [line.split()[0] for line in log.read_text().splitlines()]
    running = 0
    for event in events:
        running += 1 if event[0] == "+" else -1
        assert running <= (1 if event == "+measure" else 0 if event == "-measure" else 2)
    assert (events.count("+check"), events.count("+measure")) == (12, 4)  # Each check is confirmed.


async def test_pytest_scores_by_its_summary(project):
    result = await project.check(project.broken + "\n", sys.executable, "-m", "pytest", "-q")
    assert result.score == 0.5 and "test_average" in result.feedback
