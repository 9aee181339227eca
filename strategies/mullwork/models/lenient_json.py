"""Read an endpoint's JSON leniently: a value of the wrong type counts as empty."""

import json
import math
from collections.abc import Callable
from typing import Any

MAX_NESTING = 100


def load_json(text: str, clean: Callable[[str], str] = str) -> Any:
    """Parse into a value that can be stored, with `clean` run on each string. Raises ValueError."""
    try:
        return _tidy(json.loads(text, strict=False), clean, MAX_NESTING)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def _tidy(value: Any, clean: Callable[[str], str], depth: int) -> Any:
    if depth < 0:
        raise RecursionError
    if isinstance(value, str):
        return clean(value.encode(errors="replace").decode())  # no lone surrogates
    if isinstance(value, dict):
        return {_tidy(k, clean, depth): _tidy(v, clean, depth - 1) for k, v in value.items()}
    if isinstance(value, list):
        return [_tidy(item, clean, depth - 1) for item in value]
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
