"""What holds for any JSON that comes or goes: a bounded size, and text that can be encoded."""

import json
import re
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from mullwork.core.types.errors import Refused

MAX_NESTING = 100
MAX_ARGUMENT_CHARS = 8_000_000
MAX_VALUES = 200_000

_SURROGATE = re.compile("[\ud800-\udfff]")


def refuse_past_limits(arguments: object) -> None:
    level, values, characters = [arguments], 0, 0
    for _ in range(MAX_NESTING + 1):
        values += len(level)
        characters += sum(len(value) for value in level if isinstance(value, str))
        if values > MAX_VALUES or characters > MAX_ARGUMENT_CHARS:
            raise Refused(
                f"The arguments are over the limit of {MAX_ARGUMENT_CHARS:,} characters or "
                f"{MAX_VALUES:,} values. Name long texts in `files`."
            )
        level = [part for value in level for part in _parts(value)]
        if not level:
            return
    raise Refused(f"The arguments nest deeper than the limit of {MAX_NESTING} levels.")


def _parts(value: object) -> list[object]:
    if isinstance(value, dict):
        return [*value, *value.values()]
    return list(value) if isinstance(value, list | tuple) else []


def encodable(text: str) -> str:
    """Replace halves of surrogate pairs, which UTF-8 cannot hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a JSON value with `change` applied to every string, keys too."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {each_text(key, change): each_text(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [each_text(item, change) for item in value]
    return value


def as_json(record: BaseModel) -> dict[str, Any]:
    """Its fields as JSON that can be sent, whatever a plug-in or a model put in them."""
    text = encodable(
        json.dumps(record.model_dump(), ensure_ascii=False, default=str, skipkeys=True)
    )
    fields: dict[str, Any] = json.loads(text, parse_constant=lambda nan_or_infinity: None)
    return fields
