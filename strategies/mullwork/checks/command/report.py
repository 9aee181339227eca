"""What one run of a command showed: a set of tests, each with its result."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from mullwork.checks.command.findings import Finding
from mullwork.sandbox import CommandResult

Status = Literal["passed", "failed", "skipped", "error"]
"""An error stands for tests that could not run, as when their file does not load."""


class TestId(NamedTuple):
    name: str
    """As the runner spells it."""
    suite: str = ""
    """The file, package or binary in which the name is unique."""


class TestResult(NamedTuple):
    status: Status
    file: str | None = None
    """The workspace file that holds the test, if the runner says."""
    message: str = ""
    skipped_in: tuple[str, ...] = ()
    """The workspace files that a skip was raised through."""

    @property
    def is_failure(self) -> bool:
        return self.status in ("failed", "error")


@dataclass(frozen=True)
class Report:
    """One run of a command."""

    ended: CommandResult
    tests: Mapping[TestId, TestResult]
    """It includes `whole` if there is no report, or if no test explains why the command failed."""
    whole: TestId
    """The command itself, as a test."""
    per_test: bool
    """Whether a runner reported, even if only that it began."""
    seconds: float
    findings: tuple[Finding, ...] = ()
    """A linter's or a type checker's."""

    def having(self, *statuses: Status) -> list[TestId]:
        return [test for test, result in self.tests.items() if result.status in statuses]

    @cached_property
    def errors(self) -> list[TestId]:
        return self.having("error")

    @property
    def failures(self) -> list[TestId]:
        return self.having("failed", "error")
