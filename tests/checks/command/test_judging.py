"""What a command must show under each `expect`, on a project with a bug in `sub`."""

import subprocess
import sys

import pytest

import mullwork
from mullwork import Check, Refused
from mullwork.checks.command import Commands
from mullwork.checks.command.protected import split_edits
from mullwork.core.types.check import Candidate
from mullwork.core.types.task import File
from mullwork.sandbox import Command, Sandbox
from mullwork.testing import FakeModel
from mullwork.workspace import Workspace
from mullwork.workspace.edits.diff import changes_of

BUGGY = "def add(a, b):\n    return a + b\n\n\ndef sub(a, b):\n    return a + b  # wrong\n"
FIXED = BUGGY.replace("a + b  # wrong", "a - b")
BREAKS_ADD = FIXED.replace("a + b", "0")
COMMENTED = BUGGY + "# A comment.\n"
ADD, SUB = "test_calc.T.test_add", "test_calc.T.test_sub"
SELECTED = {"args": [SUB], "allow_args": r"[\w.]+"}
UNITTEST = (sys.executable, "-m", "unittest")
PYTEST = (sys.executable, "-m", "pytest", "-q")
NO_PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def suite(**bodies):
    methods = "".join(f"    def test_{name}(self): {body}\n" for name, body in bodies.items())
    return f"import unittest\nimport calc\nclass T(unittest.TestCase):\n{methods}"


ADDS, SUBS = "assert calc.add(1, 2) == 3", "assert calc.sub(3, 2) == 1"


@pytest.fixture
def calc(project):
    (project.root / "test_stats.py").unlink()
    project.write("calc.py", BUGGY)
    project.write("test_calc.py", suite(add=ADDS, sub=SUBS))
    return project


@pytest.fixture
def logged(calc, tmp_path):
    """A command that notes each of its runs, as "baseline" or "edited" and its arguments."""
    calc.sandbox, log = Sandbox(kind="none"), tmp_path / "log"
    which = "$(grep -q wrong calc.py && ! grep -q comment calc.py && echo baseline || echo edited)"
    script = f'echo {which} "$@" >> {log}; {sys.executable} -m unittest "$@"'
    return ("sh", "-c", script, "sh"), lambda: log.read_text().splitlines()


def in_turn(folder, *results):
    """A test's body that gives these results in its successive runs, and then the last again."""
    count = folder / "count"
    return (
        f"f = open({str(count)!r}, 'a'); f.write('x'); f.flush(); "
        f"assert {results}[min(f.tell(), {len(results)}) - 1]"
    )


async def test_a_fix_that_breaks_an_unselected_test_fails_and_names_it(calc):
    result = await calc.judge({"calc.py": BREAKS_ADD}, **SELECTED)
    assert result.outcome == "failed" and f"broke {ADD}" in result.summary
    assert result.data["tests"] == {
        "fixed": [SUB],
        "broken": [ADD],
        "still_failing": [],
        "added": [],
    }


async def test_an_older_failure_counts_only_if_it_is_selected(calc):
    calc.write("test_old.py", suite(old="assert 'older' == 1"))
    ignored = await calc.judge({"calc.py": FIXED}, **SELECTED)
    assert ignored.outcome == "passed" and "1 failed before too" in ignored.summary
    assert ignored.data["tests"]["still_failing"] == ["test_old.T.test_old"]
    assert (await calc.judge({"calc.py": FIXED})).outcome == "failed"
    broken = await calc.judge({"calc.py": BREAKS_ADD}, **SELECTED)
    assert ADDS in broken.feedback and "older" not in broken.feedback


async def test_a_test_that_the_edit_breaks_only_in_company_is_not_called_flaky(calc):
    leaks = BUGGY.replace("return a + b\n", "global sub\n    sub = max\n    return a + b\n")
    calc.write(
        "test_calc.py",
        suite(
            add=ADDS, sub=SUBS, zero="assert calc.sub(3, 0) + calc.sub(0, 0) == 3 != calc.sub(3, 2)"
        ),
    )
    edits = {"calc.py": leaks.replace("a + b  # wrong", "a - b")}
    result = await calc.judge(edits, **SELECTED | {"args": [SUB, "test_calc.T.test_zero"]})
    assert (result.outcome, result.data["tests"]["broken"]) == ("failed", ["test_calc.T.test_zero"])


async def test_the_whole_suite_runs_only_for_a_candidate_that_passes_the_selected_tests(
    calc, logged
):
    run, log = logged
    checker = calc.checker(*run, edit="calc.py", **SELECTED)
    for text in (COMMENTED, COMMENTED):
        assert (await checker.run(Candidate("", {"calc.py": text}))).outcome == "failed"
    assert log() == [f"baseline {SUB}", f"edited {SUB}", f"edited {SUB}"]
    for text in (FIXED, FIXED):
        assert (await checker.run(Candidate("", {"calc.py": text}))).outcome == "passed"
    assert (log().count("baseline"), log().count("edited")) == (1, 2)


async def test_a_run_has_one_baseline_for_its_check_its_holdout_and_all_its_files(calc, logged):
    run, log = logged
    calc.write("calc.py", FIXED + "# wrong\n")
    calc.write("other.py", "x = 1\n")
    commands = Commands(Workspace(calc.root), {"test": Command(run=run)}, calc.sandbox)
    check = {"command": "test", "expect": "keep"}
    async with mullwork.Engine(workspace=calc.root) as engine:
        engine._checks._commands = commands
        model = FakeModel("No edit.")
        paths = {"each": "{calc,other}.py", "edit": "*.py"}
        await engine.run("react", "Tidy.", model=model, check=check, holdout=check, **paths)
    assert len(model.requests) >= 2 and log() == ["baseline"]


@pytest.mark.parametrize(
    ("settings", "why"),
    [({"timeout": 4}, "time limit of 4 s"), ({"regressions": False}, "the config turns")],
)
async def test_the_summary_says_when_regressions_were_not_checked(calc, settings, why):
    calc.write("test_slow.py", suite(slow="__import__('time').sleep(60)"))
    result = await calc.judge({"calc.py": FIXED}, **SELECTED, **settings)
    assert result.outcome == "passed"
    assert "regressions were not checked" in result.summary and why in result.summary


async def test_an_edit_that_makes_another_test_hang_fails(calc):
    hangs = FIXED.replace("return a + b", "__import__('time').sleep(60)")
    result = await calc.judge({"calc.py": hangs}, **SELECTED, timeout=4)
    assert result.outcome == "failed" and "time limit" in result.summary


@pytest.mark.parametrize("run", [UNITTEST, PYTEST], ids=["unittest", "pytest"])
async def test_the_edit_cannot_skip_a_test_that_the_baseline_could_not_load(calc, run):
    calc.write("calc.py", "syntax error\n")
    skips = BUGGY.replace("return a + b  # wrong", "raise __import__('unittest').SkipTest")
    result = await calc.judge({"calc.py": skips}, *run, env=NO_PLUGINS)
    assert result.outcome == "failed" and "skipped" in result.summary


# Protected tests


@pytest.mark.parametrize("name", ["test_calc.py", "checks.py"])
async def test_a_weakened_test_counts_only_if_edit_names_its_file(calc, name):
    (calc.root / "test_calc.py").rename(calc.root / name)
    run, edits = (*UNITTEST, name), {name: suite(add=ADDS, sub="pass")}
    globbed = await calc.judge(edits, *run, edit="*.py")
    assert globbed.outcome == "failed" and "without your changes to the tests" in globbed.feedback
    named = await calc.judge(edits, *run, edit=f"{name} *.py")
    assert named.outcome == "passed" and f"changes tests or their config: {name}" in named.summary


async def test_the_runners_config_is_checked_as_it_was(calc):
    calc.write("conftest.py", "")
    edits = {"conftest.py": "import calc\ncalc.sub = lambda a, b: a - b\n"}
    assert (await calc.judge(edits, *PYTEST, edit="*.py", env=NO_PLUGINS)).outcome == "failed"


@pytest.mark.parametrize(
    ("bodies", "outcome"),
    [
        ({"more": "assert calc.sub(1, 1) == 0"}, "passed"),
        ({"more": "assert calc.sub(1, 1) == 2"}, "failed"),
        ({"sub": "self.skipTest('')"}, "failed"),
    ],
)
async def test_the_tests_also_run_as_a_right_fix_leaves_them(calc, bodies, outcome):
    edits = {"calc.py": FIXED, "test_calc.py": suite(**{"add": ADDS, "sub": SUBS} | bodies)}
    result = await calc.judge(edits, edit="*.py")
    assert result.outcome == outcome
    assert result.data["tests"]["added"] == ["test_calc.T.test_more"] * ("more" in bodies)


def test_the_unit_tests_in_a_rust_file_are_protected_too():
    tests = "#[cfg(test)]\nmod tests {\n    fn t() {\n        assert!(%s);\n    }\n}\n"
    old = File(path="src/lib.rs", text="fn old() {}\n" + tests % "f()", editable=True, by_glob=True)

    def split_with(body):
        return split_edits(changes_of({old.path: "fn new() {}\n" + tests % body}, [old]), (), ())

    split = split_with("true")
    assert split.protected[old.path].new_text.split() == ("fn new() {}\n" + tests % "f()").split()
    assert split.tests_only[old.path].new_text.split() == ("fn old() {}\n" + tests % "true").split()
    assert not split_with("f()").touched


# keep and reproduce


async def test_keep_asks_only_that_nothing_breaks(calc):
    assert (await calc.judge({"calc.py": COMMENTED}, expect="keep")).outcome == "passed"
    assert (await calc.judge({"calc.py": BREAKS_ADD}, expect="keep")).outcome == "failed"


@pytest.mark.parametrize(
    ("edit", "expect", "outcome"),
    [
        ("test_calc.py", "keep", "passed"),
        ("*.py", "keep", "failed"),
        ("test_calc.py calc.py", "fix", "failed"),
    ],
)
async def test_only_keep_lets_a_named_file_rename_a_test(calc, edit, expect, outcome):
    edits = {"test_calc.py": suite(plus=ADDS, sub=SUBS)} | (
        {"calc.py": FIXED} if expect == "fix" else {}
    )
    result = await calc.judge(edits, edit=edit, expect=expect)
    assert result.outcome == outcome
    assert result.data["tests"]["removed" if outcome == "passed" else "broken"] == [ADD]


@pytest.mark.parametrize(
    ("text", "outcome"),
    [(suite(new=ADDS), "passed"), (suite(new=SUBS), "failed"), ("import calc\n", "failed")],
)
async def test_new_tests_must_run_and_pass(calc, text, outcome):
    assert (await calc.judge({"test_new.py": text}, expect="keep")).outcome == outcome


async def test_keep_proves_nothing_if_nothing_passes(calc):
    result = await calc.judge({"calc.py": COMMENTED}, "false", expect="keep")
    assert result.outcome == "inconclusive"


@pytest.mark.parametrize(
    ("source", "test", "said"),
    [
        (FIXED, suite(bug=SUBS), "passed 2 of 2"),
        (FIXED, suite(bug="assert calc.sub(3, 0) == 3"), "no new test fails without the fix"),
        (FIXED + "NEW = 1\n", "from calc import NEW\n" + suite(bug="pass"), "does not load"),
        (COMMENTED, suite(bug=SUBS), "failed 1 of 2"),
        (FIXED, None, "adds no test"),
    ],
)
async def test_reproduce_needs_a_test_that_fails_without_the_fix(calc, source, test, said):
    calc.write("test_calc.py", suite(add=ADDS))
    edits = {"calc.py": source} | ({"test_bug.py": test} if test else {})
    result = await calc.judge(edits, edit="calc.py test_bug.py", expect="reproduce")
    assert said in result.summary and (result.outcome == "passed") == said.startswith("passed")


async def test_reproduce_takes_a_test_added_to_a_protected_file(calc):
    calc.write("test_calc.py", suite(add=ADDS))
    edits = {"calc.py": FIXED, "test_calc.py": suite(add=ADDS, sub=SUBS)}
    result = await calc.judge(edits, edit="*.py", expect="reproduce")
    assert (result.outcome, result.data["tests"]["added"]) == ("passed", [SUB])
    with pytest.raises(Refused, match="has no test file"):
        await calc.judge({"calc.py": FIXED}, expect="reproduce")


# Flaky tests


async def test_a_lucky_pass_is_no_evidence_for_this_candidate_or_the_next(calc, tmp_path):
    calc.sandbox = Sandbox(kind="none")
    calc.write("test_calc.py", suite(add=ADDS, luck=in_turn(tmp_path, 0, 1, 1, 1, 1, 0, 1)))
    checker = calc.checker(edit="calc.py")
    for _ in range(2):
        result = await checker.run(Candidate("", {"calc.py": COMMENTED}))
        assert result.outcome == "inconclusive" and "flaky: test_calc.T.test_luck" in result.summary
        assert result.data["tests"]["fixed"] == []


async def test_a_flaky_test_is_named_and_does_not_count_against_a_fix(calc, tmp_path):
    calc.sandbox = Sandbox(kind="none")
    calc.write("test_luck.py", suite(luck=in_turn(tmp_path, 1, 0, 0, 1, 1, 0)))
    result = await calc.judge({"calc.py": FIXED}, **SELECTED)
    assert (result.outcome, result.data["tests"]["flaky"]) == ("passed", ["test_luck.T.test_luck"])


async def test_a_test_whose_name_changes_on_every_run_has_not_vanished(calc):
    varying = "import pytest, uuid\n"
    varying += "@pytest.mark.parametrize('x', [uuid.uuid4().hex])\ndef test(x): pass\n"
    calc.write("test_ids.py", varying)
    result = await calc.judge({"calc.py": FIXED}, *PYTEST, env=NO_PLUGINS)
    assert (result.outcome, result.data["tests"]["added"]) == ("passed", [])


# Several commands


@pytest.mark.parametrize("names", [["test", "lint"], "test, lint", '["test", "lint"]'])
async def test_all_listed_commands_must_hold_and_the_quickest_runs_first(calc, names):
    calc.checker()
    slow = ("sh", "-c", f'sleep 1; {sys.executable} -m unittest "$@"', "sh")
    named = {
        "test": Command(run=slow, allow_args=r"[\w.]+", readable=[sys.prefix, sys.base_prefix]),
        "lint": Command(run=("sh", "-c", "! grep print calc.py")),
    }
    commands = Commands(Workspace(calc.root), named, calc.sandbox)
    checker = commands.checker(Check(command=names, args=[SUB]), calc.task("calc.py"), {})
    result = await checker.run(Candidate("", {"calc.py": BUGGY + "print(1)\n"}))
    assert (result.summary, result.data["tests"]["broken"]) == ("lint exited with 1", ["lint"])
    if isinstance(names, list):
        result = await checker.run(Candidate("", {"calc.py": FIXED}))
        assert result.summary == "lint passed; test passed 2 of 2 tests"


# A baseline that cannot work


@pytest.mark.parametrize(
    ("files", "run", "settings", "advice"),
    [
        ({}, ("sleep", "60"), {"timeout": 0.2}, "Raise its `timeout`"),
        ({"calc.py": "import left_pad\n"}, UNITTEST, {}, "needs left_pad"),
        ({"conftest.py": "import left_pad\n"}, PYTEST, {}, "needs left_pad"),
        ({"test_calc.py": suite(a="import left_pad")}, UNITTEST, {}, "needs left_pad"),
        ({"test_calc.py": "import left_pad\n"}, PYTEST, {"expect": "keep"}, "needs left_pad"),
        ({}, ("sh", "-c", "left_pad; exit 2"), {}, "needs left_pad"),
        ({}, (*PYTEST, "test_calc.py::test_typo"), {}, "found no test"),
        ({}, (*PYTEST, "--cov-typo"), {}, "found no test"),
    ],
)
async def test_a_baseline_that_cannot_work_is_refused(calc, files, run, settings, advice):
    for name, text in files.items():
        calc.write(name, text)
    with pytest.raises(Refused, match=advice):
        await calc.checker(*run, edit="calc.py", env=NO_PLUGINS, **settings).baseline()


@pytest.mark.parametrize("source", [None, "import jsn\n", "import os.nothing\n"])
async def test_an_import_that_the_edit_can_put_right_is_no_missing_dependency(calc, source):
    calc.write("calc.py", source) if source else (calc.root / "calc.py").unlink()
    assert (await calc.judge({"calc.py": FIXED})).outcome == "passed"


@pytest.mark.parametrize("where", ["check", "holdout"])
async def test_no_model_is_called_if_the_baseline_cannot_work(calc, where):
    calc.checker()
    calc.write("test_calc.py", "import left_pad\n")
    model = FakeModel("")
    async with mullwork.Engine(workspace=calc.root, commands={"test": UNITTEST}) as engine:
        arguments = {"edit": "calc.py", where: {"command": "test"}}
        result = await engine.run("retry", "Fix it.", model=model, **arguments)
    assert (result.status, model.requests) == ("failed", [])
    assert "No module named 'left_pad'" in result.detail


# What hides a regression


async def test_a_failure_that_the_baseline_never_reached_is_not_called_older(calc):
    calc.write(
        "test_calc.py", "from calc import mul\n" + suite(add=ADDS, mul="assert mul(2, 3) == 6")
    )
    given = {"args": ["-kmul"], "allow_args": ".*", "env": NO_PLUGINS}
    mul = "def mul(a, b):\n    return a * b\n"
    result = await calc.judge({"calc.py": BREAKS_ADD + mul}, *PYTEST, **given)
    assert result.outcome == "inconclusive" and "test_add" in result.summary
    assert ADDS in result.feedback
    result = await calc.judge({"calc.py": FIXED + mul}, *PYTEST, **given)
    assert (result.outcome, result.data["tests"]["fixed"]) == (
        "passed",
        ["test_calc.py::T::test_mul"],
    )


async def test_a_test_that_the_edit_makes_flaky_is_broken(calc, tmp_path):
    calc.sandbox = Sandbox(kind="none")
    unsteady = FIXED.replace("return a + b", f"{in_turn(tmp_path, 0, 1)}; return a + b")
    result = await calc.judge({"calc.py": unsteady})
    assert (result.outcome, result.data["tests"]["broken"]) == ("failed", [ADD])
    assert "flaky" not in result.data["tests"]


async def test_a_case_may_be_put_before_others_but_not_be_removed(calc):
    def with_ids(*pairs):
        ids = [f"{number}-{a}{b}" for number, (a, b) in enumerate(pairs)]
        mark = f"@pytest.mark.parametrize('pair', {pairs}, ids={ids})"
        return f"import pytest, calc\n{mark}\ndef test_add(pair): assert calc.add(*pair) == 3\n"

    calc.write("test_calc.py", with_ids((1, 2), (0, 3)))
    given = {"expect": "keep", "edit": "*.py", "env": NO_PLUGINS}
    more = await calc.judge({"test_calc.py": with_ids((2, 1), (1, 2), (0, 3))}, *PYTEST, **given)
    fewer = await calc.judge({"test_calc.py": with_ids((0, 3))}, *PYTEST, **given)
    assert (more.outcome, fewer.outcome) == ("passed", "failed")


def test_naming_a_rust_file_frees_its_tests_only_for_a_refactor():
    code = "#[cfg(test)]\nmod tests {\n    assert!(%s);\n}\n"
    old = File(path="lib.rs", text=code % "f()", editable=True)
    changes = changes_of({old.path: code % "true"}, [old])
    for refactoring, kept in ((False, "f()"), (True, "true")):
        assert (
            kept in split_edits(changes, [old.path], (), refactoring).protected[old.path].new_text
        )


@pytest.mark.parametrize("path", ["bench_calc.py", "benches/run.py", "calc_test.py", "clock.py"])
async def test_a_benchmark_is_measured_as_it_was(calc, path):
    calc.write(path, "print(100)")
    commands = calc.commands(sys.executable, *(["-u"] * (path != "clock.py")), path, repeats=2)
    measured = await commands.measure(
        "test", calc.task("**/*.py"), Candidate("", {path: "print(1)"})
    )
    assert measured.values == (100, 100)


async def test_a_mistyped_path_is_refused_even_if_a_test_file_may_change(calc):
    given = {"edit": "calc.py test_calc.py", "allow_args": ".*", "env": NO_PLUGINS}
    with pytest.raises(Refused, match="found no test"):
        await calc.checker(*PYTEST, args=["test_clac.py"], **given).baseline()


async def test_a_linter_can_tell_which_files_git_ignores(calc):
    calc.write(".gitignore", "_version.py\n")
    calc.write("pkg/_version.py", "generated")
    calc.write("pkg/own.py", "")
    subprocess.run(["git", "init", "-q"], cwd=calc.root, check=True)
    assert (
        "/pkg/_version.py"
        in (await calc.checker("sh", "-c", "cat .ignore; false").baseline()).output
    )


async def test_colour_codes_do_not_reach_the_model(calc):
    result = await calc.judge(
        {"calc.py": BREAKS_ADD}, *PYTEST, "--color=yes", "--tb=no", env=NO_PLUGINS
    )
    assert (
        "assert" in result.feedback
        and "[0m" not in result.feedback
        and "[39" not in result.feedback
    )


async def test_a_build_that_fails_is_summed_up_by_its_error(calc):
    result = await calc.check(
        FIXED, "sh", "-c", "echo 'error[E1]: no such name'; exit 9", edit="calc.py"
    )
    assert result.summary == "test exited with 9: error[E1]: no such name"
