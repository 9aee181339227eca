"""Joining the parts' answers without a model, which would drop items from a long list."""

import json
import re
from collections.abc import Sequence
from typing import Any

_ITEM = re.compile(r"\s*(?:[-*•]|\(?\d+(?:\.\d+)*[.):]?|\|)\s")


def are_lists(answers: Sequence[str]) -> bool:
    lines = [line for answer in answers for line in answer.splitlines() if line.strip()]
    return sum(bool(_ITEM.match(line)) for line in lines) * 3 >= len(lines) * 2


def joined(values: Sequence[Any], schema: Any, decided: Any = None) -> Any:
    """Lists are put end to end. Any other value is that of `decided`, or else the first given."""
    schema = schema if isinstance(schema, dict) else {}
    if lists := [value for value in values if isinstance(value, list)]:
        items = [item for each in lists for item in each]
        if schema.get("uniqueItems"):
            return list({json.dumps(item, sort_keys=True): item for item in items}.values())
        return items
    if objects := [value for value in values if isinstance(value, dict)]:
        inner, chosen = schema.get("properties", {}), decided if isinstance(decided, dict) else {}
        return {
            key: joined([each.get(key) for each in objects], inner.get(key), chosen.get(key))
            for key in dict.fromkeys(key for each in objects for key in each)
        }
    return next((value for value in (decided, *values) if value is not None), None)


def without_lists(value: Any) -> Any:
    """None if nothing else is left."""
    if isinstance(value, dict):
        inner = {key: without_lists(each) for key, each in value.items()}
        return {key: each for key, each in inner.items() if each is not None} or None
    return None if isinstance(value, list) else value


def for_a_part(schema: Any) -> Any:
    """The whole may need items and values that a part lacks, and that it must not invent."""
    if not isinstance(schema, dict):
        return schema
    relaxed = {key: value for key, value in schema.items() if key != "minItems"}
    if isinstance(schema.get("properties"), dict):
        relaxed["properties"] = {
            name: {"anyOf": [inner, {"type": "null"}]} if _is_single(inner) else for_a_part(inner)
            for name, inner in schema["properties"].items()
        }
    return relaxed


def _is_single(schema: Any) -> bool:
    return isinstance(schema, dict) and schema.get("type") in ("string", "number", "integer")
