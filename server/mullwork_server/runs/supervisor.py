"""The runs that this process executes: each ActiveRun, and the Supervisor that owns them."""

import logging
import secrets
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace

import anyio
from anyio.abc import TaskGroup

from mullwork.core.journal import Entry, Journal
from mullwork.core.registry import Runtime
from mullwork.core.result import Result, Status
from mullwork.core.runner.item_run import explain
from mullwork.core.runner.run import Run
from mullwork.core.trace import progress_of
from mullwork.core.types.errors import JournalError, MullworkError, background_tasks
from mullwork_server.runs import admission
from mullwork_server.runs.redacting import Redact, redacted, redacted_result
from mullwork_server.runs.runtime_guards import for_other_workspace
from mullwork_server.services import Services
from mullwork_server.store import leases, store_for
from mullwork_server.store.database import Store, Transaction
from mullwork_server.store.rows import ProgressLine, RunRow, StoredCall
from mullwork_server.store.track_records import StoredRecords

log = logging.getLogger("mullwork")
CANCELLED = "the run was cancelled"
INTERRUPTED = "the server ended before the run did; resume_run goes on with it"
QUEUED = "queued behind other runs"
STARTING = "starting, and waiting for any tool servers"
_RETRY_SECONDS = 1
_SLOW_SECONDS = 0.2
TICK_SECONDS = 0.2
"""How often a process polls the store for what another has written."""


class ActiveRun:
    """A run in this process, from waiting for a slot to storing its result."""

    def __init__(
        self,
        store: Store,
        slots: anyio.Semaphore,
        redact: Redact,
        lease: RunRow,
        call: StoredCall,
        runtime: Runtime,
        earlier: Sequence[Entry],
    ) -> None:
        self.lease = lease
        self.call = call
        self.lines: list[ProgressLine] = []
        self.ended = anyio.Event()
        """Set when it has done its work, and has tried once to store the result."""
        self.journal = Journal(earlier, self._save, self._watch)
        self._run = Run(
            *admission.within_cap(call.job, runtime, lease.max_spend), lease.id, self.journal
        )
        self._store = store
        self._slots = slots
        self._redact = redact
        self._place = leases.first_place(lease)
        self._lines_saved = 0
        self._begun = False
        self._validated = False
        self._halted: Status | None = None
        self._result: Result | None = None
        self._so_far: Result | None = None
        self._stale_at = 0.0
        self._queueing = anyio.CancelScope()
        self._validating = anyio.CancelScope()
        self._retrying = anyio.CancelScope()

    def result(self) -> Result:
        """Not yet redacted. A large batch's is slow to read, and polling must not starve it."""
        if self._result:
            return self._result
        began = time.monotonic()
        if self._so_far is None or began >= self._stale_at:
            self._so_far = self._run.result("running", self._delay())
            took = time.monotonic() - began
            self._stale_at = began + 20 * took if took > _SLOW_SECONDS else began
        return self._so_far

    def cancel(self) -> None:
        self._halt("cancelled")

    def interrupt(self) -> None:
        self._halt("interrupted")
        self._retrying.cancel()

    async def work(self) -> None:
        """Wait for a slot, run, and store the result. `cancel` or `interrupt` ends it early."""
        with self._queueing:
            await self._slots.acquire()
            self._begun = True
        result = None
        if self._begun:
            try:
                result = await self._execute()
            finally:
                self._slots.release()
        if result is None or result.status == "cancelled":
            status = self._halted or "cancelled"
            result = self._run.result(status, CANCELLED if status == "cancelled" else INTERRUPTED)
        await self._conclude(result)

    async def save_lines(self) -> None:
        """Store progress lines for other processes, even if no effect follows for a while."""
        if self._lines_saved < len(self.lines) and not self._result:
            with suppress(JournalError):
                await self.journal.save()

    def _delay(self) -> str:
        if self._validated:
            return ""
        return STARTING if self._begun or self._slots.value else QUEUED

    def _halt(self, status: Status) -> None:
        self._halted = self._halted or status
        self._queueing.cancel()
        self._validating.cancel()
        self._run.cancel()

    async def _execute(self) -> Result | None:
        """None if it was halted before it could begin."""
        try:
            with self._validating:
                await self._run.validate()
                self._validated = True
            return await self._run.execute() if self._validated else None
        except (Exception, SystemExit) as error:  # One run must not end the server.
            if not isinstance(error, MullworkError):
                log.exception("A run raised an error")
            reason = (
                explain(error) if isinstance(error, Exception) else "The strategy tried to exit."
            )
            return self._run.result("failed", reason)

    async def _conclude(self, result: Result) -> None:
        """While the store fails, the result is kept here, where the caller can still read it."""
        while error := await self._try_to_store(result):
            note = f"This result is not stored yet, and will be lost if the server ends. {error}"
            self._result = result.model_copy(update={"notes": [*result.notes, note]})
            self.ended.set()
            if self._retrying.cancel_called:
                log.error("The result of run %s was not stored. %s", self.lease.id, error)
                return
            with anyio.CancelScope() as self._retrying:
                await anyio.sleep(_RETRY_SECONDS)

    async def _try_to_store(self, result: Result) -> JournalError | None:
        try:
            await self.journal.save()
            usd = admission.priced_usd(self.journal.entries)
            clean = redacted_result(result, self._redact)
            await self._store.write(self._store_outcome, clean, usd)
        except leases.LeaseLost:
            log.warning("Run %s was taken over by another process.", self.lease.id)
        except JournalError as error:
            return error
        return None

    def _store_outcome(self, tx: Transaction, result: Result, usd: float) -> None:
        if result.status == "interrupted" and tx.has_workers:
            leases.requeue(tx, self.lease, self.lease.takeovers)
        else:
            leases.finish(tx, self.lease, result, usd)

    def _watch(self, entry: Entry) -> None:
        if text := progress_of(entry):
            place = leases.first_place(self.lease) + len(self.lines)
            self.lines.append(ProgressLine(place, entry.kind == "message", self._redact(text)))

    async def _save(self, batch: Sequence[Entry]) -> None:
        """Every effect is saved before it begins, so a cancel or a takeover stops it here."""
        lines, place = self.lines[self._lines_saved :], self._place
        self._place += len(batch)
        clean = redacted(batch, self._redact)
        try:
            cancel = await self._store.write(leases.append, self.lease, clean, place, lines)
        except leases.LeaseLost:
            self.cancel()
            raise
        self._lines_saved += len(lines)
        if cancel:
            self.cancel()


class Supervisor:
    """Launches this process's runs, and stops them on a cancel, a takeover or shutdown."""

    def __init__(self, services: Services, group: TaskGroup) -> None:
        self.owner = secrets.token_hex(12)
        self.folder = services.home / "runs"
        self.workspace = str(services.workspace.root) if services.workspace else None
        self.draining = False
        self._services = services
        self._group = group
        self._slots = anyio.Semaphore(services.config.runs.at_once)
        self._active: dict[tuple[str, int], ActiveRun] = {}
        self._latest: dict[str, ActiveRun] = {}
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

    def get(self, run_id: str) -> ActiveRun | None:
        return self._latest.get(run_id)

    def runtime_for(self, call: StoredCall) -> Runtime:
        runtime = self._services.runtime
        if call.workspace is None or call.workspace == self.workspace:
            return runtime
        return for_other_workspace(call.workspace, runtime)

    def launch(self, lease: RunRow, call: StoredCall, earlier: Sequence[Entry] = ()) -> ActiveRun:
        redact, records = self._services.redact, StoredRecords(self.store, lease.caller)
        runtime = replace(self.runtime_for(call), records=records)
        active = ActiveRun(self.store, self._slots, redact, lease, call, runtime, earlier)
        self._active[lease.id, lease.fence] = self._latest[lease.id] = active
        if self._closed:
            active.interrupt()
        self._group.start_soon(self._work, active)
        if not self._watching:
            self._watching = True
            self._group.start_soon(self._watch)
        return active

    async def drain(self, seconds: float) -> None:
        """Give the runs this long to end, and then interrupt the rest."""
        self.draining = True
        try:
            with anyio.move_on_after(seconds):
                await self._all_ended()
        finally:
            self._closed = True
            for active in self._active.values():
                active.interrupt()
        await self._all_ended()

    async def close_store(self) -> None:
        if self._store:
            await self._store.aclose()

    async def _all_ended(self) -> None:
        while running := [active for active in self._active.values() if not active.ended.is_set()]:
            await running[0].ended.wait()

    async def _work(self, active: ActiveRun) -> None:
        try:
            with anyio.CancelScope(shield=True):
                await active.work()
        finally:
            del self._active[active.lease.id, active.lease.fence]
            if self._latest.get(active.lease.id) is active:
                del self._latest[active.lease.id]
            active.ended.set()

    async def _watch(self) -> None:
        """Stop the runs that another process has cancelled or taken, even in mid-request."""
        while self._active:
            await anyio.sleep(TICK_SECONDS)
            owned = dict(self._active)
            with suppress(JournalError):
                for key in owned.keys() - await self.store.read(
                    leases.uncancelled_runs, self.owner
                ):
                    owned[key].cancel()
            for active in owned.values():
                await active.save_lines()
        self._watching = False


@asynccontextmanager
async def open_supervisor(services: Services) -> AsyncIterator[Supervisor]:
    async with AsyncExitStack() as last, background_tasks() as group:
        supervisor = Supervisor(services, group)
        last.push_async_callback(supervisor.close_store)
        try:
            yield supervisor
        finally:
            with anyio.CancelScope(shield=True):
                await supervisor.drain(0)
