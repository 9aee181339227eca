"""`regex`: a pattern is found in the answer, in linear time."""

import re

from mullwork.checks.results import clip, failed, passed
from mullwork.core.types.check import Candidate, CheckResult
from mullwork.core.types.errors import Refused

MAX_PATTERN_CHARS = 10_000

# Python's spellings, which callers use and RE2 lacks.
_ESCAPE = re.compile(r"\\(?:u(?P<code>[0-9a-fA-F]{4})|.)", re.DOTALL)


class Regex:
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
                f"check.regex is not valid: {clip(cause, 200)}. It runs on RE2, in linear time, "
                "so it has no look-around (look-ahead, look-behind) or back-references. "
                "For those, use check.python: assert re.search(pattern, answer)."
            ) from None

    async def run(self, candidate: Candidate) -> CheckResult:
        if self._compiled.search(candidate.answer.encode(errors="replace").decode()):
            return passed("matches the regex")
        feedback = f"The answer does not match this regular expression: {self._pattern}"
        return failed("regex", "does not match the regex", feedback)


def _for_re2(escape: re.Match[str]) -> str:
    if escape["code"]:
        return rf"\x{{{escape['code']}}}"
    return r"\z" if escape[0] == r"\Z" else escape[0]
