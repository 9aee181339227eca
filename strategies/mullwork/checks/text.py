"""The checks that take the answer as plain text: its length, a regex, or a caller's function."""

import inspect
import re
from dataclasses import dataclass

from anyio import to_thread

from mullwork.checks.results import failed, inconclusive, passed, truncate
from mullwork.core.types.check import Candidate, CheckFunction, CheckResult
from mullwork.core.types.errors import Refused

MAX_PATTERN_CHARS = 10_000

# Python's spellings, which callers use and RE2 lacks.
_ESCAPE = re.compile(r"\\(?:u(?P<code>[0-9a-fA-F]{4})|.)", re.DOTALL)


@dataclass(frozen=True)
class MinLength:
    """The answer has at least `limit` characters."""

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
    """The answer has at most `limit` characters."""

    limit: int
    name: str = "max_length"

    async def run(self, candidate: Candidate) -> CheckResult:
        size = len(candidate.answer)
        if size <= self.limit:
            return passed("short enough")
        feedback = f"The answer is too long: {size} characters. Write at most {self.limit}."
        return failed(self.name, f"too long: {size} characters", feedback, self.limit / size)


class Regex:
    """A pattern is found in the answer, in linear time."""

    name = "regex"

    def __init__(self, pattern: str) -> None:
        import re2

        if len(pattern) > MAX_PATTERN_CHARS:
            raise Refused(f"check.regex is over {MAX_PATTERN_CHARS:,} characters. Shorten it.")
        options = re2.Options()
        options.log_errors = False
        options.never_capture = True
        self._pattern = pattern
        try:
            self._compiled = re2.compile(_ESCAPE.sub(_for_re2, pattern), options)
        except (re2.error, UnicodeError) as error:
            cause = error.args[0]
            cause = cause.decode(errors="replace") if isinstance(cause, bytes) else cause
            raise Refused(
                f"check.regex is not valid: {truncate(cause, 200)}. It runs on RE2, in linear "
                "time, so it has no look-around (look-ahead, look-behind) or back-references. "
                "For those, use check.python: assert re.search(pattern, answer)."
            ) from None

    async def run(self, candidate: Candidate) -> CheckResult:
        if self._compiled.search(candidate.answer):
            return passed("matches the regex")
        feedback = f"The answer does not match this regular expression: {self._pattern}"
        return failed("regex", "does not match the regex", feedback)


def _for_re2(escape: re.Match[str]) -> str:
    if escape["code"]:
        return rf"\x{{{escape['code']}}}"
    return r"\z" if escape[0] == r"\Z" else escape[0]


@dataclass(frozen=True)
class Function:
    """A library caller's own check."""

    function: CheckFunction
    name: str = "function"

    async def run(self, candidate: Candidate) -> CheckResult:
        try:
            # In a thread, so that a slow function holds up neither other branches nor a cancel.
            said = await to_thread.run_sync(self.function, candidate.answer, abandon_on_cancel=True)
            return self._read(await said if inspect.isawaitable(said) else said)
        except AssertionError as error:
            return self._read(str(error))
        except Exception as error:
            # `int(answer) == 42` raises on a wrong answer, and a bug raises on a right one.
            cause = f"the check function raised {type(error).__name__}: {error}"
            return inconclusive(self.name, cause, f"On this answer {cause}")

    def _read(self, said: object) -> CheckResult:
        if isinstance(said, CheckResult):
            return said
        if said is True:
            return passed("passed the check function")
        if said is False or isinstance(said, str):
            feedback = said or "The answer failed the check."
            return failed(self.name, "failed the check function", feedback)
        cause = f"the check function returned {type(said).__name__}, not True, False or a complaint"
        return inconclusive(self.name, cause, "")
