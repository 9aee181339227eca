"""What holds for any JSON that comes or goes: a bounded size, and text that can be encoded."""

import json
from typing import Any

from pydantic import BaseModel

from mullwork.core.text import fix_surrogates, levels_of
from mullwork.core.types.errors import Refused

MAX_NESTING = 100
MAX_ARGUMENT_CHARS = 8_000_000
MAX_VALUES = 200_000


def refuse_past_limits(arguments: object) -> None:
    values = characters = 0
    for depth, level in enumerate(levels_of(arguments)):
        if depth > MAX_NESTING:
            raise Refused(f"The arguments nest deeper than the limit of {MAX_NESTING} levels.")
        values += len(level)
        characters += sum(len(value) for value in level if isinstance(value, str))
        if values > MAX_VALUES or characters > MAX_ARGUMENT_CHARS:
            raise Refused(
                f"The arguments are over the limit of {MAX_ARGUMENT_CHARS:,} characters or "
                f"{MAX_VALUES:,} values. Name long texts in `files`."
            )


def as_json(record: BaseModel) -> dict[str, Any]:
    """Its fields as JSON that can be sent, whatever a plug-in or a model put in them."""
    text = fix_surrogates(
        json.dumps(record.model_dump(), ensure_ascii=False, default=str, skipkeys=True)
    )
    fields: dict[str, Any] = json.loads(text, parse_constant=lambda nan_or_infinity: None)
    return fields
