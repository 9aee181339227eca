"""`min_length` and `max_length`: the answer's size in characters."""

from dataclasses import dataclass

from mullwork.checks.results import failed, passed
from mullwork.core.types.check import Candidate, CheckResult


@dataclass(frozen=True)
class MinLength:
    limit: int
    name: str = "min_length"

    async def run(self, candidate: Candidate) -> CheckResult:
        size = len(candidate.answer)
        if size >= self.limit:
            return passed("long enough")
        feedback = f"The answer is too short: {size} characters. Write at least {self.limit}."
        return failed(self.name, f"too short: {size} characters", feedback, size / self.limit)


@dataclass(frozen=True)
class MaxLength:
    limit: int
    name: str = "max_length"

    async def run(self, candidate: Candidate) -> CheckResult:
        size = len(candidate.answer)
        if size <= self.limit:
            return passed("short enough")
        feedback = f"The answer is too long: {size} characters. Write at most {self.limit}."
        return failed(self.name, f"too long: {size} characters", feedback, self.limit / size)
