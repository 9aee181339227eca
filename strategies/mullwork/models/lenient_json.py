"""Read an endpoint's JSON leniently: a value of the wrong type counts as empty."""

import json
import math
from collections.abc import Callable
from itertools import islice
from typing import Any

from mullwork.core.text import fix_surrogates, levels_of, map_strings

MAX_NESTING = 100


def load_json(text: str, clean: Callable[[str], str] = str) -> Any:
    """Parse into a value that can be stored, with `clean` run on each string. Raises ValueError."""
    try:
        value = json.loads(text, strict=False)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if any(islice(levels_of(value), MAX_NESTING + 1, None)):
        raise ValueError("nested too deeply")
    return map_strings(value, lambda string: clean(fix_surrogates(string)), _finite)


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_str(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_number(value: Any) -> float | None:
    """A count, delay or price, also when it is sent as text."""
    try:
        result = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return result if 0 <= result < 1e12 else None


def as_count(value: Any) -> int:
    return int(as_number(value) or 0)
