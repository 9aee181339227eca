"""Running a strategy once for each file, under one budget."""

from collections.abc import Sequence

from mullwork.core.contest import Contest
from mullwork.core.context import Context
from mullwork.core.frame import Breaker
from mullwork.core.result import Ending, row_of
from mullwork.core.solving import Solving
from mullwork.core.types.errors import BudgetExhausted, FatalModelError, JournalError
from mullwork.core.types.job import Item, Setup
from mullwork.core.types.task import Task

FILES_AT_ONCE = 8
"""Few enough that a budget which runs out leaves most files finished or untouched."""


def task_for(task: Task, item: Item) -> Task:
    others = tuple(file for file in task.files if file.path != item.path)
    files = (*others, item.file) if item.file else others
    return task.but(files=files, messages=(*task.messages, *item.messages))


class Each:
    def __init__(self, ctx: Context, setup: Setup, items: Sequence[Item]) -> None:
        self._ctx = ctx
        self._setup = setup
        self._items = items
        self._begun: dict[str, Solving] = {}
        self._spent: BudgetExhausted | None = None
        """Set once no further file can get an answer, however short it is."""
        self.error: Exception | None = None

    @property
    def endings(self) -> dict[str, Ending]:
        unbegun = {item.path: Ending(None, str(self._spent)) for item in self._items if self._spent}
        return unbegun | {path: solving.ending for path, solving in self._begun.items()}

    async def run(self) -> None:
        readable = [item for item in self._items if item.file]
        try:
            await self._ctx.map(self._solve, readable, at_once=FILES_AT_ONCE)
        except Exception as error:
            self.error = error

    async def _solve(self, ctx: Context, item: Item) -> None:
        # Beginning a file may run its command. One that was begun before has answers to replay.
        if self._spent and not ctx._shared.journal.find(f"{ctx.id}.0"):
            raise BudgetExhausted(self._spent.part)
        contest = Contest(ctx._shared.journal, item.path)
        task = task_for(ctx.task, item)
        with ctx._open(
            item.path, task=task, given=task, contest=contest, breaker=Breaker()
        ) as branch:
            solving = self._begun[item.path] = Solving(branch._child(label=""), self._setup)
            await solving.run()
            row = row_of(item, solving.ending)
            outcome = {"verified": "passed", "rejected": "failed"}.get(row["verdict"])
            branch.mark(branch.id, summary=f"{row['verdict']}: {row['detail']}", outcome=outcome)
            error = solving.error
            if isinstance(error, BudgetExhausted) and error.part in ("calls", "seconds"):
                self._spent = error
            if isinstance(error, BudgetExhausted | FatalModelError | JournalError):
                raise error
