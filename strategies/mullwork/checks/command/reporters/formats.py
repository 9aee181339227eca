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
_CARGO_BINARY = re.compile(r"^ +(Running .*|Doc-tests \S+)$", re.M)
_CARGO_TEST = re.compile(r"^test (.+?)(?: - should panic)? \.\.\. (.*)$", re.M)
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


def jest_json(data: bytes) -> Tests:
    """Jest's --json, which Vitest writes too."""
    for suite in json.loads(data)["testResults"]:
        file, tests = str(suite["name"]), suite["assertionResults"]
        for test in tests:
            status = _OWN.get(test["status"], "skipped")
            message = "\n".join(test.get("failureMessages") or ())
            yield TestId(str(test["fullName"]).strip(), file), TestResult(status, file, message)
        if suite["status"] == "failed" and all(test["status"] != "failed" for test in tests):
            yield TestId(file, file), TestResult("error", None, str(suite["message"]))


def go_json(data: bytes) -> Tests:
    """The events of `go test -json`. A test that began and has no result took its package down."""
    statuses = dict[TestId, Status]()
    output = defaultdict[TestId, list[str]](list)
    for line in data.splitlines():
        event: dict[str, Any] = json.loads(line) if line.startswith(b"{") else {"Action": ""}
        package = str(event.get("Package") or event.get("ImportPath", "")).partition(" ")[0]
        test = TestId(str(event.get("Test", package)), package)
        if "Output" in event and not event["Output"].startswith("=== "):
            output[test].append(event["Output"])
        elif event["Action"] in ("run", *_GO):
            statuses[test] = _GO.get(event["Action"], "failed")
    explained = {t.suite for t, now in statuses.items() if now == "failed" and t.name != t.suite}
    for test, status in statuses.items():
        message = "".join(output[test]) if status == "failed" else ""
        if test.name != test.suite:
            yield test, TestResult(status, None, message)
        elif status == "failed" and test.suite not in explained:
            yield test, TestResult("error", None, message)


def cargo_text(data: bytes) -> Tests:
    """libtest's line for each test, under Cargo's line for each test binary."""
    _, *parts = _CARGO_BINARY.split(data.decode(errors="replace"))
    for heading, text in zip(parts[::2], parts[1::2], strict=True):
        suite = re.sub(r"^Running |\S*/deps/|-[0-9a-f]{16}\S*", "", heading).replace(" (", " ")
        messages = dict(
            re.findall(r"^---- (.+?) stdout ----\n(?s:(.*?))(?=^----|^failures:)", text, re.M)
        )
        ending = re.search(r"^failures:\n((?:    .*\n)+)\ntest result:", text, re.M)
        failed = {line.strip() for line in ending[1].splitlines()} if ending else set()
        finished = "\ntest result: " in text
        # A doctest's name holds its line, which any edit may shift. Its order stays.
        for name, word in sorted(_CARGO_TEST.findall(text), key=_by_line):
            # What a test prints past libtest's capture can stand where its result should be.
            otherwise: Status = "passed" if finished and name not in failed else "failed"
            status = "failed" if name in failed else _CARGO.get(word.partition(",")[0], otherwise)
            test = TestId(_DOCTEST_LINE.sub("", name), suite)
            yield test, TestResult(status, None, messages.get(name, ""))
        if not finished and re.search(r"^running \d+ test", text, re.M):
            yield TestId(suite, suite), TestResult("error", None, text[-2_000:])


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
    "jest": jest_json,
    "go": go_json,
    "cargo": cargo_text,
}
"""By the start of a report file's name."""
