"""Taking keys out of every text in a value."""

from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel

T = TypeVar("T")
Redact = Callable[[str], str]


def redacted(value: T, redact: Redact) -> T:
    """The very same object, if it holds no key."""
    texts: list[str] = []
    _collect(value, texts)
    joined = "\n".join(texts)
    clean: T = value if redact(joined) == joined else _rewrite(value, redact)
    return clean


def _collect(value: object, texts: list[str]) -> None:
    if isinstance(value, str):
        texts.append(value)
    elif isinstance(value, dict):
        texts += map(str, value)
        for item in value.values():
            _collect(item, texts)
    elif isinstance(value, list | tuple):
        for item in value:
            _collect(item, texts)
    elif value and isinstance(value, BaseModel):
        for item in vars(value).values():
            _collect(item, texts)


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
    return value
