"""Reading a test runner's output: how many tests passed, and which part is worth showing."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple


class TestCounts(NamedTuple):
    """The numbers in a test runner's summary."""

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
_FEEDBACK_CHARACTERS = 2_400
_TAIL_CHARACTERS = 1_500
_FIRST_FAILURE = re.compile(
    r"^(=+ (FAILURES|ERRORS) =+|(FAIL|ERROR): |--- FAIL|not ok |failures:| *● |Traceback "
    r"|error(\[\w+\])?: |\S+:\d+(:\d+)?: (fatal )?error| *\d+ failing| *✖ )",
    re.M,
)
_NOISE = re.compile(r"[\s=_~^-]*|\s*+at .*(node:|node_modules).*|.*\(node:[\w/]+:\d+:\d+\)")


def read_counts(output: str) -> TestCounts | None:
    """None if no known runner's summary is there."""
    text = "\n".join(line for line in output.split("\n") if len(line) < 400)
    return next(filter(None, (reader(text) for reader in _READERS)), None)


def _count(text: str, pattern: re.Pattern[str], total: int | None = None) -> TestCounts:
    counts: Counter[str] = Counter()
    for found in pattern.finditer(text.lower()):
        counts[_KINDS.get(found["word"], "")] += int(found["count"])
    failed, skipped = counts["failed"], counts["skipped"]
    total = counts["total"] if total is None else total
    if "passed" in counts or not total:
        return TestCounts(counts["passed"], failed, skipped)
    # One test can fail several times over, in subtests.
    failed = min(failed, max(1, total - skipped))
    return TestCounts(max(0, total - failed - skipped), failed, skipped)


def _pytest(text: str) -> TestCounts | None:
    first = r"\d+ (?:passed|failed|skipped|deselected|x(?:pass|fail)ed|error|warning)|no tests ran"
    lines = re.findall(rf"^=* ?((?:{first})[\w ,]*) in [\d.]+s\b", text, re.M)
    if not lines:
        return None
    passed, failed, skipped = _count(lines[-1], _NUMBER_FIRST)
    # These are counted on top of the test that they belong to.
    extra = len(re.findall(r"^SUBFAIL|^_+ ERROR at teardown of ", text, re.M))
    return TestCounts(passed, max(failed - extra, min(failed, 1 - passed), 0), skipped)


def _pytest_progress(text: str) -> TestCounts | None:
    """With -qq, pytest prints a mark for each test and no summary."""
    rows = re.findall(r"^([.FEsxX]+) +\[ *(\d+)%\]$", text, re.M)
    if not rows or rows[-1][1] != "100":
        return None
    marks = Counter("".join(row[0] for row in rows))
    return TestCounts(marks["."] + marks["X"], marks["F"] + marks["E"], marks["s"] + marks["x"])


def _unittest(text: str) -> TestCounts | None:
    runs = re.findall(r"^Ran (\d{1,9}) tests? in .*\n+((?:OK|FAILED|NO TESTS).*)", text, re.M)
    return _count(runs[-1][1], _WORD_FIRST, int(runs[-1][0])) if runs else None


def _go(text: str) -> TestCounts | None:
    packages = Counter(re.findall(r"^(ok|FAIL) *\t\S+(?!.*no tests to run)", text, re.M))
    tests = Counter(re.findall(r"^--- (PASS|FAIL|SKIP): ", text, re.M))
    if packages and "=== RUN" in text:
        return TestCounts(tests["PASS"], tests["FAIL"], tests["SKIP"])
    return TestCounts(packages["ok"], packages["FAIL"]) if packages else None


def _lines(pattern: str, counts: re.Pattern[str], last: bool) -> Callable[[str], TestCounts | None]:
    def read(text: str) -> TestCounts | None:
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


def tail(output: str, size: int = _TAIL_CHARACTERS) -> str:
    output = output.strip()
    if len(output) <= size:
        return output
    end = output[-size:]
    return "…\n" + (end.partition("\n")[2] or end)


def useful_part(output: str) -> str:
    """From the first failure on, and the summary at the end."""
    first = _FIRST_FAILURE.search(output)
    lines = (line[:300] for line in output[first.start() if first else 0 :].split("\n"))
    kept = (line for line in lines if not _NOISE.fullmatch(line))
    text = re.sub(r"([=_-])\1{3,}", r"\1\1\1", "\n".join(kept))
    if len(text) <= _FEEDBACK_CHARACTERS:
        return text
    start = text[: _FEEDBACK_CHARACTERS * (2 if first else 1) // 3].rpartition("\n")[0]
    return f"{start}\n{tail(text, _FEEDBACK_CHARACTERS - len(start))}"
