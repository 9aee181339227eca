"""What the checks of structured answers share."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NoReturn

from anyio import to_thread

from mullwork.checks.results import failed
from mullwork.core.types.check import Candidate, CheckResult

MISSING = object()
_LATEX = re.compile(r"(?<!\\)(?:\\\\)*+(\\(?:[bf][a-z]++(?=\{)|beta\b|forall\b))")
"""Valid JSON, in which nobody means the backspace or the form feed."""


class DocumentChecker(ABC):
    """Checks the answer or, when that is a diff, the new text of the files that it changes."""

    name: str
    suffixes: tuple[str, ...] = (".json",)

    @abstractmethod
    def check_text(self, text: str) -> CheckResult: ...

    async def run(self, candidate: Candidate) -> CheckResult:
        return await to_thread.run_sync(self._check, candidate, abandon_on_cancel=True)

    def _check(self, candidate: Candidate) -> CheckResult:
        if not candidate.edits:
            return self.check_text(candidate.answer)
        paths = [path for path in candidate.edits if path.lower().endswith(self.suffixes)]
        for path in paths or candidate.edits:
            result = self.check_text(candidate.edits[path])
            if result.outcome != "passed":
                return result.model_copy(update={"feedback": f"{path}: {result.feedback}"})
        return result


class JsonChecker(DocumentChecker):
    @abstractmethod
    def check_value(self, value: Any) -> CheckResult: ...

    def check_text(self, text: str) -> CheckResult:
        try:
            value = json.loads(text, parse_constant=_refuse_constant, parse_float=_finite)
        except (ValueError, RecursionError) as error:
            return failed(
                "invalid_json",
                "not valid JSON",
                f"The answer is not valid JSON: {error}. Reply with one JSON value alone.",
            )
        if latex := _LATEX.search(text):
            return failed(
                "invalid_json",
                f"{latex[1]} has one backslash, so JSON reads a control character",
                f"In JSON, {latex[1]} begins with a control character. Write \\{latex[1]}: every "
                "backslash of LaTeX is doubled.",
            )
        return self.check_value(value)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


def _finite(number: str) -> float:
    return float(number) if abs(float(number)) != float("inf") else _refuse_constant(number[:40])


def values_at(value: Any, field: str) -> Iterator[Any]:
    """The values of a field such as "total" or "items.price", with MISSING for each that is not.

    A path goes through every item of a list.
    """
    if isinstance(value, list) and value:
        for item in value:
            yield from values_at(item, field) if isinstance(item, dict) else [MISSING]
    elif not isinstance(value, dict):
        yield MISSING
    elif field in value:
        yield value[field]
    else:
        first, dot, rest = field.partition(".")
        yield from values_at(value.get(first.removesuffix("[]")), rest) if dot else [MISSING]
