"""What a database must offer. The queries, in the modules beside this one, are shared."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class Transaction(Protocol):
    """Its methods block. SQL takes `?` for values, and may end in FOR UPDATE."""

    @property
    def has_workers(self) -> bool:
        """Whether runs are queued for workers, rather than run by the process that took them."""

    def execute(self, sql: str, *values: object) -> list[Any]: ...

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None: ...

    def take_turn(self) -> None:
        """Wait until every other transaction that has called this has ended."""

    def renew(self, owner: str) -> None:
        """Show that this owner of runs is alive."""

    def living(self) -> set[str]:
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
