"""Running trials as stored runs, and finding those runs again after a stop."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import anyio

from mullwork.core.result import Result
from mullwork.core.types.errors import FatalModelError, GaveUp, JournalError, MullworkError
from mullwork_server.compare.outcomes import Outcome, outcome_of
from mullwork_server.compare.requests import requests_of
from mullwork_server.compare.trials import Trial
from mullwork_server.runs.service import Runs, UnknownRun
from mullwork_server.runs.settings import Caller
from mullwork_server.store.private import write_private

MOST_FAILURES_IN_A_ROW = 3
"""Of one contender. More suggest that the fault is not with the cases."""
_DAY = 86_400


class Bookmarks:
    """The id of each trial's run, in a file named by the trial's key."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def find(self, trial: Trial) -> str | None:
        try:
            return (self._folder / trial.key).read_text("ascii")
        except (OSError, ValueError):
            return None

    def keep(self, trial: Trial, run_id: str) -> None:
        try:
            write_private(self._folder / trial.key, run_id.encode())
        except OSError as error:
            raise JournalError(f"{self._folder} cannot be written to: {error.strerror}.") from None

    def forget(self, trials: Sequence[Trial]) -> None:
        for trial in trials:
            (self._folder / trial.key).unlink(missing_ok=True)

    def expire(self, days: float) -> None:
        with suppress(OSError):
            for path in self._folder.iterdir():
                if path.stat().st_mtime < time.time() - days * _DAY:
                    path.unlink()


class Comparison:
    def __init__(self, trials: Sequence[Trial], runs: Runs, bookmarks: Bookmarks) -> None:
        self.trials = trials
        self._runs = runs
        self._bookmarks = bookmarks
        self._outcomes: dict[str, Outcome] = {}
        self._begun: dict[str, Result] = {}
        self._failures = Counter[str]()

    @property
    def outcomes(self) -> list[Outcome]:
        return [self._outcomes[t.key] for t in self.trials if t.key in self._outcomes]

    @property
    def pending(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.key not in self._outcomes]

    async def recall(self) -> None:
        """Take up the runs of earlier comparisons. Spends nothing."""
        for trial in self.trials:
            if run_id := self._bookmarks.find(trial):
                with suppress(UnknownRun, FatalModelError):
                    result = self._begun[trial.key] = await self._runs.wait(run_id, Caller(), 0)
                    outcome = await outcome_of(trial, result, self._runs)
                    if outcome.solved is not None:
                        self._outcomes[trial.key] = outcome

    async def run(self, at_once: int, report: Callable[[Outcome], None]) -> None:
        """Run what is pending. An error leaves the runs under way to be resumed."""
        queue, errors = iter(self.pending), list[MullworkError]()

        async def work() -> None:
            try:
                await self._work(queue, report)
            except MullworkError as error:
                errors.append(error)
                workers.cancel_scope.cancel()

        async with anyio.create_task_group() as workers:
            for _ in range(at_once):
                workers.start_soon(work)
        if errors:
            raise errors[0]

    async def _work(self, queue: Iterator[Trial], report: Callable[[Outcome], None]) -> None:
        for trial in queue:
            result = await self._runs.wait(await self._start(trial), Caller(), math.inf)
            outcome = self._outcomes[trial.key] = await outcome_of(trial, result, self._runs)
            report(outcome)
            label = trial.contender.label
            if outcome.solved is not None:
                self._failures[label] = 0
            # One that failed before is not counted, so that a few bad cases cannot bar the rest.
            elif trial.key not in self._begun:
                self._failures[label] += 1
            if self._failures[label] >= MOST_FAILURES_IN_A_ROW:
                raise GaveUp(f"{label} could not run on several cases in a row. {result.detail}")

    async def _start(self, trial: Trial) -> str:
        if earlier := self._begun.get(trial.key):
            now = await self._runs.wait(earlier.run_id, Caller(), 0)
            if now.status in ("interrupted", "cancelled", "failed"):
                lost = (await requests_of(self._runs, earlier.run_id)).lost_budget()
                await self._runs.resume(earlier.run_id, Caller(), lost)
            return earlier.run_id
        with anyio.CancelScope(shield=True):
            started = await self._runs.start(trial.job, Caller(), trial.arguments)
            self._bookmarks.keep(trial, started.run_id)
        return started.run_id
