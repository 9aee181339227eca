"""`function`: a library caller's own check."""

import inspect
from dataclasses import dataclass

from anyio import to_thread

from mullwork.checks.results import failed, inconclusive, passed
from mullwork.core.types.check import Candidate, CheckFunction, CheckResult

_NO_REASON = "The answer failed the check."


@dataclass(frozen=True)
class Function:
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
            return failed(self.name, "failed the check function", said or _NO_REASON)
        cause = f"the check function returned {type(said).__name__}, not True, False or a complaint"
        return inconclusive(self.name, cause, "")
