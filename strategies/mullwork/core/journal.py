"""The record of a run's effects. It is the trace, the bill, and what a resumed run replays."""

import hashlib
import json
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, Literal

import anyio

from mullwork.core.types import Record
from mullwork.core.types.model import Spend

Kind = Literal[
    "branch",
    "model",
    "tool",
    "check",
    "effect",
    "attempt",
    "order",
    "mark",
    "note",
    "message",
    "record",
    "approval",
]
State = Literal["started", "done", "failed", "dropped"]
"""`done` and `failed` are replayed. `started` and `dropped` are paid for, but done again."""
BUDGET_LEFT = "budget left"
"""The label of an effect that does nothing, and so is no step of the trace."""


class Entry(Record):
    """One effect, or one fact about the run."""

    id: str
    """The branch's path and the index in that branch, such as "0.2.1"."""
    kind: Kind
    digest: str = ""
    """A hash of the logical request."""
    repeat: int = 0
    """How often the same effect was begun before and not finished."""
    label: str = ""
    state: State = "done"
    request: dict[str, Any] = {}
    response: Any = None
    spend: Spend | None = None
    """Set if the effect costs something: its reservation at first, and at the end its cost."""
    started: float = 0
    ended: float | None = None
    """Both in seconds of the run's own clock."""

    @property
    def key(self) -> str:
        """A later entry with the same key replaces this one."""
        return f"{self.id}:{self.digest}:{self.repeat}"

    @property
    def finished(self) -> bool:
        return self.state in ("done", "failed")


Sink = Callable[[Sequence[Entry]], Awaitable[None]]
"""Stores entries, all or none, or raises JournalError."""


def digest(request: object) -> str:
    text = json.dumps(request, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def seconds_run(entries: Iterable[Entry]) -> float:
    return max((entry.ended or entry.started for entry in entries), default=0.0)


def _group_of(entry_id: str) -> str:
    return ".".join(entry_id.split(".", 2)[:2])


class Journal:
    """A run's entries in memory. `save` sends new ones to `sink`, and `watch` sees each at once."""

    def __init__(
        self,
        entries: Iterable[Entry] = (),
        sink: Sink | None = None,
        watch: Callable[[Entry], None] | None = None,
    ) -> None:
        self._entries: dict[str, Entry] = {}
        self._groups = defaultdict[str, list[str]](list)
        """The keys under each child of the root, so that a batch's item need not look at all."""
        for entry in entries:
            self._put(entry)
        self._unsaved: dict[str, Entry] = {}
        self._sink = sink
        self._watch = watch
        self._saving = anyio.Lock(fast_acquire=True)
        self._earlier = seconds_run(self._entries.values())
        self._began: float | None = None

    @property
    def entries(self) -> list[Entry]:
        return list(self._entries.values())

    def under(self, branch_id: str) -> list[Entry]:
        """The entries in this branch, at any depth."""
        keys = self._groups.get(_group_of(branch_id), ()) if "." in branch_id else self._entries
        return [self._entries[key] for key in keys if key.startswith(f"{branch_id}.")]

    def start_clock(self) -> None:
        self._began = time.monotonic()

    def stop_clock(self) -> None:
        self._earlier, self._began = self.now(), None

    def now(self) -> float:
        """Seconds spent running, not queued, waiting for approval or down."""
        running = 0.0 if self._began is None else time.monotonic() - self._began
        return round(self._earlier + running, 4)

    def find(self, entry_id: str, digest: str = "") -> Entry | None:
        """The latest entry for this effect."""
        found, repeat = None, 0
        while entry := self._entries.get(f"{entry_id}:{digest}:{repeat}"):
            found, repeat = entry, repeat + 1
        return found

    def add(self, entry: Entry) -> None:
        self._put(entry)
        if self._sink:
            self._unsaved[entry.key] = entry
        if self._watch:
            self._watch(entry)

    def _put(self, entry: Entry) -> None:
        if (key := entry.key) not in self._entries:
            self._groups[_group_of(entry.id)].append(key)
        self._entries[key] = entry

    def record(self, entry_id: str, kind: Kind, response: Any, label: str = "") -> None:
        """Add an entry that takes no time, unless this is its replay."""
        earlier = self.find(entry_id)
        if earlier is None or earlier.response != response:
            at = self.now()
            self.add(
                Entry(id=entry_id, kind=kind, label=label, response=response, started=at, ended=at)
            )

    def end(self, entry: Entry, state: State, response: Any = None, **changes: Any) -> Entry:
        update = {"state": state, "response": response, "ended": self.now(), **changes}
        ended = entry.model_copy(update=update)
        self.add(ended)
        return ended

    async def save(self) -> None:
        """Store what has been added. Effects do so before they begin and once they end."""
        if self._sink is None:
            return
        with anyio.CancelScope(shield=True):
            async with self._saving:
                batch, self._unsaved = self._unsaved, {}
                try:
                    if batch:
                        await self._sink(list(batch.values()))
                except Exception:
                    self._unsaved = batch | self._unsaved
                    raise
