"""`json_schema`: the answer is JSON that fits a schema."""

from collections.abc import Mapping
from typing import Any

from mullwork.checks.documents import JsonChecker
from mullwork.checks.results import failed, passed
from mullwork.core.json_schema import compile_schema
from mullwork.core.types.check import CheckResult

_KEYWORDS = {"type", "title", "description", "required"}


class JsonSchema(JsonChecker):
    name = "json_schema"

    def __init__(self, schema: Mapping[str, Any]) -> None:
        self._schema = schema
        self._problems = compile_schema(schema)

    def check_value(self, value: Any) -> CheckResult:
        if is_echo(value, self._schema):
            feedback = "That is the schema. Reply with the data that it describes."
            return failed("schema", "repeats the schema", feedback)
        problems = self._problems(value)
        if not problems:
            return passed("fits the schema")
        return failed(
            "schema",
            f"does not fit the schema: {problems[0]}",
            "\n".join(["The JSON does not fit the schema:", *problems]),
            score=1 / (1 + len(problems)),
        )


def is_echo(value: Any, schema: Mapping[str, Any]) -> bool:
    """Whether it is the schema, perhaps filled in or wrapped. A loose schema fits itself."""
    if not (isinstance(value, dict) and schema):
        return False
    fields, inner = schema.get("properties", {}).keys(), value.get("properties")
    if value == schema or (schema in value.values() and not fields & value.keys()):
        return True
    is_filled_in = isinstance(inner, dict) and bool(fields & inner.keys())
    return is_filled_in and "properties" not in fields and fields & value.keys() <= _KEYWORDS
