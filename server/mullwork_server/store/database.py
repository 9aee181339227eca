"""What the queries build on: the interface of a database, and the encoding of stored values."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar, TypeVarTuple

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from mullwork.core.types.errors import JournalError

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
M = TypeVar("M", bound=BaseModel)


class Transaction(Protocol):
    """Its methods block. SQL takes `?` for values, and may end in FOR UPDATE."""

    @property
    def has_workers(self) -> bool:
        """Whether runs are queued for workers, rather than run by the process that took them."""

    def execute(self, sql: str, *values: object) -> list[Any]: ...

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None: ...

    def take_global_lock(self) -> None:
        """Wait until every other transaction that has called this has ended."""

    def renew(self, owner: str) -> None:
        """Show that this owner of runs is alive."""

    def live_owners(self) -> set[str]:
        """The owners that are alive."""

    def enqueue(self, run_id: str) -> None:
        """Have a worker take this run, if there are workers."""


class Store(Protocol):
    """Opens on first use. `work` runs in a thread, all or not at all, and is never cancelled.

    Whatever goes wrong with the database is raised as JournalError.
    """

    async def read(self, work: Callable[[Transaction, *Arguments], T], *args: *Arguments) -> T: ...

    async def write(self, work: Callable[[Transaction, *Arguments], T], *args: *Arguments) -> T: ...

    async def aclose(self) -> None:
        """A late reader is still served, but no connection stays open."""


class DamagedRecord(JournalError):
    """A stored value cannot be decoded."""

    def __init__(self) -> None:
        super().__init__(
            "A stored record of this run is damaged. It was left as it is, and other runs are not "
            "affected. Start the run again."
        )


def encode(value: object, *, sort_keys: bool = False) -> str:
    """JSON in ASCII, so that NUL and lone surrogates fit any database."""
    try:
        return json.dumps(value, separators=(",", ":"), default=_plain, sort_keys=sort_keys)
    except (TypeError, ValueError, RecursionError) as error:
        raise JournalError(
            f"A value of the run is not JSON, so it cannot be stored: {error}"
        ) from None


def decode(text: str) -> Any:
    with _as_damaged_record():
        return json.loads(text)


def decode_as(model: type[M], text: str) -> M:
    with _as_damaged_record():
        return model.model_validate(json.loads(text))


def _plain(value: object) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump()
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return to_jsonable_python(value)


@contextmanager
def _as_damaged_record() -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError):
        raise DamagedRecord from None
