"""Reading test runners' reports. Each reader raises ValueError for one that is unfinished."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from defusedxml import ElementTree

from mullwork.checks.command.report import Status, TestId, TestResult

Tests = Iterator[tuple[TestId, TestResult]]
_OWN: dict[str, Status] = {each: each for each in ("passed", "failed", "skipped", "error")}
_GO: dict[str, Status] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_CARGO: dict[str, Status] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_CARGO_BINARY = re.compile(
    r"^ +(Running (?!`\S*rust(?:c|doc) ).*/deps/[^ /]+-[0-9a-f]{16}\b.*|Doc-tests \S+)$", re.M
)
_CARGO_FAILED = re.compile(r"^error: (doc)?test failed, to rerun pass", re.M)
_COLOR = re.compile(r"\x1b(\[[\d;]*m|\(B)")
_CARGO_TEST = re.compile(r"^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (.*)$", re.M)
_DOCTEST_LINE = re.compile(r" ?\(line (\d+)\)")


def own_json(data: bytes) -> Tests:
    """What the reporters in guest/ write."""
    for test in json.loads(data):
        yield (
            TestId(str(test["name"]), str(test.get("suite") or "")),
            TestResult(
                _OWN[test["status"]],
                test.get("file") and str(test["file"]),
                str(test["message"]),
                tuple(map(str, test.get("skipped_in", ()))),
            ),
        )


def go_json(data: bytes) -> Tests:
    """The events of `go test -json`. A test that began and has no result took its package down."""
    statuses, running = dict[TestId, Status](), set[TestId]()
    output = defaultdict[TestId, list[str]](list)
    for event in map(_go_event, data.decode(errors="replace").split("\n")):
        package = str(event.get("Package") or event.get("ImportPath", "")).partition(" ")[0]
        test = TestId(str(event.get("Test", package)), package)
        if "Output" in event and not event["Output"].startswith("=== "):
            output[test].append(event["Output"])
        elif event["Action"] == "run" and not test.name.startswith("Benchmark"):
            running.add(test)
        elif event["Action"] in _GO:
            running.discard(test)
            if statuses.get(test) != "failed":  # With -count, it runs several times.
                statuses[test] = _GO[event["Action"]]
    statuses |= dict.fromkeys(sorted(running), "failed")
    explained = {t.suite for t, now in statuses.items() if now == "failed" and t.name != t.suite}
    for test, status in statuses.items():
        message = "".join(output[test]) if status == "failed" else ""
        if test.name != test.suite:
            yield test, TestResult(status, None, message)
        elif status == "failed" and test.suite not in explained:
            yield test, TestResult("error", None, message)


def _go_event(line: str) -> Any:
    """Before Go 1.24, a package that did not build has only a line of text."""
    if unbuilt := re.fullmatch(r"FAIL\t(\S+) \[\w+ failed\]", line):
        return {"Action": "fail", "Package": unbuilt[1]}
    return json.loads(line) if line.startswith("{") else {"Action": ""}


def cargo_text(data: bytes) -> Tests:
    """libtest's line for each test, under Cargo's line for each test binary."""
    _, *parts = _CARGO_BINARY.split(_COLOR.sub("", data.decode(errors="replace")))
    for heading, text in zip(parts[::2], parts[1::2], strict=True):
        suite = re.sub(r"^Running `?|[^(`]*/deps/|-[0-9a-f]{16}.*", "", heading).replace("(", "")
        tests = list(_cargo_tests(text))
        for name, result in tests:
            yield TestId(name, suite), result
        begun = len(re.findall(r"^running \d+ test", text, re.M))
        # A binary may crash, or have a harness of its own.
        failed = _CARGO_FAILED.search(text) and not any(result.is_failure for _, result in tests)
        if failed or text.count("\ntest result: ") < begun:
            yield TestId(suite, suite), TestResult("error", None, text[-2_000:])


def _cargo_tests(text: str) -> Iterator[tuple[str, TestResult]]:
    messages = dict(
        re.findall(r"^---- (.+?) stdout ----\n(?s:(.*?))(?=^----|^failures:)", text, re.M)
    )
    lists = re.findall(r"^failures:\n((?:    .*\n)+)\ntest result:", text, re.M)
    failed = {line.strip() for names in lists for line in names.splitlines()}
    # What a test prints past libtest's capture can stand where its result should be.
    otherwise: Status = "passed" if "\ntest result: " in text else "failed"
    # A doctest's name holds its line, which any edit may shift. Its order stays.
    for name, word in sorted(_CARGO_TEST.findall(text), key=_by_line):
        status = "failed" if name in failed else _CARGO.get(word.partition(",")[0], otherwise)
        yield _DOCTEST_LINE.sub("", name), TestResult(status, None, messages.get(name, ""))


def _by_line(test: tuple[str, str]) -> int:
    found = _DOCTEST_LINE.search(test[0])
    return int(found[1]) if found else 0


def junit_xml(data: bytes) -> Tests:
    """JUnit XML, as Maven, Gradle and most other runners can write it."""
    try:
        root = ElementTree.fromstring(data)
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(error) from None
    for case in root.iter("testcase"):
        group, name = case.get("classname", ""), case.get("name", "")
        faults = [*case.findall("failure"), *case.findall("error")]
        status: Status = "skipped" if case.find("skipped") is not None else "passed"
        if faults:
            # A class or a module that could not be set up is reported as one test.
            unloaded = name in ("", group, "initializationError")
            uncollected = faults[0].get("message") == "collection failure"
            status = "error" if unloaded or uncollected else "failed"
        message = "\n".join(fault.text or fault.get("message", "") for fault in faults)
        test = TestId(".".join(filter(None, dict.fromkeys([group, name]))), group)
        yield test, TestResult(status, case.get("file"), message)


READERS: dict[str, Callable[[bytes], Tests]] = {
    "tests": own_json,
    "go": go_json,
    "cargo": cargo_text,
}
"""By the start of a report file's name."""
