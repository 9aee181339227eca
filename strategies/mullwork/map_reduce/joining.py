"""Joining the parts' answers without a model, which would drop items from a long list."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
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
    nothing: Any = [] if schema.get("type") == "array" else None
    return next((value for value in (decided, *values) if value is not None), nothing)


def misfits(values: Mapping[int, Sequence[Any]]) -> list[int]:
    """The parts with an answer that `joined` would lose, or that has none of the usual fields."""
    every = [value for own in values.values() for value in own if value]
    if not every:
        return []
    usual = Counter(map(type, every)).most_common(1)[0][0]
    objects = [value for value in every if isinstance(value, dict)]
    keys = Counter(key for each in objects for key in each)
    common = {key for key, count in keys.items() if count * 2 > len(objects)}
    listed = {key for each in objects for key, held in each.items() if isinstance(held, list)}

    def fits(value: Any) -> bool:
        if not isinstance(value, dict) or usual is not dict:
            return type(value) is usual
        has_lists = all(isinstance(value.get(key) or [], list) for key in listed)
        return has_lists and (not common or not common.isdisjoint(value))

    return [at for at, own in values.items() if not all(fits(value) for value in own if value)]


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
            name: {"anyOf": [for_a_part(inner), {"type": "null"}]}
            for name, inner in schema["properties"].items()
        }
    return relaxed
