"""Starting, following, cancelling and resuming runs, whichever process has them."""

import math
import re
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any, NamedTuple

import anyio
import anyio.to_thread

from mullwork.core.journal import Entry
from mullwork.core.ledger import Amount
from mullwork.core.result import Result
from mullwork.core.runner.run import Run, limits_of, new_run_id
from mullwork.core.trace import TRACE_FORMAT, steps_of
from mullwork.core.types.budget import Budget
from mullwork.core.types.errors import JournalError, Refused
from mullwork.core.types.job import Job
from mullwork_server.runs import admission, caps, patches, reading, recovery
from mullwork_server.runs.following import Followers, OnProgress
from mullwork_server.runs.host import Host, open_host
from mullwork_server.runs.impatience import impatient
from mullwork_server.runs.reading import RunSummary
from mullwork_server.runs.redacting import (
    ANSWER_HELD_A_KEY,
    redacted,
    redacted_job,
    redacted_result,
)
from mullwork_server.runs.settings import Caller
from mullwork_server.runs.upkeep import Upkeep
from mullwork_server.services import Services
from mullwork_server.store import entries, leases, rows
from mullwork_server.store.encoding import decode, encode
from mullwork_server.store.migrations import format_of
from mullwork_server.store.rows import Call, Row, UnknownRun

__all__ = ["RunSummary", "Runs", "Started", "UnknownRun", "open_runs"]

CANCEL_SECONDS = 0.8
"""How long a run's owner has to stop it, before it is taken from that owner."""
_RUN_ID = re.compile(r"[0-9a-f]{24}")


class Started(NamedTuple):
    run_id: str
    joined: bool


@asynccontextmanager
async def open_runs(services: Services) -> AsyncIterator["Runs"]:
    """Touches no disk until it is used. On leaving, live runs become `interrupted`."""
    async with open_host(services) as host:
        yield Runs(services, host)


class Runs:
    """A run that is unknown, or another caller's, raises UnknownRun."""

    def __init__(self, services: Services, host: Host) -> None:
        self._config = services.config.runs
        self._redact = services.redact
        self._models = services.models.names
        self._host = host
        self._upkeep = Upkeep(host, self._config)
        self._followers = Followers(host, self._upkeep)

    async def start(
        self, job: Job, caller: Caller, arguments: dict[str, Any], patience: float = math.inf
    ) -> Started:
        """Begin a run, or join the running one that the same call began. Raises Refused.

        After `patience` seconds, it is the run that waits for its tool servers to start.
        """

        # The run itself gets the redacted job, so that a resumed run sees what it saw.
        def without_keys() -> tuple[Job, dict[str, Any]]:
            return redacted_job(job, self._redact), redacted(arguments, self._redact)

        clean, arguments = await anyio.to_thread.run_sync(without_keys)
        call, run_id = Call(clean, arguments, self._host.workspace), new_run_id()
        gate = await self._vet(call, caller, patience)
        with anyio.CancelScope(shield=True):
            row = await self._host.store.write(gate.begin, run_id, call)
            if row.id == run_id and row.owner:
                self._host.launch(row, call)
        return Started(row.id, joined=row.id != run_id)

    async def wait(
        self,
        run_id: str,
        caller: Caller,
        seconds: float,
        on_progress: OnProgress | None = None,
        *,
        cancel_if_abandoned: bool | Callable[[], bool] = False,
    ) -> Result:
        """The whole result, when the run ends or after `seconds`.

        `cancel_if_abandoned` is for the call that began, joined or resumed the run. If that call
        is cancelled here, and every other such call was too, so is the run. A function is asked
        at that moment.
        """
        try:
            row = await self._row(run_id, caller)
            await self._followers.follow(run_id, seconds, on_progress)
            return await self._result(row)
        except anyio.get_cancelled_exc_class():
            give_up = (
                cancel_if_abandoned() if callable(cancel_if_abandoned) else cancel_if_abandoned
            )
            if give_up and _RUN_ID.fullmatch(run_id):
                with anyio.CancelScope(shield=True), suppress(JournalError):
                    last = await self._host.store.write(leases.let_go, run_id, caller.name)
                    if last and (live := self._host.get(run_id)):
                        live.cancel()
            raise

    async def cancel(self, run_id: str, caller: Caller) -> Result:
        """No request starts after this returns. A run that has ended stays as it is."""
        row = await self._row(run_id, caller)
        if live := self._host.get(run_id):
            live.cancel()
            await self._followers.follow(run_id, 10 * CANCEL_SECONDS)
        elif row.status == "running":
            await self._host.store.write(leases.ask_to_cancel, run_id)
            await self._followers.follow(run_id, CANCEL_SECONDS)
            await self._host.store.write(recovery.cancel_anyway, run_id)
        return await self._result(row)

    async def resume(
        self, run_id: str, caller: Caller, budget: Budget | None = None, patience: float = math.inf
    ) -> None:
        """Go on with a run that did not complete. `budget` is added to what is left."""
        row, store = await self._row(run_id, caller), self._host.store
        if row.status == "running":
            ended = await self._result(row)
            if ended.status == "running":
                raise Refused(admission.ALREADY_RUNNING)
            if (row := await self._row(run_id, caller)).status == "running":
                raise JournalError("That run cannot be resumed until the store can be written to.")
        ended, call = (
            await store.read(rows.result_of, run_id),
            await store.read(rows.call_of, run_id),
        )
        call = call._replace(job=admission.topped_up(call.job, ended, budget))
        gate = await self._vet(call, caller, patience)
        journal = await store.read(entries.load, run_id)
        revised = admission.to_ask_again(journal) if ended.status == "failed" else []
        with anyio.CancelScope(shield=True):
            row = await store.write(gate.resume, row, call.job, revised)
            if row.owner:
                self._host.launch(row, call, [*journal, *revised])

    async def recent(self, caller: Caller, limit: int = 20) -> list[RunSummary]:
        """The newest first."""
        await self._upkeep.expire_if_due()
        await self._upkeep.recover()
        listed = await self._host.store.read(reading.summaries, caller.name, limit)
        return redacted(listed, self._redact)

    async def summary(self, run_id: str, caller: Caller) -> RunSummary:
        row, live = await self._row(run_id, caller), self._host.get(run_id)
        summary = await self._host.store.read(reading.summary_of, row.id)
        if live and live.ended.is_set():  # The store could not be told.
            summary = summary.model_copy(update={"status": live.result().status})
        return redacted(summary, self._redact)

    async def call_of(self, run_id: str, caller: Caller) -> tuple[str, dict[str, Any]]:
        """The strategy and the arguments of the call that began the run."""
        await self._row(run_id, caller)
        call = await self._host.store.read(rows.call_of, run_id)
        return call.job.strategy, redacted(call.arguments, self._redact)

    async def trace(self, run_id: str, caller: Caller) -> dict[str, Any]:
        row, store = await self._row(run_id, caller), self._host.store
        result, live = await self._result(row), self._host.get(run_id)
        job = (live.call if live else await store.read(rows.call_of, run_id)).job
        journal = live.journal.entries if live else await store.read(entries.load, run_id)
        trace = {
            "format": TRACE_FORMAT,
            "run_id": run_id,
            "strategy": job.strategy,
            "task": job.task.text,
            "created": reading.iso_time(row.created),
            "result": decode(encode(result)),
        }
        return await anyio.to_thread.run_sync(self._with_steps, trace, journal)

    async def drain(self, seconds: float) -> None:
        """Refuse new runs, give live ones this long to end, and then interrupt the rest."""
        await self._host.drain(seconds)

    async def ping(self) -> None:
        """Raise JournalError if the store cannot be read."""
        await self._host.store.read(format_of)

    def _with_steps(self, trace: dict[str, Any], journal: Sequence[Entry]) -> dict[str, Any]:
        return redacted(trace | {"steps": decode(encode(steps_of(journal)))}, self._redact)

    async def _vet(self, call: Call, caller: Caller, patience: float) -> admission.Admission:
        if self._host.draining:
            raise Refused("The server is shutting down, and takes no more runs. Try again shortly.")
        job, runtime = call.job, self._host.runtime_for(call)
        if caller.usd is not None:
            runtime = replace(runtime, require_price=True)
        await Run(job, impatient(runtime, patience)).validate()
        await self._upkeep.expire_if_due()
        least = Amount()
        if caller.usd is not None or caller.tokens is not None:
            await self._upkeep.recover()  # A dead run holds nothing of the cap.
            least = caps.least_for(job, runtime)
        limits = limits_of(job, runtime)
        owner = self._host.owner
        return admission.Admission(caller, self._config, owner, limits, least, self._models)

    async def _row(self, run_id: str, caller: Caller) -> Row:
        if live := self._host.get(run_id):
            row = live.lease
        elif _RUN_ID.fullmatch(run_id):
            await self._upkeep.expire_if_due()
            await self._upkeep.recover(run_id)
            row = await self._host.store.read(rows.get, run_id)
        else:
            raise UnknownRun(run_id)
        if row.caller != caller.name:
            raise UnknownRun(run_id)
        return row

    async def _result(self, row: Row) -> Result:
        live, store = self._host.get(row.id), self._host.store
        result = live.result() if live else await store.read(reading.stored_result, row.id)
        result = redacted_result(result, self._redact)
        if row.edits and result.status != "running" and ANSWER_HELD_A_KEY not in result.notes:
            call = live.call if live else await store.read(rows.call_of, row.id)
            folder = self._host.folder / "patches"
            result = await anyio.to_thread.run_sync(patches.with_patches, result, call, folder)
        return result
