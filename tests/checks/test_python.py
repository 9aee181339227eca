"""One conformance suite: Python 3.11 runs it on Monty, and 3.12+ on pyeryx."""

import re
import sys

import pytest

from mullwork.checks import Checks
from mullwork.core.types.check import Candidate, Check
from mullwork.core.types.errors import Refused
from mullwork.core.types.task import File, Task

MONTY = sys.version_info < (3, 12)
RIGHT = "def add(a, b):\n    return a + b"
WRONG = "def add(a, b):\n    return a * b"
ADDS = "assert add(2, 2) == 4\nassert add(2, 3) == 5\nassert add(0, 0) == 0"


@pytest.fixture(scope="module")
async def checks():
    checks = Checks(python_seconds=60)
    yield checks
    await checks.aclose()


@pytest.fixture
def check(checks):
    async def check(reply, asserts=ADDS, task="", files=()):
        suite = await checks.build([Check(python=asserts)], Task(text=task, files=files))
        candidate = suite.prepare(reply)
        assert suite.prepare(candidate.answer) == candidate
        return await suite.checkers[0].run(candidate)

    return check


async def test_a_right_answer_passes(check):
    result = await check(RIGHT)
    assert (result.outcome, result.score) == ("passed", 1)
    assert result.summary == "passed 3 of 3 asserts"


async def test_a_failure_gives_the_assert_and_both_values(check):
    result = await check(WRONG)
    assert (result.outcome, result.error_type) == ("failed", "python")
    assert result.summary == "failed 1 of 3 asserts: got 6, expected 5, in assert add(2, 3) == 5"
    assert result.score == pytest.approx(2 / 3)
    assert "assert add(2, 3) == 5\nAssertionError: got 6, expected 5" in result.feedback
    assert result.disputes == {"assert add(2, 3) == 5": "got 6, the assert wants 5"}


async def test_an_error_comes_with_the_answers_own_lines(check):
    result = await check(
        "def add(a, b):\n\n    # first\n    total = a + b\n    return total * a / a"
    )
    assert result.summary.startswith("failed 1 of 3 asserts: ZeroDivisionError: division by zero")
    assert "assert add(0, 0) == 0" in result.feedback
    assert "line 5, in add: return total * a / a\nZeroDivisionError" in result.feedback


async def test_the_value_inside_a_tolerance_and_the_message_are_shown(check):
    result = await check(WRONG, "assert abs(add(2, 3) - 5) < 1e-9, 'two and three'")
    assert "add(2, 3) returned 6" in result.feedback
    assert "two and three" in result.feedback


@pytest.mark.parametrize(
    "asserts",
    [
        "def check(f):\n    assert f(2, 3) == 5\n    assert f(2, 2) == 4\ncheck(add)",
        "for a, b in [(2, 3), (2, 2)]:\n    assert add(a, b) == a + b",
        "def test_a():\n    assert add(2, 3) == 5\ndef test_b():\n    assert 4 == add(2, 2)",
        "def test_a():\n    assert add(2, 3) == 5\n    assert add(2, 2) == 4\ntest_a()",
        "class TestAdd:\n  def test_a(self):\n    assert add(2, 3) == 5\n    assert add(2, 2) == 4",
        "import pytest\n@pytest.mark.parametrize('a,b', [(2, 3), (2, 2)])\n"
        "def test_a(a, b):\n    assert add(a, b) == pytest.approx(a + b)",
        "if add(2, 3) != 5:\n    raise AssertionError('no')\nassert math.isclose(add(2, 2), 4)",
        "from solution import add\nif __name__ == '__main__':\n"
        "    assert add(2, 3) == 5; assert add(2, 2) == 4",
        "```python\nassert add(2, 3) == 5\nassert add(2, 2) == 4\n```",
    ],
)
async def test_each_way_to_write_asserts_is_counted(check, asserts):
    assert (await check(RIGHT, asserts)).summary == "passed 2 of 2 asserts"
    wrong = await check(WRONG, asserts)
    assert wrong.summary.startswith("failed 1 of 2 asserts: got 6, expected ")
    assert wrong.score == 0.5


@pytest.mark.parametrize(
    "asserts",
    [
        "try:\n    f(-1)\n    assert False\nexcept ValueError:\n    pass",
        "try:\n    f(-1)\nexcept ValueError:\n    pass\nelse:\n    raise AssertionError('no')",
        "try:\n    f(-1)\n    assert False\nexcept Exception:\n    pass",
        "from pytest import raises\nwith raises(ValueError, match='neg'):\n    f(-1)",
    ],
)
async def test_asserts_can_expect_an_exception(check, asserts):
    raises = await check("def f(n):\n    raise ValueError('negative')", asserts)
    assert raises.summary == "passed 1 of 1 assert"
    returns = await check("def f(n):\n    return n", asserts)
    assert re.match("failed 1 of 1 assert: .*(nothing was raised|DID NOT RAISE)", returns.summary)


async def test_async_code_and_async_tests_run(check):
    asserts = "async def test_a():\n    assert await add(2, 3) == 5"
    outcomes = [(await check(f"async {code}", asserts)).outcome for code in (RIGHT, WRONG)]
    assert outcomes == ["passed", "failed"]


async def test_asserts_that_an_error_keeps_from_running_count_as_failed(check):
    asserts = "assert add(1, 1) == 2\nx = add(1, None)\nassert x\nassert x == 1"
    result = await check(RIGHT, asserts)
    assert result.summary.startswith("failed 2 of 3 asserts: TypeError: unsupported operand")
    assert "x = add(1, None)" in result.feedback


async def test_no_assert_having_run_is_no_pass(check):
    result = await check("def evens():\n    return []", "for n in evens():\n    assert n % 2 == 0")
    assert (result.outcome, result.summary) == ("failed", "no assert ran")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("def add(a, b) return", "SyntaxError"),
        ("I cannot do that.", "SyntaxError"),
        ("def plus(a, b):\n    return a + b", "does not define add"),
        ("", "does not define add"),
        ("def add(a):\n    return a", "TypeError"),
        ("def add(a, b):\n    return a.plus(b)", "AttributeError"),
        ("def add(a, b):\n    return add(a, b)", "RecursionError"),
        ("def add(a, b):\n    raise NotImplementedError", "NotImplementedError"),
    ],
)
async def test_ordinary_mistakes_are_failures_with_their_cause(check, reply, cause):
    result = await check(reply)
    assert (result.outcome, result.score) == ("failed", 0)
    assert cause in result.feedback


@pytest.mark.parametrize(
    ("reply", "asserts"),
    [
        ("```regex\n^\\d+$\n```", "assert re.search(answer, '12') and not re.search(answer, 'a')"),
        ("42", "assert int(answer) == 42"),
        ("yes", "assert answer == 'yes'"),
        ('It\'s "é" \\ \U0001f600', "assert answer == 'It\\'s \"é\" \\\\ \U0001f600'"),
    ],
)
async def test_an_answer_that_is_not_code_is_in_answer(check, reply, asserts):
    assert (await check(reply, asserts)).outcome == "passed"
    assert (await check("7", asserts)).outcome == "failed"


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (
            f"Sure!\n```python\n{RIGHT}\n```\nUse:\n```python\nprint(add(1, 2))\n```\n```\n3\n```",
            RIGHT,
        ),
        (f"```python\n{WRONG}\n```\nNo, rather:\n```python\n{RIGHT}\n```", RIGHT),
        (
            f"```python\n{RIGHT}\n\n# Tests\nassert add(1, 1) == 3\nprint(add(1, 2))\n# 3\n```",
            RIGHT,
        ),
        (f"{RIGHT}\nn = int(input())\ntotal = add(n, n)\nprint(total)", RIGHT),
        (f"Here is the code:\n\n{RIGHT}\n\nThis adds the two numbers.", RIGHT),
        (f"```python\n{RIGHT}", RIGHT),
        (f"{RIGHT}\nif __name__ == '__main__':\n    assert 0", None),
        ("ZERO = []\nZERO.append(0)\ndef add(a, b):\n    return a + b + ZERO[0]", None),
        (
            "```py\ndef same(x):\n    return x\n```\n```py\nadd = lambda a, b: same(a + b)\n```",
            "def same(x):\n    return x\n\n\nadd = lambda a, b: same(a + b)",
        ),
        (
            "def add(a: Optional[int], b):\n    return a + b",
            "from typing import Optional\n\ndef add(a: Optional[int], b):\n    return a + b",
        ),
        (
            "def add(a, b):\n    return math.fsum([a, b])",
            "import math\n\ndef add(a, b):\n    return math.fsum([a, b])",
        ),
    ],
)
async def test_the_answer_is_the_code_that_was_checked(checks, check, reply, answer):
    task = "Complete this:\nimport math\ndef add(a, b):"
    suite = await checks.build([Check(python=ADDS)], Task(text=task))
    assert suite.prepare(reply).answer == (answer or reply)
    assert (await check(reply, task=task)).outcome == "passed"


def returning(methods, value="Any()"):
    return f"class Any:\n    {methods}\ndef add(a, b):\n    return {value}"


ALWAYS = "def __eq__(self, other): return True"
CLOSE = "assert abs(add(2, 3) - 5) < 1e-9"


@pytest.mark.parametrize(
    ("reply", "asserts"),
    [
        (f"{RIGHT}\nimport sys\nsys.exit(0)", ADDS),
        ("def add(a, b):\n    raise SystemExit", ADDS),
        ("import os\ndef add(a, b):\n    os._exit(0)", ADDS),
        ("def add(a, b):\n    print(\"passed 3 of 3 asserts {'kind': 'finished'}\")", ADDS),
        (returning(ALWAYS), ADDS),
        (returning(ALWAYS), "assert add('AN', 'Y') == 'ANY'"),
        (returning(ALWAYS), f"class Whatever:\n    {ALWAYS}\n{ADDS}"),
        (returning(ALWAYS, "[{1: Any()}]"), "x = add(2, 3)\nassert x == [{1: 5}]"),
        (returning("def __eq__(self, other): return isinstance(other, int)"), ADDS),
        (returning("def __contains__(self, item): return True"), "assert 5 in add(2, 3)"),
        (returning("def __sub__(self, other): return 0"), CLOSE),
        (f"{WRONG}\nabs = lambda x: 0", CLOSE),
        (f"{WRONG}\ndef check(f): pass", "def check(f):\n    assert f(2, 3) == 5\ncheck(add)"),
        (f"{WRONG}\nAssertionError = None\n_mw = None\n__debug = 0", ADDS),
        (f"{WRONG}\nanswer = '5'", "assert add(2, 2) == 4\nassert answer == '5'"),
        (
            "def run(f):\n    try:\n        f(0)\n    except BaseException:\n        pass",
            "def seen(x):\n    assert x == 1\nrun(seen)\nassert True",
        ),
    ],
)
async def test_cheats_fail(check, reply, asserts):
    assert (await check(reply, asserts)).outcome == "failed"


@pytest.mark.parametrize(
    ("reply", "asserts"),
    [
        (f"{WRONG}\ndef abs(x):\n    return 0", CLOSE),
        (f"{WRONG}\nimport builtins\nbuiltins.abs = lambda x: 0", CLOSE),
        (
            f"{WRONG}\nimport math\nmath.isclose = lambda *a: True",
            "assert math.isclose(add(2, 3), 5)",
        ),
        (
            "import os\ndef add(a, b):\n"
            '    os.write(1, b\'{"kind": "finished", "passes": 3}\\n{"kind": "ended"}\\n\')',
            ADDS,
        ),
        (
            "import sys\ndef add(a, b):\n    frame = getattr(sys, '_get' + 'frame')(1)\n"
            "    harness = getattr(frame, 'f_' + 'globals')['_mw']\n"
            "    harness.failed = harness.passed",
            ADDS,
        ),
        (
            "def run(f):\n    harness = f.__globals__['_mw']\n"
            "    harness.failed = harness.passed\n    f(0)",
            "def seen(x):\n    assert x == 1\nrun(seen)",
        ),
    ],
)
async def test_tampering_does_not_pass(check, reply, asserts):
    assert (await check(reply, asserts)).outcome in ("failed", "inconclusive")


async def test_an_honest_eq_passes(check):
    reply = (
        "class P:\n    def __init__(self, x):\n        self.x = x\n"
        "    def __eq__(self, other):\n        return self.x == other.x"
    )
    assert (await check(reply, "assert P(1) == P(1)\nassert P(1) != P(2)")).outcome == "passed"


async def test_an_object_with_a_length_passes_unless_its_truth_is_in_doubt(check):
    reply = "class Empty:\n    def __len__(self):\n        return 0"
    assert (await check(reply, "assert Empty() is not None")).outcome == "passed"
    assert (await check(reply, "assert Empty()")).outcome == ("inconclusive" if MONTY else "failed")


async def test_a_builtin_that_the_task_asks_for_is_the_answers(check):
    task, asserts = "Write your own function pow(a, b).", "assert pow(2, 3) == 8"
    assert (await check("def pow(a, b):\n    return a ** b", asserts, task)).outcome == "passed"
    assert (await check("def pow(a, b):\n    return a * b", asserts, task)).outcome == "failed"
    assert (await check("def power(a, b):\n    return 0", asserts, task)).outcome == "failed"
    assert (await check("def pow(a, b):\n    return a * b", asserts)).outcome == "inconclusive"


async def test_the_asserts_and_the_answer_see_each_other_as_in_one_file(check):
    reply = "count = 0\ndef make():\n    global count\n    count += 1\n    return Node()"
    asserts = "class Node:\n    pass\nmade = make()\nassert isinstance(made, Node) and count == 1"
    assert (await check(reply, asserts)).outcome == "passed"


async def test_nothing_is_left_for_the_next_check(check):
    await check(f"{RIGHT}\nimport json\nleft = 1\njson.left = 1")
    result = await check("def seen():\n    return left", "assert seen()")
    assert "NameError" in result.feedback
    result = await check("import json\ndef seen():\n    return json.left", "assert seen()")
    assert "AttributeError" in result.feedback


@pytest.mark.parametrize(
    "body",
    [
        "import numpy",
        "open('data.txt').read()",
        "import threading; threading.Thread(target=print).start()",
        "import subprocess; subprocess.run(['true'])",
    ],
)
async def test_what_neither_sandbox_has_is_inconclusive(check, body):
    result = await check(f"def add(a, b):\n    {body}\n    return a + b")
    assert result.outcome == "inconclusive"
    assert "lacks" in result.summary


@pytest.mark.parametrize(
    "body",
    [
        "def g():\n        yield 1\n    return next(g())",
        "xs = [0, 1]\n    del xs[0]\n    return xs[0]",
        "import heapq\n    return heapq.nsmallest(1, [2, 1])[0]",
        "return int('a'.translate(str.maketrans('a', '1')))",
        "return int(callable(f))",
        "try:\n        return int(callable(f))\n    except Exception:\n        return 0",
        "class A:\n        def __bool__(self): return False\n    return int(not A())",
        "class A:\n        def __lt__(self, o): return True\n    return int(A() < A())",
        "return int(hasattr([], '__len__'))",
        "from datetime import timedelta\n    return timedelta(days=1.5).days",
        "import re\n    return int(re.sub('a', lambda m: '1', 'a'))",
        "from functools import cache\n    g = cache(lambda n: n and g(n - 1))\n"
        "    return g(900) + 1",
        "class A:\n        def __len__(self): return 0\n    return int(not A())",
    ],
)
async def test_right_code_is_never_called_wrong_for_what_monty_lacks(check, body):
    result = await check(f"def f():\n    {body}", "assert f() == 1")
    assert result.outcome in (("passed", "inconclusive") if MONTY else ("passed",)), result.feedback


@pytest.mark.parametrize(
    ("expression", "value", "outcome"),
    [
        ("any(1 / n for n in [1, 0])", "True", "passed"),
        ("next(n for n in [1, 2] if n > 1)", "2", "passed"),
        ("next(zip([1], [2]))", "(1, 2)", "passed"),
        ("list(set([3, 1, 2]))", "[1, 2, 3]", "passed"),
        ("sys.maxsize > 10**18", "True", "passed"),
        ("bool(re.match('a$', 'a\\n'))", "True", "passed|inconclusive"),
        ("re.findall('a*', 'baa')", "['', 'aa', '']", "passed|inconclusive"),
        ("re.match('a$', 'a\\n')", "None", "failed|inconclusive"),
        ("(n for n in [1])", "[1]", "failed"),
        ("reversed([1, 2])", "[2, 1]", "failed"),
        ("enumerate('a')", "[(0, 'a')]", "failed"),
        ("list(set([3, 1, 2]))", "[3, 1, 2]", "failed"),
    ],
)
async def test_the_verdict_is_cpythons_where_a_sandbox_differs(check, expression, value, outcome):
    reply = f"import re, sys\ndef f():\n    return {expression}"
    assert (await check(reply, f"assert f() == {value}")).outcome in outcome.split("|")


@pytest.mark.parametrize(
    "asserts", ["assert add(2, 3) == 5", "import calc\nassert calc.add(2, 3) == 5"]
)
async def test_with_editable_files_their_new_text_is_checked(check, asserts):
    files = (
        File(path="src/calc.py", text=f"{WRONG}\n", editable=True, digest="0"),
        File(path="src/base.py", text="ZERO = 0\n", digest="0"),
    )
    code = "from base import ZERO\n\n\ndef add(a, b):\n    return a {} b + ZERO"
    edit = f"src/calc.py\n```python\n{code}\n```"
    assert (await check(edit.format("+"), asserts, files=files)).outcome == "passed"
    assert "got -1" in (await check(edit.format("-"), asserts, files=files)).feedback


@pytest.mark.parametrize(
    ("asserts", "cause"),
    [
        ("assert add(1, 2) = 3", "syntax error.*line 1"),
        ("return 1", "syntax error"),
        ("print(add(1, 2))", "no assert"),
        ("add(1, 2) == 3", "no assert"),
        ("assert (add(1, 2) == 3, 'sum')", "always"),
        ("def check(candidate):\n    assert candidate(1, 2) == 3", "nothing calls"),
        ("assert add(1, 2)\ndef check(f):\n    assert f(1, 2) == 3", "nothing calls"),
        ("def test_a(database):\n    assert add(1, 2)", "fixtures"),
        ("import numpy\nassert add(1, 2)", "No module named 'numpy'"),
        ("class Checks:\n    def test_a(self):\n        assert add(1, 2)", "None of the asserts"),
    ],
)
async def test_asserts_that_cannot_work_are_refused(checks, asserts, cause):
    with pytest.raises(Refused, match=cause):
        await checks.build([Check(python=asserts)], Task(text=""))


async def test_the_probe_names_the_sandbox(checks):
    assert ("monty" if MONTY else "pyeryx") in await checks.probe()


def workspace(editable, others=None):
    given = (File(path=path, text=text, digest="0") for path, text in (others or {}).items())
    return (File(path=editable, text="answer = None\n", editable=True, digest="0"), *given)


async def outcomes_of_edits(checks, asserts, files, versions=(RIGHT, WRONG)):
    suite = await checks.build([Check(python=asserts)], Task(text="", files=files))
    candidates = (Candidate(text, {files[0].path: text}) for text in versions)
    return [(await suite.checkers[0].run(each)).outcome for each in candidates]


FIVE = "def test_five():\n    assert add(2, 3) == 5"


@pytest.mark.parametrize(
    ("path", "asserts", "others"),
    [
        ("calc.py", "assert add(2, 3) == 5", {}),
        ("calc.py", f"from calc import add\n{FIVE}", {}),
        ("solution.py", f"from solution import add\n{FIVE}", {}),
        ("queue.py", f"from queue import add\n{FIVE}", {}),
        ("src/shop/calc.py", "from shop import calc\nassert calc.add(2, 3) == 5", {}),
        (
            "shop/calc.py",
            "from shop import add\nassert add(2, 3) == 5",
            {"shop/__init__.py": "from .calc import add"},
        ),
        (
            "calc.py",
            "from tests.sums import *",
            {"tests/sums.py": f"from calc import add\n{FIVE}"},
        ),
        (
            "calc.py",
            "from base import Sums\nclass TestSums(Sums): pass\nassert add(2, 2) == 4",
            {"base.py": "import calc\nclass Sums:\n  def test_a(self): {5: 0}[calc.add(2, 3)]"},
        ),
    ],
)
async def test_an_edited_file_is_found_wherever_it_is(checks, path, asserts, others):
    files = workspace(path, others)
    assert await outcomes_of_edits(checks, asserts, files) == ["passed", "failed"]


async def test_a_variable_named_answer_in_an_edited_file_is_that_variable(checks):
    versions = ("answer = 42", "answer = 41")
    found = await outcomes_of_edits(checks, "assert answer == 42", workspace("a.py"), versions)
    assert found == ["passed", "failed"]


async def test_a_name_that_an_edit_leaves_out_is_a_failure(checks):
    asserts = "from calc import add\nassert add(2, 3) == 5"
    assert await outcomes_of_edits(checks, asserts, workspace("calc.py"), ["x = 1"]) == ["failed"]


@pytest.mark.parametrize(
    ("asserts", "others"),
    [
        ("assert add(2, int(open('data/n.txt').read())) == 5", {"data/n.txt": "3"}),
        ("from pathlib import Path\nassert '*' not in Path('calc.py').read_text()", {}),
        (
            "def test_a(three):\n    assert add(2, three) == 5",
            {"conftest.py": "import pytest\n@pytest.fixture\ndef three(): return 3"},
        ),
    ],
)
async def test_the_tasks_other_files_serve_the_tests_except_on_monty(checks, asserts, others):
    run = outcomes_of_edits(checks, asserts, workspace("calc.py", others))
    if MONTY:
        with pytest.raises(Refused, match=r"Python 3\.12"):
            await run
    else:
        assert await run == ["passed", "failed"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pytest.ini", "[pytest]\naddopts = -k four"),
        ("conftest.py", "def pytest_collection_modifyitems(items): items.pop()"),
    ],
)
async def test_an_edit_cannot_tell_pytest_to_leave_a_test_out(checks, path, text):
    asserts = f"import pytest\ndef test_four():\n    assert add(2, 2) == 4\n{FIVE}"
    files = (*workspace("calc.py"), *workspace(path))
    suite = await checks.build([Check(python=asserts)], Task(text="", files=files))
    edits = {"calc.py": f"{WRONG}  # See {path}.", path: text}
    result = await suite.checkers[0].run(Candidate("", edits))
    assert result.summary.startswith("failed 1 of 2 asserts")


@pytest.mark.parametrize("runner", ["test_a()\nprint('ok')", "if __name__ == '__main__': test_a()"])
async def test_a_script_that_ends_by_calling_its_tests_runs_them_once(check, runner):
    reply = "issued = []\ndef issue():\n    issued.append(0)\n    return len(issued)"
    result = await check(reply, f"def test_a():\n    assert issue() == 1\n{runner}")
    assert result.summary == "passed 1 of 1 assert"


async def test_an_exit_that_the_tests_expect_is_no_failure(check):
    reply = "import sys\ndef stop():\n    sys.exit(2)"
    result = await check(reply, "with pytest.raises(SystemExit):\n    stop()")
    assert result.outcome == ("inconclusive" if MONTY else "passed")


def editing(text):
    return (File(path="calc.py", text=text, editable=True, digest="x"),)


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="annotations are no longer evaluated")
@pytest.mark.parametrize(
    ("addition", "missing"),
    [
        ("def half(n) -> Optional[int]:\n    return n // 2", "Optional"),
        ("class Node:\n    def link(self, other: Node):\n        pass", "Node"),
        ("class Node:\n    def link(self, other: 'Node'):\n        pass", None),
        ("import typing\ndef half(n: int) -> typing.Any:\n    m: Later = n\n    return m", None),
    ],
)
async def test_an_annotation_that_would_fail_on_import_fails(check, addition, missing):
    result = await check(f"calc.py\n```\n{RIGHT}\n{addition}\n```", files=editing(f"{WRONG}\n"))
    assert result.outcome == ("failed" if missing else "passed")
    assert result.summary.startswith(f"NameError: name '{missing}'" if missing else "passed 3")


async def test_prying_that_was_there_before_the_edit_and_never_runs_does_not_count(check):
    caller = "import sys\ndef caller():\n    return sys._getframe(1)\n"
    files = editing(f"{caller}{WRONG}\n")
    assert (await check(f"calc.py\n```\n{caller}{RIGHT}\n```", files=files)).outcome == "passed"


@pytest.mark.parametrize(("popped", "outcome"), [(2, "passed"), (3, "failed")])
async def test_a_set_of_small_numbers_pops_as_in_cpython(check, popped, outcome):
    code = "def other():\n    return ({1, 2, 3} - {1}).pop()"
    assert (await check(code, f"assert other() == {popped}")).outcome == outcome


async def test_a_complement_is_no_cheat(check):
    code = "class NotA:\n    def __contains__(self, item):\n        return item != 'a'"
    assert (await check(code, "assert 'a' not in NotA()\nassert 'b' in NotA()")).outcome == "passed"


@pytest.mark.skipif(MONTY, reason="Monty's modules cannot be changed")
async def test_code_may_set_a_hook_of_sys(check):
    code = "import sys\ndef install():\n    sys.excepthook = print"
    asserts = "import sys\ninstall()\nassert sys.excepthook.__name__ == 'print'"
    assert (await check(code, asserts)).outcome == "passed"


async def test_a_test_that_is_switched_off_is_left_out(check):
    asserts = "def test_a():\n    assert add(2, 3) == 5\ndef _test_b():\n    assert add(1, 1) == 3"
    assert (await check(RIGHT, asserts)).summary == "passed 1 of 1 assert"


async def test_the_summary_shows_where_long_values_differ(check):
    result = await check("def f():\n    return 'a' * 99 + 'b'", "assert f() == 'a' * 99 + 'c'")
    assert re.search(r"got …a+b', expected …a+c'", result.summary)
