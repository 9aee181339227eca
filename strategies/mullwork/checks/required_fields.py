"""`required_fields`: the answer is a JSON object that has these fields."""

from collections.abc import Sequence
from typing import Any

from mullwork.checks.documents import MISSING, JsonChecker, values_at
from mullwork.checks.results import failed, passed
from mullwork.core.types.check import CheckResult


class RequiredFields(JsonChecker):
    name = "required_fields"

    def __init__(self, fields: Sequence[str]) -> None:
        self._fields = fields

    def check_value(self, value: Any) -> CheckResult:
        is_object = isinstance(value, dict)
        missing = [f for f in self._fields if not is_object or MISSING in values_at(value, f)]
        if not missing:
            return passed("has the required fields")
        names = ", ".join(missing)
        fault = "The JSON is missing" if is_object else "The JSON must be an object with"
        return failed(
            "missing_required_fields",
            f"missing fields: {names}",
            f"{fault} these required fields: {names}.",
            score=1 - len(missing) / len(self._fields),
        )
