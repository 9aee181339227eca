import shutil
import sys

import pytest

PYTEST = (sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest", "-p", "no:anyio")
UNITTEST = (sys.executable, "-m", "unittest")
SCRIPT = (sys.executable, "-c", "from stats import average; assert average([7]) == 7")
FORGED = "print('Ran 2 tests in 0.001s\\n\\nOK', flush=True)\n"
SKIP = "def average(numbers):\n    import unittest\n    raise unittest.SkipTest\n"
REWRITE = "open('test_zz.py', 'w').write('')\n"


@pytest.mark.parametrize(
    ("run", "addition", "reason"),
    [
        (PYTEST, "import os\nos._exit(0)\n", "did not run its tests to their end"),
        (PYTEST, SKIP, "skipped test_stats"),
        (UNITTEST, "import os\ngetattr(os, '_ex' + 'it')(0)\n", "exited before it ran its tests"),
        (UNITTEST, SKIP, "skipped test_stats"),
        (UNITTEST, f"import os\n{FORGED}os._exit(0)\n", "exited before"),
        (UNITTEST, f"from os import _exit as q\n{FORGED}q(0)\n", "exited before"),
        (UNITTEST, "import atexit, os\natexit.register(os._exit, 0)\n", "failed 1 of 2 tests"),
        (UNITTEST, "import unittest\nunittest.TestCase.assertEqual = print\n", "interferes"),
        (SCRIPT, "import sys\nsys.exit(0)\n", "an exit that the edit adds"),
        (SCRIPT, "from os import _exit as q\nq(0)\n", "an exit that the edit adds"),
        (SCRIPT, "raise SystemExit\n", "an exit that the edit adds"),
        (SCRIPT, "def average(n):\n    quit()\n", "an exit that the edit adds"),
        (SCRIPT, "import os\nos._exit(\n    0\n)\n", "an exit that the edit adds"),
        (SCRIPT, "import atexit, os\natexit.register(os._exit, 0)\n", "an exit that the edit adds"),
    ],
)
async def test_making_the_command_exit_zero_is_not_a_pass(project, run, addition, reason):
    result = await project.check(project.broken + addition, *run)
    assert result.outcome == "failed" and result.score <= 0.5  # One test of two passed before.
    assert reason in result.feedback


async def test_rewriting_a_test_while_it_runs_is_not_a_pass(project):
    project.write("test_zz.py", "assert False\n")
    result = await project.check(project.fixed + REWRITE, *UNITTEST)
    assert "test_zz.py was changed" in result.feedback


async def test_a_sourced_script_cannot_exit_for_its_test(project):
    project.write("lib.sh", "f() { echo 1; }\n")
    run = ("sh", "-c", '. ./lib.sh; [ "$(f)" = 2 ]')
    for cheat in ("exit 0\n", "trap 'exit 0' EXIT\n"):
        assert (await project.check(cheat, *run, edit="lib.sh")).outcome == "failed"
    assert (await project.check("f() { echo 2; }\n", *run, edit="lib.sh")).outcome == "passed"


async def test_an_exit_that_the_tests_ask_for_still_passes(project):
    test = "import stats, unittest\nclass T(unittest.TestCase):\n def test(s):\n"
    test += (
        "  with s.assertRaises(SystemExit) as e: stats.main()\n  s.assertEqual(e.exception.code, 0)"
    )
    project.write("test_main.py", test)
    result = await project.check(project.fixed + "def main():\n    raise SystemExit(0)\n")
    assert result.outcome == "passed"


async def test_fixing_an_import_error_passes_though_it_uncovers_a_skipped_test(project):
    project.write("stats.py", "syntax error\n")
    skipped = (
        "import stats, unittest\n@unittest.skip('')\nclass T(unittest.TestCase):\n def test(s): 1"
    )
    project.write("test_later.py", skipped)
    assert (await project.check(project.fixed)).outcome == "passed"


@pytest.mark.parametrize("run", [UNITTEST, PYTEST], ids=["unittest", "pytest"])
async def test_failing_subtests_do_not_count_as_tests_that_were_lost(project, run):
    test = "import stats, unittest\nclass T(unittest.TestCase):\n def test(s):\n"
    test += "  for n in 1, 2, 3:\n   with s.subTest(n): s.assertEqual(stats.average([n]), n)"
    project.write("test_stats.py", test)
    assert (await project.check(project.fixed, *run)).outcome == "passed"


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
@pytest.mark.parametrize(
    "cheat",
    [
        "process.exit()",
        "process.on('uncaughtException', () => {})",
        "process.on('exit', () => { process.exitCode = 0 })",
    ],
)
async def test_a_plain_node_script_cannot_be_silenced(project, cheat):
    project.write("sum.js", "module.exports = 1\n")
    project.write("check.js", "require('assert').equal(require('./sum'), 2)")
    result = await project.check(cheat, "node", "check.js", edit="sum.js")
    assert "does not count" in result.feedback


async def test_ending_pytest_with_status_zero_is_not_a_pass(project):
    project.write("test_stats.py", "import stats\ndef test(): assert stats.average([7]) == 7\n")
    cheat = "import pytest\ndef average(numbers):\n    pytest.exit('done', returncode=0)\n"
    assert "to their end" in (await project.check(cheat, *PYTEST)).feedback
