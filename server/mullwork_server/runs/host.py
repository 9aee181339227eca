"""The runs that this process owns."""

import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import anyio
from anyio.abc import TaskGroup

from mullwork.core.journal import Entry
from mullwork.core.registry import Runtime
from mullwork.core.types.errors import JournalError, background_tasks
from mullwork_server.runs.elsewhere import away_from
from mullwork_server.runs.live import Live
from mullwork_server.services import Services
from mullwork_server.store import leases
from mullwork_server.store.choice import store_for
from mullwork_server.store.protocol import Store, Transaction
from mullwork_server.store.rows import Call, Row

TICK_SECONDS = 0.2
"""How often one process looks for what another has written."""


class Host:
    def __init__(self, services: Services, group: TaskGroup) -> None:
        self.owner = secrets.token_hex(12)
        self.folder = services.home / "runs"
        self.workspace = str(services.workspace.root) if services.workspace else None
        self.draining = False
        self._services = services
        self._group = group
        self._slots = anyio.Semaphore(services.config.runs.at_once)
        self._live: dict[tuple[str, int], Live] = {}
        self._latest: dict[str, Live] = {}
        self._store: Store | None = None
        self._watching = False
        self._closed = False

    @property
    def store(self) -> Store:
        self._store = self._store or store_for(
            self.folder, self._services.config.runs.lease_seconds
        )
        return self._store

    def renew(self, tx: Transaction) -> None:
        tx.renew(self.owner)

    def get(self, run_id: str) -> Live | None:
        return self._latest.get(run_id)

    def runtime_for(self, call: Call) -> Runtime:
        runtime = self._services.runtime
        if call.workspace is None or call.workspace == self.workspace:
            return runtime
        return away_from(call.workspace, runtime)

    def launch(self, lease: Row, call: Call, earlier: Sequence[Entry] = ()) -> Live:
        redact, runtime = self._services.redact, self.runtime_for(call)
        live = Live(self.store, self._slots, redact, lease, call, runtime, earlier)
        self._live[lease.id, lease.fence] = self._latest[lease.id] = live
        if self._closed:
            live.interrupt()
        self._group.start_soon(self._work, live)
        if not self._watching:
            self._watching = True
            self._group.start_soon(self._watch)
        return live

    async def drain(self, seconds: float) -> None:
        """Give the runs this long to end, and then interrupt the rest."""
        self.draining = True
        try:
            with anyio.move_on_after(seconds):
                await self._all_ended()
        finally:
            self._closed = True
            for live in self._live.values():
                live.interrupt()
        await self._all_ended()

    async def close_store(self) -> None:
        if self._store:
            await self._store.aclose()

    async def _all_ended(self) -> None:
        while going := [live for live in self._live.values() if not live.ended.is_set()]:
            await going[0].ended.wait()

    async def _work(self, live: Live) -> None:
        try:
            with anyio.CancelScope(shield=True):
                await live.work()
        finally:
            del self._live[live.lease.id, live.lease.fence]
            if self._latest.get(live.lease.id) is live:
                del self._latest[live.lease.id]
            live.ended.set()

    async def _watch(self) -> None:
        """Stop the runs that another process has cancelled or taken, even in mid-request."""
        while self._live:
            await anyio.sleep(TICK_SECONDS)
            owned = dict(self._live)
            with suppress(JournalError):
                for key in owned.keys() - await self.store.read(leases.still_wanted, self.owner):
                    owned[key].cancel()
            for live in owned.values():
                await live.save_lines()
        self._watching = False


@asynccontextmanager
async def open_host(services: Services) -> AsyncIterator[Host]:
    async with AsyncExitStack() as last, background_tasks() as group:
        host = Host(services, group)
        last.push_async_callback(host.close_store)
        try:
            yield host
        finally:
            with anyio.CancelScope(shield=True):
                await host.drain(0)
