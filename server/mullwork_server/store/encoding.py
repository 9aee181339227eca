"""Stored values are JSON in ASCII, so that NUL and lone surrogates fit any database."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from mullwork.core.types.errors import JournalError

M = TypeVar("M", bound=BaseModel)


class Damaged(JournalError):
    def __init__(self) -> None:
        super().__init__(
            "A stored record of this run is damaged. It was left as it is, and other runs are not "
            "affected. Start the run again."
        )


def encode(value: object, *, sort_keys: bool = False) -> str:
    try:
        return json.dumps(value, separators=(",", ":"), default=_plain, sort_keys=sort_keys)
    except (TypeError, ValueError, RecursionError) as error:
        raise JournalError(
            f"A value of the run is not JSON, so it cannot be stored: {error}"
        ) from None


def decode(text: str) -> Any:
    with _as_damage():
        return json.loads(text)


def decode_as(model: type[M], text: str) -> M:
    with _as_damage():
        return model.model_validate(json.loads(text))


def _plain(value: object) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump()
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return to_jsonable_python(value)


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError):
        raise Damaged from None
