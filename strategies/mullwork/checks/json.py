"""`json_schema` and `required_fields`: the checks on the structure of a JSON answer."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mullwork.checks.format import JsonFormat
from mullwork.checks.results import failed, passed
from mullwork.core.json_schema import compile_schema
from mullwork.core.types.check import CheckResult

MISSING = object()
_KEYWORDS = {"type", "title", "description", "required"}


class JsonSchema(JsonFormat):
    """The answer is JSON that fits a schema."""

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
    """Whether the value repeats the schema, perhaps filled in or wrapped. That may validate."""
    if not (isinstance(value, dict) and schema):
        return False
    fields, inner = schema.get("properties", {}).keys(), value.get("properties")
    if value == schema or (schema in value.values() and not fields & value.keys()):
        return True
    is_filled_in = isinstance(inner, dict) and bool(fields & inner.keys())
    return is_filled_in and "properties" not in fields and fields & value.keys() <= _KEYWORDS


class RequiredFields(JsonFormat):
    """The answer is a JSON object that has these fields."""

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


def values_at(value: Any, field: str) -> Iterator[Any]:
    """The values of a field such as "total" or "items.price", with MISSING for each absent one.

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
