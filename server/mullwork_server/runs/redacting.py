"""Taking keys out of every text in a value."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel
from pydantic_core import to_json, to_jsonable_python

T = TypeVar("T")
Redact = Callable[[str], str]


def redacted(value: T, redact: Redact) -> T:
    """The very same object, if it holds no key. `redact` must know keys as JSON spells them too."""
    with suppress(ValueError):  # It holds a lone surrogate, or something that is not JSON.
        text = to_json(value).decode()
        if redact(text) == text:
            return value
    clean: T = _rewrite(value, redact)
    return clean


def _rewrite(value: Any, redact: Redact) -> Any:
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, dict):
        return {_rewrite(key, redact): _rewrite(item, redact) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [_rewrite(item, redact) for item in value]
        return items if isinstance(value, list) else tuple(items)
    if isinstance(value, BaseModel):
        fields = {name: _rewrite(item, redact) for name, item in vars(value).items()}
        return value.model_copy(update=fields)
    with suppress(ValueError):  # Such as a set, a path or a dataclass, which is stored as JSON.
        plain = to_jsonable_python(value)
        if isinstance(plain, str | list | dict) and (clean := _rewrite(plain, redact)) != plain:
            return clean
    return value
