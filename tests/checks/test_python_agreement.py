"""The check's verdict is that of real pytest, which these tests run on the same code."""

import os
import re
import subprocess
import sys
import textwrap
from typing import NamedTuple

import pytest

from mullwork.checks import Checks
from mullwork.core.types.check import Check
from mullwork.core.types.errors import Refused
from mullwork.core.types.task import Task

MONTY = sys.version_info < (3, 12)


class Case(NamedTuple):
    tests: str
    right: str = "def half(n):\n    return n / 2"
    wrong: str = "def half(n):\n    return n // 2"
    on_monty: bool = True


EVEN = "def test_even():\n    assert half(4) == 2\n"


def after_a_pass(tests, **rest):
    """If `tests` were left out, wrong code would pass."""
    return Case(EVEN + textwrap.dedent(tests), **rest)


CASES = {
    "a subclass of a case": after_a_pass(
        """
        import unittest
        class Shared(unittest.TestCase):
            def setUp(self): self.n = 3
        class Odd(Shared):
            def test_odd(self): self.assertEqual(half(self.n), 1.5)
        """,
        on_monty=False,
    ),
    "a mixin": after_a_pass(
        """
        from unittest import TestCase as Case
        class Halves:
            def test_it(self): self.assertEqual(half(self.n) * 2, self.n)
        class Three(Halves, Case):
            n = 3
        """,
        on_monty=False,
    ),
    "an inherited test": after_a_pass(
        """
        class Halves:
            def test_it(self): assert half(self.n) * 2 == self.n
        class TestThree(Halves):
            n = 3
        """
    ),
    "a nested class": after_a_pass(
        """
        class TestHalf:
            class TestOdd:
                def test_three(self): assert half(3) == 1.5
        """,
        on_monty=False,
    ),
    "under if and try": after_a_pass(
        """
        if 1 + 1 == 2:
            try:
                def test_odd(): assert half(3) == 1.5
            finally:
                pass
        else:
            def test_never(): assert half(3) == 0
        """
    ),
    "made by a function": after_a_pass(
        """
        def make(n):
            def run(): assert half(n) * 2 == n
            return run
        test_odd = make(3)
        """
    ),
    "put in globals": after_a_pass(
        """
        for n in (2, 3):
            def run(n=n): assert half(n) * 2 == n
            globals()[f"test_{n}"] = run
        """,
        on_monty=False,
    ),
    "set on a class": after_a_pass(
        """
        class TestMany: pass
        for n in (2, 3):
            def run(self, n=n): assert half(n) * 2 == n
            setattr(TestMany, f"test_{n}", run)
        """,
        on_monty=False,
    ),
    "a static method": after_a_pass(
        """
        class TestHalf:
            @staticmethod
            def test_odd(): assert half(3) == 1.5
        """,
        on_monty=False,
    ),
    "a decorated test": after_a_pass(
        """
        def twice(test):
            def run(): test(); test()
            return run
        @twice
        def test_odd(): assert half(3) == 1.5
        """
    ),
    "the later of two with one name": Case(
        "def test_a(): assert half(3) == 0\ndef test_a(): assert half(3) == 1.5"
    ),
    "set-up of a method": after_a_pass(
        """
        class TestHalf:
            def setup_method(self): self.n = 3
            def test_odd(self): assert half(self.n) == 1.5
        """
    ),
    "set-up of a class and a module": after_a_pass(
        """
        import unittest
        NUMBERS = []
        def setUpModule(): NUMBERS.append(3)
        class Odd(unittest.TestCase):
            @classmethod
            def setUpClass(cls): cls.got = half(NUMBERS[0])
            def runTest(self): self.assertEqual(self.got, 1.5)
        """,
        on_monty=False,
    ),
    "an assert in the tear-down": after_a_pass(
        """
        class TestHalf:
            def test_odd(self): self.got = half(3)
            def teardown_method(self): assert self.got == 1.5
        """
    ),
    "fixtures": after_a_pass(
        """
        import pytest
        @pytest.fixture(params=[2, 3])
        def n(request):
            yield request.param
        def test_it(n, tmp_path, capsys, monkeypatch):
            monkeypatch.setenv("N", str(n))
            (tmp_path / "n").write_text(str(n))
            print(half(int((tmp_path / "n").read_text())) * 2 == n)
            assert capsys.readouterr().out == "True\\n"
        """,
        on_monty=False,
    ),
    "sub-tests": after_a_pass(
        """
        import unittest
        class Half(unittest.TestCase):
            def test_each(self):
                for n in (3, 2):
                    with self.subTest(n=n):
                        [self.assertEqual(half(n) * 2, n)]
        if __name__ == "__main__":
            unittest.main()
        """,
        on_monty=False,
    ),
    "skips and expected failures": after_a_pass(
        """
        import pytest
        @pytest.mark.skip
        def test_skipped(): assert half(1) == 9
        @pytest.mark.xfail
        def test_known(): assert half(1) == 9
        @pytest.mark.xfail(strict=True)
        def test_rounds(): assert half(3) == 1
        """,
        on_monty=False,
    ),
    "an assert that is meant to fail": Case(
        "import pytest\ndef is_whole(x): assert x == int(x)\n"
        "def test_a():\n    with pytest.raises(AssertionError):\n        is_whole(half(3))"
    ),
    "a test with no assert": after_a_pass("def test_odd(): {1.5: 0}[half(3)]"),
    "a test called by hand": after_a_pass("def test_odd(): assert half(3) == 1.5\ntest_even()"),
    "a test called by a loop that hides failures": after_a_pass(
        """
        def test_odd(): assert half(3) == 1.5
        for run in (test_even, test_odd):
            try: run()
            except AssertionError: print("FAIL")
        """
    ),
    "a test called with another argument": Case(
        "def test_it(n=3): assert half(n) * 2 == n\ntest_it(2)"
    ),
    "cases that come from the code": Case(
        "import pytest\n@pytest.mark.parametrize('n', PRIMES)\ndef test_it(n): assert n % 2",
        right="PRIMES = [3, 5]",
        wrong="PRIMES = [3, 4]",
    ),
    "a wildcard of the tests' own": Case(
        "class Whatever:\n    def __eq__(self, other): return True\n"
        "def test_a(): assert [half(1), half(3)] == [Whatever(), 1.5]"
    ),
    "mock's wildcard": Case(
        "from unittest.mock import ANY\ndef test_a(): assert [half(1), half(3)] == [ANY, 1.5]",
        on_monty=False,
    ),
    "the code's own tests": Case(
        "def test_a(): assert half(3) == 1.5",
        right="def half(n):\n    return n / 2\ndef test_mine():\n    pass",
        wrong="def half(n):\n    return n // 2\ndef test_a():\n    pass",
    ),
    "a function under test named like one": Case(
        "assert test_bit(2, 1) == 1",
        right="def test_bit(n, i):\n    return n >> i & 1",
        wrong="def test_bit(n, i):\n    return n & i",
    ),
    "the message of an error": Case(
        "import pytest\ndef test_a():\n    with pytest.raises(ValueError) as info:\n"
        "        half(None)\n    assert info.match('no number') and info.type is ValueError",
        right="def half(n):\n    raise ValueError('no number')",
        wrong="def half(n):\n    raise ValueError('oops')",
    ),
    "a function named answer": Case(
        "def test_a(): assert list(map(answer, ['2'])) == [2]",
        right="def answer(text):\n    return int(text)",
        wrong="def answer(text):\n    return text",
    ),
    "an operator that mutates": Case(
        "def test_a():\n    tank = Tank(5)\n    tank - 2\n    assert tank.left == 3",
        right="class Tank:\n    def __init__(self, n): self.left = n\n"
        "    def __sub__(self, n): self.left -= n",
        wrong="class Tank:\n    def __init__(self, n): self.left = n\n"
        "    def __sub__(self, n): self.left += n",
    ),
    "comparisons that are counted": Case(
        "def test_a():\n    spy = Spy()\n    assert spy == 1\n    assert spy.asked == [1]",
        right="class Spy:\n    def __init__(self): self.asked = []\n"
        "    def __eq__(self, x):\n        self.asked.append(x)\n        return x == 1",
        wrong="class Spy:\n    asked = []\n    def __eq__(self, x): return x == 1",
    ),
    "a call at the top of the code": Case(
        "def test_a():\n    teach('b', 2)\n    assert recall('a') + recall('b') == 3",
        right="KNOWN = {}\ndef teach(k, v): KNOWN[k] = v\ndef recall(k): return KNOWN[k]\n"
        "teach('a', 1)",
        wrong="KNOWN = {}\ndef teach(k, v): KNOWN[k] = v\ndef recall(k): return KNOWN[k]",
    ),
    "a call at the top whose result is kept": Case(
        "def test_a():\n    assert issue() == 2",
        right="USED = []\ndef issue():\n    USED.append(0)\n    return len(USED)\nfirst = issue()",
        wrong="USED = []\ndef issue():\n    USED.append(0)\n    return len(USED)",
    ),
    "a mock of the code's own function": Case(
        "from unittest.mock import patch\nimport solution\n"
        "def test_a():\n    with patch('solution.roll', return_value=6):\n"
        "        assert solution.twice() == 12",
        right="def roll(): return 1\ndef twice(): return 2 * roll()",
        wrong="def roll(): return 1\ndef twice(): return 2",
        on_monty=False,
    ),
    "a mock of input": Case(
        "from unittest.mock import patch\n"
        "@patch('builtins.input', return_value='3')\ndef test_a(_):\n    assert ask() == 3",
        right="def ask(): return int(input())",
        wrong="def ask(): return input()",
        on_monty=False,
    ),
    "a mock's calls": Case(
        "from unittest.mock import Mock, call\ndef test_a():\n    tell(listener := Mock())\n"
        "    assert listener.mock_calls == [call(1)]",
        right="def tell(listener): listener(1)",
        wrong="def tell(listener): listener(2)",
        on_monty=False,
    ),
    "the code's source": Case(
        "import solution\ndef test_a(): assert '//' not in open(solution.__file__).read()",
        on_monty=False,
    ),
    "a log and a warning": Case(
        "import pytest\ndef test_a(caplog):\n    with pytest.warns(UserWarning):\n        old()\n"
        "    assert 'old' in caplog.text",
        right="import logging, warnings\n"
        "def old():\n    warnings.warn('old')\n    logging.warning('old')",
        wrong="import logging\ndef old():\n    logging.warning('old')",
        on_monty=False,
    ),
    "an async case": Case(
        "import unittest\nclass Half(unittest.IsolatedAsyncioTestCase):\n"
        "    async def test_a(self): self.assertEqual(await half(3), 1.5)",
        right="async def half(n):\n    return n / 2",
        wrong="async def half(n):\n    return n // 2",
        on_monty=False,
    ),
}


@pytest.fixture(scope="module")
def failing_under_pytest(tmp_path_factory):
    """The names of the test files that fail, each of which has its own copy of the code."""
    folder = tmp_path_factory.mktemp("real")
    for number, case in enumerate(CASES.values()):
        for kind in ("right", "wrong"):
            module = f"{kind}{number}"
            (folder / f"{module}.py").write_text(getattr(case, kind))
            tests = f"from solution import *\ntest_bit = globals().get('test_bit')\n{case.tests}"
            tests += "\ndel test_bit\ndef test_loads(): pass"
            (folder / f"{module}_test.py").write_text(tests.replace("solution", module))
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--tb=no", "--continue-on-collection-errors"],
        cwd=folder,
        env={**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    return set(re.findall(r"^(?:\w*FAILED\S*|ERROR) (\w+)_test.py", run.stdout, re.MULTILINE))


@pytest.fixture(scope="module")
async def checks():
    checks = Checks(python_seconds=60)
    yield checks
    await checks.aclose()


def test_pytest_fails_the_wrong_code_and_only_that(failing_under_pytest):
    assert failing_under_pytest == {f"wrong{number}" for number in range(len(CASES))}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
async def test_the_check_agrees_or_is_refused(checks, case):
    building = checks.build([Check(python=case.tests)], Task(text=""))
    if MONTY and not case.on_monty:
        with pytest.raises(Refused, match=r"Python 3\.12"):
            await building
        return
    suite = await building
    replies = (f"```python\n{code}\n```" for code in (case.right, case.wrong))
    results = [await suite.checkers[0].run(suite.prepare(reply)) for reply in replies]
    assert [result.outcome for result in results] == ["passed", "failed"], [
        r.summary for r in results
    ]
