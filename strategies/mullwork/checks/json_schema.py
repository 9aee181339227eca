"""`json_schema`: the answer is JSON that fits a schema."""

from collections.abc import Mapping
from typing import Any

from mullwork.checks.documents import JsonChecker
from mullwork.checks.results import failed, passed
from mullwork.core.check import CheckResult
from mullwork.core.schemas import compile_schema


class JsonSchema(JsonChecker):
    name = "json_schema"

    def __init__(self, schema: Mapping[str, Any]) -> None:
        self._problems = compile_schema(schema)

    def check_value(self, value: Any) -> CheckResult:
        problems = self._problems(value)
        if not problems:
            return passed("fits the schema")
        return failed(
            "schema",
            f"does not fit the schema: {problems[0]}",
            "\n".join(["The JSON does not fit the schema:", *problems]),
            score=1 / (1 + len(problems)),
        )
