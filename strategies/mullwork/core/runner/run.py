"""A run: one job, from its validation to its result."""

import secrets
from contextlib import AsyncExitStack, suppress
from typing import Any

import anyio

from mullwork.core import approval
from mullwork.core.effects import telemetry
from mullwork.core.effects.attempt_log import AttemptLog
from mullwork.core.effects.branch import Branch, BranchConfig, RunState
from mullwork.core.effects.environment import Environment
from mullwork.core.effects.fair_shares import ITEMS_AT_ONCE
from mullwork.core.effects.replay import EarlierWork
from mullwork.core.journal import Journal, digest
from mullwork.core.ledger import Ledger, Tier
from mullwork.core.registry import Runtime
from mullwork.core.result import Result, Status, result_of, usage_of, with_merged, with_waiting
from mullwork.core.runner.affordable import too_large
from mullwork.core.runner.batch import Batch, task_for
from mullwork.core.runner.item_run import ItemRun, explain
from mullwork.core.runner.strategy_runner import StrategyRunner
from mullwork.core.types import ids
from mullwork.core.types.budget import Budget
from mullwork.core.types.errors import (
    AwaitingApproval,
    BudgetExhausted,
    JournalError,
    Refused,
    ungrouped,
)
from mullwork.core.types.job import Job
from mullwork.core.types.task import Task
from mullwork.core.types.track_record import InMemory

_CANCELLED = "the run was cancelled"
_GRACE_SECONDS = 0.25
"""Effects enforce the deadline themselves. This stops a strategy that is waiting outside them."""


def new_run_id() -> str:
    return secrets.token_hex(12)


def limits_of(job: Job, runtime: Runtime) -> Budget:
    """The budget that holds: the caller's over the defaults, and top-ups, each within bounds."""
    default = runtime.shell_budget if job.task.scope else runtime.default_budget
    if job.each:
        default = runtime.set_budget.over(default.for_batch(len(job.each)))
    limits = job.budget.over(default).over(runtime.ceiling).within(runtime.ceiling)
    for top_up in job.top_ups:
        limits = limits.plus(top_up.within(runtime.ceiling))
    return limits


class Run:
    """Executes a job. To resume an earlier run, give the same job and id, and its journal."""

    def __init__(
        self, job: Job, runtime: Runtime, run_id: str | None = None, journal: Journal | None = None
    ) -> None:
        self.id = run_id or new_run_id()
        self.job = job
        self.runtime = runtime
        self.journal = journal or Journal()
        self._reset()

    def _reset(self) -> None:
        """Forget all but the journal, which the next `execute` replays."""
        job, runtime = self.job, self.runtime
        self._runner = StrategyRunner(runtime, len(job.top_ups), job.state)
        limits_usd = any(budget.usd is not None for budget in (job.budget, *job.top_ups))
        self._limits = limits_of(job, runtime)
        self._state = RunState(
            seed=digest(job.task.text) if job.isolated else self.id,
            journal=self.journal,
            ledger=Ledger(self._limits, self.journal),
            earlier=EarlierWork(self.journal.entries),
            models=runtime.models,
            commands=runtime.commands,
            cache=runtime.cache,
            run_strategy=self._runner.run,
            require_price=runtime.require_price or limits_usd,
            calls_given=job.budget.calls is not None and not job.each,
            records=InMemory() if job.isolated else runtime.records,
            default_models=runtime.default_models,
            at_once=min(len(job.each) or 1, ITEMS_AT_ONCE),
            isolated=job.isolated,
        )
        self._work: ItemRun | Batch | None = None
        self._cleanup = self._state.baselines[AsyncExitStack] = AsyncExitStack()
        self._scope = anyio.CancelScope()
        self._is_waiting = False

    async def validate(self) -> None:
        """Raise Refused if the job cannot run. No model is called."""
        job, runner, setup = self.job, self._runner, self.job.setup
        if not job.task.text.strip():
            raise Refused("`task` is empty. Say what to do.")
        first = next((item for item in job.each if not item.error), None)
        task = task_for(job.task, first) if first else job.task
        copy = self._copy_for(task)
        await runner.validate(self._state, setup, task)
        editable = [file for file in task.files if file.editable]
        if not (job.each or self.journal.entries) and (why := too_large(editable, self._limits)):
            raise Refused(why)
        _, resolved = self.runtime.strategies.resolve(setup)
        try:
            holdout = resolved.holdouts and await self.runtime.checks.build(resolved.holdouts, task)
        except Refused as refusal:
            raise Refused(f"In `holdout`: {refusal}") from None
        config = BranchConfig(
            task=job.task,
            original_task=job.task,
            log=AttemptLog(self.journal, ""),
            model=resolved.model,
            holdouts=resolved.holdouts if holdout else (),
            copy=copy,
        )
        root = Branch(self._state, config, ids.ROOT)
        self._work = (
            Batch(root, runner, setup, job.each) if job.each else ItemRun(root, runner, setup)
        )

    def _copy_for(self, task: Task) -> Environment | None:
        if task.scope is None:
            return None
        if self.runtime.copies is None:
            raise Refused("This run needs a working copy, and there is no workspace here.")
        return Environment(self.runtime.copies.open(task, self._state.baselines))

    vet = validate
    """Its released name, which callers of `Engine.prepare` may use."""

    def cancel(self) -> None:
        """Make `execute` return a cancelled result. No request starts after this."""
        self._scope.cancel()

    def decide(self, approve: approval.Approve) -> None:
        """Answer a `waiting` result: all its calls, or some by id. `execute` then goes on."""
        if not self._is_waiting or self._scope.cancel_called:
            raise Refused("This run is not waiting for approval.")
        for entry in approval.answered(self.journal.entries, approve):
            self.journal.add(entry)
        self._reset()

    async def execute(self) -> Result:
        """Run until it ends or waits. Only a refusal or a cancellation from outside is raised."""
        if self._is_waiting:
            is_cancelled = self._scope.cancel_called
            return self.result("cancelled", _CANCELLED) if is_cancelled else self.result("waiting")
        if self._work is None:
            await self.validate()
        work = self._work
        assert work is not None
        approval.withdraw(self.journal)  # Those still wanted are asked about again.
        self.journal.start_clock()
        seconds = self._state.ledger.left(Tier.HOLDOUT).seconds + _GRACE_SECONDS
        with telemetry.span("invoke_agent", self.job.strategy) as span:
            try:
                with self._scope, anyio.move_on_after(max(seconds, 1)) as clock:
                    await _until_it_waits(work)
            finally:
                # The entry stops the run's clock, which is read from the journal.
                self.journal.record(ids.CLOCK, "order", self.journal.now())
                self.journal.stop_clock()
                try:
                    await self.journal.save()
                except JournalError as error:
                    work.error = error
                finally:
                    await self._cleanup.aclose()
            if self._scope.cancelled_caught:
                result = self.result("cancelled", _CANCELLED)
            else:
                result = self._ended(
                    BudgetExhausted("seconds") if clock.cancelled_caught else work.error
                )
            self._is_waiting = result.status == "waiting"
            span.set_attributes({"mullwork.run_id": self.id, "mullwork.verdict": result.verdict})
            if result.status == "failed":
                telemetry.mark_failed(span, type(work.error).__name__)
        return result

    def _ended(self, error: Exception | None) -> Result:
        if error and not isinstance(error, BudgetExhausted):
            return self.result("failed", explain(error))
        # Read from the journal, in case the strategy caught the exception.
        if approval.waiting_calls(self.journal.entries):
            return self.result("waiting")
        if isinstance(error, BudgetExhausted):
            never_began = error.part == "tokens" and not usage_of(self.journal.entries).calls
            why = too_large(self.job.task.files, self._limits) if never_began else None
            return self.result("stopped", f"{error}. {why}" if why else str(error))
        attempt = self._work.attempt if isinstance(self._work, ItemRun) else None
        if attempt and attempt.error:
            return self.result("failed", attempt.error)
        return self.result("completed")

    def result(self, status: Status = "running", reason: str = "") -> Result:
        """The result as things stand."""
        work = self._work
        endings = work.endings if isinstance(work, Batch) else {"": work.ending} if work else {}
        entries = self.journal.entries
        result = result_of(self.id, self.job, entries, status, reason=reason, endings=endings)
        if isinstance(work, Batch) and work.merges:
            result = with_merged(result, work.merged, work.needless)
        update: dict[str, Any] = {
            "notes": [*self._ceiling_notes(), *self._short_of_calls(status), *result.notes]
        }
        if isinstance(work, ItemRun):
            update["data"] = result.data | work.branch.inner_data
        if status == "running":
            update["usage"] = result.usage.model_copy(
                update={"seconds": round(self.journal.now(), 2)}
            )
        result = result.model_copy(update=update)
        return with_waiting(result, entries) if status == "waiting" else result

    def _short_of_calls(self, status: Status) -> list[str]:
        items, calls = len(self.job.each), self._limits.calls
        is_short = calls and calls < items and status in ("running", "stopped")
        note = (
            f"There are {items:,} items, and the budget has {calls or 0:,} calls. resume_run adds "
            "more and does only what is left; the config's [ceiling] limits how many at a time."
        )
        return [note] if is_short else []

    def _ceiling_notes(self) -> list[str]:
        ceiling = self.runtime.ceiling
        return [
            f"budget.{part} was lowered to the configured ceiling of {limit:g}."
            for asked in (self.job.budget, *self.job.top_ups)
            for part, limit in asked.above(ceiling).items()
        ]


async def _until_it_waits(work: ItemRun | Batch) -> None:
    with suppress(AwaitingApproval), ungrouped():
        await work.run()
