"""Running trials as stored runs, and finding those runs again after a stop."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import anyio

from mullwork.core.result import Result
from mullwork.core.types.errors import FatalModelError, GaveUp, JournalError, ungrouped
from mullwork_server.compare.outcomes import TrialOutcome, outcome_of, requests_of
from mullwork_server.compare.trials import Trial
from mullwork_server.runs.service import Runs, UnknownRun
from mullwork_server.runs.settings import Caller
from mullwork_server.store.private import write_private

MAX_CONSECUTIVE_FAILURES = 3
"""For one contender. So many failures in a row suggest that the cases are not the cause."""
_DAY_SECONDS = 86_400


class RunIndex:
    """The id of each trial's run, in a file named by the trial's key."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def find(self, trial: Trial) -> str | None:
        try:
            return (self._folder / trial.key).read_text("ascii")
        except (OSError, ValueError):
            return None

    def record(self, trial: Trial, run_id: str) -> None:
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
                if path.stat().st_mtime < time.time() - days * _DAY_SECONDS:
                    path.unlink()


class Comparison:
    """A set of trials, and the outcomes that they have so far."""

    def __init__(self, trials: Sequence[Trial], runs: Runs, index: RunIndex) -> None:
        self.trials = trials
        self._runs = runs
        self._index = index
        self._outcomes: dict[str, TrialOutcome] = {}
        self._earlier: dict[str, Result] = {}
        self._failures = Counter[str]()

    @property
    def outcomes(self) -> list[TrialOutcome]:
        return [self._outcomes[t.key] for t in self.trials if t.key in self._outcomes]

    @property
    def pending(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.key not in self._outcomes]

    async def load_earlier_runs(self) -> None:
        """Reuse the runs that earlier comparisons stored. Spends nothing."""
        for trial in self.trials:
            if run_id := self._index.find(trial):
                with suppress(UnknownRun, FatalModelError):
                    result = self._earlier[trial.key] = await self._runs.wait(run_id, Caller(), 0)
                    outcome = await outcome_of(trial, result, self._runs)
                    if outcome.solved is not None:
                        self._outcomes[trial.key] = outcome

    async def run(self, parallel: int, on_outcome: Callable[[TrialOutcome], None]) -> None:
        """Run what is pending. After an error, the runs that were in progress can be resumed."""
        queue = iter(self.pending)
        with ungrouped():
            async with anyio.create_task_group() as workers:
                for _ in range(parallel):
                    workers.start_soon(self._work, queue, on_outcome)

    async def _work(
        self, queue: Iterator[Trial], on_outcome: Callable[[TrialOutcome], None]
    ) -> None:
        for trial in queue:
            result = await self._runs.wait(await self._start(trial), Caller(), math.inf)
            outcome = self._outcomes[trial.key] = await outcome_of(trial, result, self._runs)
            on_outcome(outcome)
            label = trial.contender.label
            if outcome.solved is not None:
                self._failures[label] = 0
            # Retries of earlier failures do not count, or a few bad cases would block the rest.
            elif trial.key not in self._earlier:
                self._failures[label] += 1
            if self._failures[label] >= MAX_CONSECUTIVE_FAILURES:
                raise GaveUp(f"{label} could not run on several cases in a row. {result.detail}")

    async def _start(self, trial: Trial) -> str:
        if earlier := self._earlier.get(trial.key):
            now = await self._runs.wait(earlier.run_id, Caller(), 0)
            if now.status in ("interrupted", "cancelled", "failed"):
                lost = (await requests_of(self._runs, earlier.run_id)).lost_budget()
                await self._runs.resume(earlier.run_id, Caller(), lost)
            return earlier.run_id
        with anyio.CancelScope(shield=True):
            started = await self._runs.start(trial.job, Caller(), trial.arguments)
            self._index.record(trial, started.run_id)
        return started.run_id
