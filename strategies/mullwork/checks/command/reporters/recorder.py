"""Putting the reporters into a scratch copy, and collecting what they wrote."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from mullwork.checks.command.findings import read_findings
from mullwork.checks.command.report import Report, TestId, TestResult
from mullwork.checks.command.reporters.formats import READERS, Tests, junit_xml
from mullwork.core.text import clip
from mullwork.sandbox import CommandResult, ScratchCopy
from mullwork.sandbox.process import as_plain_text

MAX_REPORT_BYTES = 200_000_000
MAX_MESSAGE_CHARS = 4_000
_GUEST = Path(__file__).with_name("guest")
_BUILD_REPORTS = {
    "pom.xml": "target/*-reports/TEST-*.xml",
    "build.gradle": "build/test-results/*/TEST-*.xml",
    "build.gradle.kts": "build/test-results/*/TEST-*.xml",
}
_LAUNCH = (
    'for up in "" ../ ../../ ../../../; do [ -f "$up$0" ] && exec sh "$up$0" "$@"; done; exec "$@"'
)
"""A wrapper may start the command in a subfolder of the copy."""
_IGNORED_BY_MAVEN = re.compile(r"^\[ERROR\] .*There (are test failures|was a timeout)", re.M)
_STOPPED_MAVEN = re.compile(r"^\[ERROR\] Failed to execute goal (?!\S*(surefire|failsafe))", re.M)
_CRASHED_JVM = re.compile(r"^\[ERROR\] .*forked VM terminated", re.M)


class TestRecorder:
    """Records the tests of one run of a command."""

    def __init__(self, name: str, junit: str | None) -> None:
        self._whole = TestId(name, "command")
        self._junit = junit
        self._tests: dict[TestId, TestResult] = {}
        self._repeats = Counter[TestId]()
        self._begun = False
        self._unfinished = False
        self._kept_going = False
        """Whether the runners that reported a failure exited with 0."""
        self._root = ""
        """The copy's path as the command saw it, with a closing separator."""

    def install(self, copy: ScratchCopy) -> list[str]:
        """Add the reporters. Returns the words that go before the command."""
        shutil.copytree(_GUEST, copy.private, ignore=shutil.ignore_patterns("__pycache__"))
        (copy.private / "reports").mkdir()
        for stale in self._junit_files(copy):
            stale.unlink()
        if self._junit:
            copy.env["MULLWORK_OWN_REPORT"] = "1"
        if copy.has_shell:
            return ["sh", "-c", _LAUNCH, f"{copy.private_inside}/launch.sh"]
        hook = (copy.private / "node" / "hook.cjs").as_posix()
        copy.env.update(
            MULLWORK_REPORTS=str(copy.private / "reports"),
            PYTHONPATH=f"{copy.private / 'python'}{os.pathsep}{copy.env['PYTHONPATH']}",
            NODE_OPTIONS=f'--require "{hook}" {copy.env.get("NODE_OPTIONS", "")}',
        )
        return []

    def collect(self, copy: ScratchCopy) -> None:
        self._root = f"{copy.path}{os.sep}"
        for path in _regular_files(copy.private, "root"):
            with path.open(errors="replace") as written:
                self._root = written.readline(4_096).rstrip("/\n") + "/"
        self._kept_going = bool(_regular_files(copy.private, "keep_going"))
        if self._junit is None:
            for path in _regular_files(copy.private, "reports/*"):
                if reader := READERS.get(path.name.partition(".")[0]):
                    self._read(path, reader)
        for path in self._junit_files(copy):
            self._kept_going = False  # Gradle's failures still set the status.
            self._read(path, junit_xml)

    def report(self, ended: CommandResult, seconds: float) -> Report:
        tests = dict(self._tests)
        per_test = self._begun or self._junit is not None
        if ended.limit or ended.error or self._failed_beyond_its_tests(ended):
            ending = "reported test failures" if ended.succeeded else ended.ending
            tests[self._whole] = TestResult("error", message=ending)
        elif self._unfinished:
            tests[self._whole] = TestResult("error", message="did not run its tests to their end")
        elif self._junit and not self._begun:
            tests[self._whole] = TestResult("error", message=f"did not write {self._junit}")
        elif not per_test:
            tests[self._whole] = TestResult("passed")
        findings = () if per_test or ended.succeeded or ended.limit else read_findings(ended.output)
        return Report(ended, tests, self._whole, per_test, seconds, tuple(findings))

    def _failed_beyond_its_tests(self, ended: CommandResult) -> bool:
        if ended.code and (self._kept_going or _STOPPED_MAVEN.search(ended.output)):
            return True
        if _CRASHED_JVM.search(ended.output):
            return True
        # Maven is made to go on after a failure, and then it exits with 0.
        failed = bool(ended.code or _IGNORED_BY_MAVEN.search(ended.output))
        return failed and not any(result.is_failure for result in self._tests.values())

    def _junit_files(self, copy: ScratchCopy) -> Iterator[Path]:
        if self._junit:
            yield from _regular_files(copy.path, self._junit)
            return
        for path in map(Path, copy.files):
            if pattern := _BUILD_REPORTS.get(path.name):
                yield from _regular_files(copy.path / path.parent, pattern)

    def _read(self, path: Path, reader: Callable[[bytes], Tests]) -> None:
        self._begun = True
        try:
            if path.stat().st_size > MAX_REPORT_BYTES:
                raise ValueError("too large")
            for test, result in reader(path.read_bytes()):
                self._add(test, result)
        # The tests can write here too, so a report may have any shape.
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            self._unfinished = True

    def _add(self, test: TestId, result: TestResult) -> None:
        test = TestId(*map(self._relative, test))
        self._repeats[test] += 1
        if self._repeats[test] > 1:
            test = TestId(f"{test.name} #{self._repeats[test]}", test.suite)
        self._tests[test] = TestResult(
            result.status,
            result.file and self._path(result.file),
            self._relative(clip(as_plain_text(result.message), MAX_MESSAGE_CHARS)),
            tuple(map(self._path, result.skipped_in)),
        )

    def _relative(self, text: str) -> str:
        """A test has the same id and message, whichever copy it ran in."""
        return text.replace(self._root, "") if len(self._root) > 1 else text

    def _path(self, path: str) -> str:
        return Path(self._relative(path)).as_posix()


def _regular_files(folder: Path, pattern: str) -> list[Path]:
    """In the order of writing. The command made them, so no link is followed."""
    found = []
    for path in folder.glob(pattern):
        with suppress(OSError):
            if os.path.realpath(path) == str(path) and path.is_file():
                found.append((path.stat().st_mtime_ns, path))
    return [path for _, path in sorted(found)]
