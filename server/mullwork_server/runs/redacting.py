"""Taking keys out of every text in a value."""

from collections.abc import Callable, Iterable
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
        _collect_all(value.values(), texts)
    elif isinstance(value, list | tuple):
        _collect_all(value, texts)
    elif value and isinstance(value, BaseModel):
        _collect_all(vars(value).values(), texts)


def _collect_all(items: Iterable[object], texts: list[str]) -> None:
    for item in items:
        if type(item) is str:
            texts.append(item)
        elif item and type(item) not in (int, float, bool):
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
