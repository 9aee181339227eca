"""Starting, following, cancelling and resuming runs, whichever process has them."""

import math
import re
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any, NamedTuple

import anyio
import anyio.to_thread

from mullwork.core.approval import Approve
from mullwork.core.journal import Entry
from mullwork.core.ledger import Amount
from mullwork.core.result import Result
from mullwork.core.runner.kept_state import state_after
from mullwork.core.runner.run import Run, limits_of, new_run_id
from mullwork.core.trace import TRACE_FORMAT, only_items, steps_of
from mullwork.core.types.budget import Budget
from mullwork.core.types.errors import JournalError, Refused
from mullwork.core.types.job import Job, States
from mullwork.core.types.task import File
from mullwork.follow_up import rows_of
from mullwork_server.calls.workspace_use import naming_workspace
from mullwork_server.runs import admission, approvals, patches, recovery, status, tables
from mullwork_server.runs.recovery import Maintenance
from mullwork_server.runs.redacting import (
    ANSWER_HELD_A_KEY,
    redacted,
    redacted_job,
    redacted_result,
)
from mullwork_server.runs.runtime_guards import with_tool_deadline
from mullwork_server.runs.settings import Caller
from mullwork_server.runs.stats import stats_of
from mullwork_server.runs.status import OnProgress, RunSummary, RunWaiter
from mullwork_server.runs.supervisor import Supervisor, open_supervisor
from mullwork_server.services import Services
from mullwork_server.store import leases, rows, track_records
from mullwork_server.store.database import decode, encode
from mullwork_server.store.migrations import format_of
from mullwork_server.store.rows import RunRow, StoredCall, UnknownRun

__all__ = ["RunSummary", "Runs", "Started", "UnknownRun", "open_runs"]

CANCEL_SECONDS = 0.8
"""How long a run's owner has to stop it, before it is taken from that owner."""
_RUN_ID = re.compile(r"[0-9a-f]{24}")


class Started(NamedTuple):
    """A run's id, and whether an identical call had already begun it."""

    run_id: str
    joined: bool


@asynccontextmanager
async def open_runs(services: Services) -> AsyncIterator["Runs"]:
    """Touches no disk until it is used. On leaving, active runs become `interrupted`."""
    async with open_supervisor(services) as supervisor:
        yield Runs(services, supervisor)


class Runs:
    """All that can be done with runs. An unknown run, or another caller's, raises UnknownRun."""

    def __init__(self, services: Services, supervisor: Supervisor) -> None:
        self._services = services
        self._config = services.config.runs
        self._redact = services.redact
        self._models = services.models.names
        self._supervisor = supervisor
        self._maintenance = Maintenance(supervisor, self._config)
        self._waiter = RunWaiter(supervisor, self._maintenance)

    async def start(
        self, job: Job, caller: Caller, arguments: dict[str, Any], timeout: float = math.inf
    ) -> Started:
        """Begin a run, or join the unfinished one that the same call began. Raises Refused.

        Validation waits up to `timeout` seconds for tool servers. After that, the run itself waits.
        """

        # The run itself gets the redacted job, so that a resumed run sees what it saw.
        def without_keys() -> tuple[Job, dict[str, Any]]:
            named = naming_workspace(self._services, job)
            return redacted_job(named, self._redact), redacted(arguments, self._redact)

        clean, arguments = await anyio.to_thread.run_sync(without_keys)
        call, run_id = StoredCall(clean, arguments, self._supervisor.workspace), new_run_id()
        gate = await self._validate(call, caller, timeout)
        with anyio.CancelScope(shield=True):
            row = await self._supervisor.store.write(gate.begin, run_id, call)
            if row.id == run_id and row.owner:
                self._supervisor.launch(row, call)
        return Started(row.id, joined=row.id != run_id)

    async def wait(
        self,
        run_id: str,
        caller: Caller,
        seconds: float,
        on_progress: OnProgress | None = None,
        *,
        cancel_if_abandoned: Callable[[], bool] = lambda: False,
    ) -> Result:
        """The whole result, when the run ends or after `seconds`.

        `cancel_if_abandoned` is for the call that began, joined or resumed the run. If that call
        is cancelled here, and every other such call was too, so is the run. It is asked at that
        moment.
        """
        try:
            row = await self._row(run_id, caller)
            await self._waiter.wait(run_id, seconds, on_progress)
            return await self._result(row)
        except anyio.get_cancelled_exc_class():
            if cancel_if_abandoned() and _RUN_ID.fullmatch(run_id):
                with anyio.CancelScope(shield=True), suppress(JournalError):
                    last = await self._supervisor.store.write(
                        leases.release_holder, run_id, caller.name
                    )
                    if last and (active := self._supervisor.get(run_id)):
                        active.cancel()
            raise

    async def cancel(self, run_id: str, caller: Caller) -> Result:
        """No request starts after this returns. A run that has ended stays as it is."""
        row = await self._row(run_id, caller)
        if active := self._supervisor.get(run_id):
            active.cancel()
            await self._waiter.wait(run_id, 10 * CANCEL_SECONDS)
        elif row.status == "running":
            await self._supervisor.store.write(leases.ask_to_cancel, run_id)
            await self._waiter.wait(run_id, CANCEL_SECONDS)
            await self._supervisor.store.write(recovery.force_cancel, run_id)
        # It may have begun to wait only now.
        if (result := await self._result(row)).status != "waiting":
            return result
        await self._supervisor.store.write(approvals.cancel, run_id)
        result = await self._result(row)
        # Another call may have resumed it meanwhile.
        return await self.cancel(run_id, caller) if result.status == "running" else result

    async def mark_shown(self, result: Result) -> None:
        """The caller is given this result, and so may answer its calls without naming them."""
        if result.status == "waiting" and not await self.was_shown(result):
            with suppress(JournalError):  # A store that cannot be written to can still be read.
                await self._supervisor.store.write(approvals.mark_shown, result)

    async def was_shown(self, waiting: Result) -> bool:
        row = await self._supervisor.store.read(rows.get, waiting.run_id)
        return approvals.was_shown(row, waiting)

    async def resume(
        self,
        run_id: str,
        caller: Caller,
        budget: Budget | None = None,
        timeout: float = math.inf,
        approve: Approve | None = None,
    ) -> None:
        """Go on with a run that did not complete. `budget` is added to what is left.

        A waiting run needs `approve`, and no other takes it.
        """
        row, store = await self._row(run_id, caller), self._supervisor.store
        if row.status == "running":
            ended = await self._result(row)
            if ended.status == "running":
                raise Refused("That run is running already. Call get_run to wait for it.")
            if (row := await self._row(run_id, caller)).status == "running":
                raise JournalError("That run cannot be resumed until the store can be written to.")
        ended = await store.read(rows.result_of, run_id)
        call = await store.read(rows.call_of, run_id)
        journal = await store.read(rows.journal_of, run_id)
        revised = approvals.answers_for(row, ended, journal, approve)
        revised += admission.requests_to_retry(journal) if ended.status == "failed" else []
        call = call._replace(job=admission.topped_up(call.job, ended, budget))
        gate = await self._validate(call, caller, timeout)
        with anyio.CancelScope(shield=True):
            row = await store.write(gate.resume, row, call.job, revised)
            if row.owner:
                self._supervisor.launch(row, call, [*journal, *revised])

    async def recent(self, caller: Caller, limit: int = 20) -> list[RunSummary]:
        """The newest first."""
        await self._maintenance.expire_if_due()
        await self._maintenance.recover()
        listed = await self._supervisor.store.read(status.summaries, caller.name, limit)
        return redacted(listed, self._redact)

    async def stats(self, caller: Caller) -> list[dict[str, Any]]:
        records = await self._supervisor.store.read(track_records.by_kind, caller.name)
        return redacted(stats_of(records), self._redact)

    async def reset_stats(self, caller: Caller) -> bool:
        """Whether there was a record."""
        return await self._supervisor.store.write(track_records.reset, caller.name)

    async def summary(self, run_id: str, caller: Caller) -> RunSummary:
        row, active = await self._row(run_id, caller), self._supervisor.get(run_id)
        summary = await self._supervisor.store.read(status.summary_of, row.id)
        if active and active.ended.is_set():  # Its result could not be stored.
            summary = summary.model_copy(update={"status": active.result().status})
        return redacted(summary, self._redact)

    async def call_of(self, run_id: str, caller: Caller) -> tuple[str, dict[str, Any]]:
        """The strategy and the arguments of the call that began the run."""
        await self._row(run_id, caller)
        call = await self._supervisor.store.read(rows.call_of, run_id)
        return call.job.strategy, redacted(call.arguments, self._redact)

    async def state_of(self, run_id: str, caller: Caller) -> States:
        """What the run's strategies kept for a follow-up."""
        row, store = await self._row(run_id, caller), self._supervisor.store
        job = (await store.read(rows.call_of, row.id)).job
        return state_after(job, await store.read(rows.journal_of, row.id))

    async def workspace_of(self, run_id: str, caller: Caller) -> str | None:
        row = await self._row(run_id, caller)
        return (await self._supervisor.store.read(rows.call_of, row.id)).workspace

    async def files_of(self, run_id: str, caller: Caller) -> Sequence[File]:
        """Its task's files, as it read them."""
        row = await self._row(run_id, caller)
        return (await self._supervisor.store.read(rows.call_of, row.id)).job.task.files

    async def trace(
        self, run_id: str, caller: Caller, max_rows: int | None = None
    ) -> dict[str, Any]:
        """With `max_rows`, a longer table keeps only its first rows, which are the worst."""
        row, store = await self._row(run_id, caller), self._supervisor.store
        result, active = await self._result(row), self._supervisor.get(run_id)
        call = active.call if active else await store.read(rows.call_of, run_id)
        journal = active.journal.entries if active else await store.read(rows.journal_of, run_id)
        items = rows_of(result.data)
        if max_rows and len(items) > max_rows and "row" in items[0]:
            result = tables.first_rows(result, max_rows)
            journal = only_items(journal, (item["file"] for item in result.data["items"]))
        trace = {
            "format": TRACE_FORMAT,
            "run_id": run_id,
            "strategy": call.job.strategy,
            "task": call.job.task.text,
            "created": status.iso_time(row.created),
            "result": decode(encode(result)),
        }
        folder = self._supervisor.folder / "patches"
        if row.edits and (
            saved := await anyio.to_thread.run_sync(patches.contents, result, call, folder)
        ):
            trace["patches"] = saved
        return await anyio.to_thread.run_sync(self._with_steps, trace, journal)

    async def drain(self, seconds: float) -> None:
        """Refuse new runs, give active ones this long to end, and then interrupt the rest."""
        await self._supervisor.drain(seconds)

    async def ping(self) -> None:
        """Raise JournalError if the store cannot be read."""
        await self._supervisor.store.read(format_of)

    def _with_steps(self, trace: dict[str, Any], journal: Sequence[Entry]) -> dict[str, Any]:
        steps = steps_of(journal, trace["result"]["status"])
        return redacted(trace | {"steps": decode(encode(steps))}, self._redact)

    async def _validate(
        self, call: StoredCall, caller: Caller, timeout: float
    ) -> admission.Admission:
        if self._supervisor.draining:
            raise Refused("The server is shutting down, and takes no more runs. Try again shortly.")
        job, runtime = call.job, self._supervisor.runtime_for(call)
        if caller.usd is not None:
            runtime = replace(runtime, require_price=True)
        await Run(job, with_tool_deadline(runtime, timeout)).validate()
        await self._maintenance.expire_if_due()
        least = Amount()
        if caller.usd is not None or caller.tokens is not None:
            await self._maintenance.recover()  # A dead run holds nothing of the cap.
            least = admission.min_spend(job, runtime)
        limits = limits_of(job, runtime)
        owner = self._supervisor.owner
        return admission.Admission(caller, self._config, owner, limits, least, self._models)

    async def _row(self, run_id: str, caller: Caller) -> RunRow:
        if active := self._supervisor.get(run_id):
            row = active.lease
        elif _RUN_ID.fullmatch(run_id):
            await self._maintenance.expire_if_due()
            await self._maintenance.recover(run_id)
            row = await self._supervisor.store.read(rows.get, run_id)
        else:
            raise UnknownRun(run_id)
        if row.caller != caller.name:
            raise UnknownRun(run_id)
        return row

    async def _result(self, row: RunRow) -> Result:
        active, store = self._supervisor.get(row.id), self._supervisor.store
        result = active.result() if active else await store.read(status.stored_result, row.id)
        result = redacted_result(result, self._redact)
        if row.edits and result.status != "running" and ANSWER_HELD_A_KEY not in result.notes:
            call = active.call if active else await store.read(rows.call_of, row.id)
            folder = self._supervisor.folder / "patches"
            result = await anyio.to_thread.run_sync(patches.with_patches, result, call, folder)
        if result.status != "running" and rows_of(result.data):
            folder = self._supervisor.folder / "tables"
            result = await anyio.to_thread.run_sync(tables.with_table, result, folder)
        return result
