"""How a model is asked for JSON: the strictest `response_format` that it has not refused."""

import json
from enum import IntEnum
from typing import Any

from mullwork.models.http.failures import Failure
from mullwork.models.lenient_json import as_dict, as_list

MAX_REMEMBERED_SCHEMAS = 256
_BOUNDS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems"),
)
_STRICT_KEYWORDS = {
    *("type", "properties", "required", "additionalProperties", "items", "enum", "const", "anyOf"),
    *("$defs", "$ref", "title", "description", "pattern", "format", *_BOUNDS),
}


class _Level(IntEnum):
    """The ways to ask for JSON, strictest first."""

    SCHEMA = 0
    UNBOUNDED_SCHEMA = 1
    OBJECT = 2
    PROMPT_ONLY = 3


class JsonMode:
    """What one model has refused, of all schemas and of single ones."""

    def __init__(self) -> None:
        self._level = _Level.SCHEMA
        self._takes_strict = True
        self._by_schema: dict[int, _Level] = {}
        """The schemas that were refused. None of them is sent as `strict` again."""

    def format_for(self, schema: dict[str, Any], prompt: str) -> dict[str, Any] | None:
        own = self._by_schema.get(_key(schema))
        level = max(self._level, own or _Level.SCHEMA)
        is_object = schema.get("type", "object" if "properties" in schema else None) == "object"
        if level <= _Level.UNBOUNDED_SCHEMA:
            shape = schema if level is _Level.SCHEMA else _without_bounds(schema)
            named: dict[str, Any] = {"name": "answer", "schema": shape}
            if self._takes_strict and own is None and is_object and _allows_strict(shape):
                named["strict"] = True
            return {"type": "json_schema", "json_schema": named}
        # This mode forces an object, and is refused unless the prompt says "json".
        if level is _Level.OBJECT and is_object and "json" in prompt.lower():
            return {"type": "json_object"}
        return None

    def learn(self, failure: Failure, schema: dict[str, Any], sent: dict[str, Any]) -> None:
        """Step down: for this schema alone if the fault is in the schema, else for the model."""
        named = sent.get("json_schema", {})
        if (shape := named.get("schema")) is None:
            self._level = _Level.PROMPT_ONLY
        elif failure.says(rf"\b({'|'.join(_BOUNDS)})\b") and shape != _without_bounds(shape):
            self._level = max(self._level, _Level.UNBOUNDED_SCHEMA)
        elif failure.says(r"invalid[ _](json[ _])?schema|schema (must|conversion)|grammar"):
            if len(self._by_schema) >= MAX_REMEMBERED_SCHEMAS:
                self._by_schema.clear()
            self._by_schema[_key(schema)] = _Level.SCHEMA if "strict" in named else _Level.OBJECT
        elif "strict" in named:
            self._takes_strict = False
        else:
            self._level = max(self._level, _Level.OBJECT)


def _key(schema: dict[str, Any]) -> int:
    return hash(json.dumps(schema, default=str))


def _allows_strict(schema: Any) -> bool:
    """OpenAI's subset: each value has a type, and each object requires all that it allows."""
    if not isinstance(schema, dict) or not schema.keys() <= _STRICT_KEYWORDS:
        return False
    if "$ref" in schema:
        return len(schema) == 1
    types = as_list(schema.get("type")) or [schema.get("type")]
    properties = as_dict(schema.get("properties"))
    is_closed = schema.get("additionalProperties") is False
    if "object" in types and not (is_closed and set(schema.get("required", ())) == set(properties)):
        return False
    inner = [*properties.values(), *as_dict(schema.get("$defs")).values()]
    inner += [*as_list(schema.get("anyOf")), *([schema.get("items")] if "array" in types else [])]
    return bool(schema.keys() & {"type", "anyOf"}) and all(map(_allows_strict, inner))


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
