"""What the queries build on: the interface of a database, and the encoding of stored values."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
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


class Store(ABC):
    """Opens on first use. `work` runs in a thread, all or not at all, and is never cancelled.

    Whatever goes wrong with the database is raised as JournalError.
    """

    async def read(self, work: Callable[[Transaction, *Arguments], T], *args: *Arguments) -> T:
        return await self._in_thread(lambda tx: work(tx, *args), writes=False)

    async def write(self, work: Callable[[Transaction, *Arguments], T], *args: *Arguments) -> T:
        return await self._in_thread(lambda tx: work(tx, *args), writes=True)

    @abstractmethod
    async def aclose(self) -> None:
        """A late reader is still served, but no connection stays open."""

    @abstractmethod
    async def _in_thread(self, work: Callable[[Transaction], T], *, writes: bool) -> T: ...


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
    try:
        return json.loads(text)
    except (TypeError, ValueError):
        raise DamagedRecord from None


def decode_as(model: type[M], text: str) -> M:
    try:
        return model.model_validate(decode(text))
    except (TypeError, ValueError):
        raise DamagedRecord from None


def _plain(value: object) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump()
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return to_jsonable_python(value)
