"""Running a strategy once for each file, under one budget."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from mullwork.core.contest import Contest
from mullwork.core.context import Context
from mullwork.core.errors import BudgetExhausted, FatalModelError, JournalError
from mullwork.core.frame import Breaker
from mullwork.core.job import Item
from mullwork.core.result import detail_of
from mullwork.core.solving import Solving, explain
from mullwork.core.strategy import Setup
from mullwork.core.task import Task

FILES_AT_ONCE = 8
"""Few enough that a budget which runs out leaves most files finished or untouched."""
_WEAKEST_FIRST = ("rejected", "unchecked", "agreed", "judged", "verified")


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
        self.error: Exception | None = None

    async def run(self) -> None:
        readable = [item for item in self._items if item.file]
        try:
            await self._ctx.map(self._solve, readable, at_once=FILES_AT_ONCE)
        except Exception as error:
            self.error = error

    async def _solve(self, ctx: Context, item: Item) -> None:
        contest = Contest(ctx._shared.journal, item.path)
        task = task_for(ctx.task, item)
        with ctx._open(item.path, task=task, contest=contest, breaker=Breaker()) as branch:
            solving = self._begun[item.path] = Solving(branch._child(label=""), self._setup)
            await solving.run()
            row = self._row(item)
            outcome = {"verified": "passed", "rejected": "failed"}.get(row["verdict"])
            branch.mark(branch.id, summary=f"{row['verdict']}: {row['detail']}", outcome=outcome)
            if isinstance(solving.error, BudgetExhausted | FatalModelError | JournalError):
                raise solving.error

    def _row(self, item: Item) -> dict[str, Any]:
        row: dict[str, Any] = {"file": item.path, "verdict": "unchecked", "answer": ""}
        solving = self._begun.get(item.path)
        if solving is None:
            return row | {"detail": item.error or "not begun"}
        reason = explain(solving.error) if solving.error else ""
        attempt = solving.attempt
        if attempt is None or attempt.error:
            return row | {"detail": reason or (attempt.summary if attempt else "not finished")}
        return row | {
            "verdict": attempt.verdict,
            "answer": attempt.answer,
            "detail": "; ".join(filter(None, [reason, detail_of(attempt)])),
            "checked_by": list(attempt.checked_by),
        }

    def summary(self) -> dict[str, Any]:
        """The fields of the result. The whole is only as good as its weakest file."""
        rows = [self._row(item) for item in self._items]
        counts = Counter(row["verdict"] for row in rows)
        tally = ", ".join(f"{counts[v]} {v}" for v in reversed(_WEAKEST_FIRST) if counts[v])
        return {
            "verdict": next(verdict for verdict in _WEAKEST_FIRST if counts[verdict]),
            "checked_by": list(dict.fromkeys(n for r in rows for n in r.get("checked_by", ()))),
            "answer": "\n".join(json.dumps(row, ensure_ascii=False) for row in rows),
            "detail": f"{len(rows)} files: {tally}",
            "data": {"counts": dict(counts), "items": rows},
        }
