"""Reading how many tests passed from the output of the common test runners."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple


class Tally(NamedTuple):
    passed: int
    failed: int
    skipped: int = 0

    @property
    def ran(self) -> int:
        return self.passed + self.failed


_KINDS = {
    **dict.fromkeys(("passed", "passing", "pass", "xpassed"), "passed"),
    **dict.fromkeys(("failed", "failing", "fail", "error", "errors", "cancelled"), "failed"),
    **dict.fromkeys(("failure", "failures"), "failed"),
    **dict.fromkeys(("skipped", "skips", "skip", "pending", "ignored", "todo"), "skipped"),
    **dict.fromkeys(("xfailed", "expected failures"), "skipped"),
    **dict.fromkeys(("total", "tests", "runs", "run", "examples", "example"), "total"),
}
_NUMBER_FIRST = re.compile(r"(?<!\d)(?P<count>\d{1,9}) (?P<word>[a-z]+)")
_WORD_FIRST = re.compile(r"\b(?P<word>(?:expected )?[a-z]++)(?:=|: *+| )(?P<count>\d{1,9})")


def read_tally(output: str) -> Tally | None:
    """None if no known runner's summary is there."""
    text = "\n".join(line for line in output.split("\n") if len(line) < 400)
    return next(filter(None, (reader(text) for reader in _READERS)), None)


def _count(text: str, pattern: re.Pattern[str], total: int | None = None) -> Tally:
    counts: Counter[str] = Counter()
    for found in pattern.finditer(text.lower()):
        counts[_KINDS.get(found["word"], "")] += int(found["count"])
    failed, skipped = counts["failed"], counts["skipped"]
    total = counts["total"] if total is None else total
    if "passed" in counts or not total:
        return Tally(counts["passed"], failed, skipped)
    # One test can fail several times over, in subtests.
    failed = min(failed, max(1, total - skipped))
    return Tally(max(0, total - failed - skipped), failed, skipped)


def _pytest(text: str) -> Tally | None:
    first = r"\d+ (?:passed|failed|skipped|deselected|x(?:pass|fail)ed|error|warning)|no tests ran"
    lines = re.findall(rf"^=* ?((?:{first})[\w ,]*) in [\d.]+s\b", text, re.M)
    if not lines:
        return None
    passed, failed, skipped = _count(lines[-1], _NUMBER_FIRST)
    # These are counted on top of the test that they belong to.
    extra = len(re.findall(r"^SUBFAIL|^_+ ERROR at teardown of ", text, re.M))
    return Tally(passed, max(failed - extra, min(failed, 1 - passed), 0), skipped)


def _pytest_progress(text: str) -> Tally | None:
    """With -qq, pytest prints a mark for each test and no summary."""
    rows = re.findall(r"^([.FEsxX]+) +\[ *(\d+)%\]$", text, re.M)
    if not rows or rows[-1][1] != "100":
        return None
    marks = Counter("".join(row[0] for row in rows))
    return Tally(marks["."] + marks["X"], marks["F"] + marks["E"], marks["s"] + marks["x"])


def _unittest(text: str) -> Tally | None:
    runs = re.findall(r"^Ran (\d{1,9}) tests? in .*\n+((?:OK|FAILED|NO TESTS).*)", text, re.M)
    return _count(runs[-1][1], _WORD_FIRST, int(runs[-1][0])) if runs else None


def _go(text: str) -> Tally | None:
    packages = Counter(re.findall(r"^(ok|FAIL) *\t\S+(?!.*no tests to run)", text, re.M))
    tests = Counter(re.findall(r"^--- (PASS|FAIL|SKIP): ", text, re.M))
    if packages and "=== RUN" in text:
        return Tally(tests["PASS"], tests["FAIL"], tests["SKIP"])
    return Tally(packages["ok"], packages["FAIL"]) if packages else None


def _lines(pattern: str, counts: re.Pattern[str], last: bool) -> Callable[[str], Tally | None]:
    def read(text: str) -> Tally | None:
        lines = re.findall(pattern, text, re.M)
        return _count("\n".join(lines[-1:] if last else lines), counts) if lines else None

    return read


_READERS = (
    _pytest,
    _unittest,
    _lines(r"^test result: (.*)", _NUMBER_FIRST, last=False),  # cargo
    _go,
    _lines(
        r"^ *Tests:? +(\d+ (?:passed|failed|skipped|todo|total).*)", _NUMBER_FIRST, True
    ),  # jest
    _lines(r"^[#ℹ] ((?:pass|fail|cancelled|skipped|todo) \d+)$", _WORD_FIRST, False),  # node
    _lines(r"^ +(\d+ (?:passing|failing|pending))\b", _NUMBER_FIRST, last=False),  # mocha
    _lines(r"^(\d+ (?:examples?|runs), .*failure.*)", _NUMBER_FIRST, last=True),  # rspec, minitest
    _lines(r"Tests (run: \d+, Failures: .*)", _WORD_FIRST, last=True),  # maven
    _lines(r"^(?:Passed|Failed)! +- (.*)", _WORD_FIRST, last=False),  # dotnet
    _pytest_progress,
)
