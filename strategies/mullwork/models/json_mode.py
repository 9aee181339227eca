"""The ladder of ways to ask for JSON: a schema, one with no bounds, any object, or words alone."""

import json
from enum import IntEnum
from typing import Any

from mullwork.models.failures import Failure

MAX_REMEMBERED_SCHEMAS = 256
_BOUNDS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems"),
)


class Rung(IntEnum):
    SCHEMA = 0
    LOOSE_SCHEMA = 1
    OBJECT = 2
    WORDS = 3


class JsonMode:
    def __init__(self) -> None:
        self._rung = Rung.SCHEMA
        self._by_schema: dict[int, Rung] = {}

    def format_for(self, schema: dict[str, Any], prompt: str) -> dict[str, Any] | None:
        rung = max(self._rung, self._by_schema.get(_key(schema), Rung.SCHEMA))
        if rung <= Rung.LOOSE_SCHEMA:
            shape = schema if rung is Rung.SCHEMA else _without_bounds(schema)
            return {"type": "json_schema", "json_schema": {"name": "answer", "schema": shape}}
        # This mode forces an object, and is refused unless the prompt says "json".
        is_object = schema.get("type", "object" if "properties" in schema else None) == "object"
        if rung is Rung.OBJECT and is_object and "json" in prompt.lower():
            return {"type": "json_object"}
        return None

    def learn(self, failure: Failure, schema: dict[str, Any], sent: dict[str, Any]) -> None:
        """Step down: for this schema alone if the fault is in the schema, else for the model."""
        shape = sent.get("json_schema", {}).get("schema")
        if shape is None:
            self._rung = Rung.WORDS
        elif failure.says(rf"\b({'|'.join(_BOUNDS)})\b") and shape != _without_bounds(shape):
            self._rung = max(self._rung, Rung.LOOSE_SCHEMA)
        elif failure.says(r"invalid[ _](json[ _])?schema|schema (must|conversion)|grammar"):
            if len(self._by_schema) >= MAX_REMEMBERED_SCHEMAS:
                self._by_schema.clear()
            self._by_schema[_key(schema)] = Rung.OBJECT
        else:
            self._rung = max(self._rung, Rung.OBJECT)


def _key(schema: dict[str, Any]) -> int:
    return hash(json.dumps(schema, default=str))


def _without_bounds(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_without_bounds, value))
    if not isinstance(value, dict):
        return value
    return {
        key: inner if key in ("const", "enum") else _without_bounds(inner)
        for key, inner in value.items()
        if key not in _BOUNDS or isinstance(inner, dict)  # a property may be named "minimum"
    }
