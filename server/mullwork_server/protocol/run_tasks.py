"""Runs as tasks. A task's id is its run's, so the run tools work on it too."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from mullwork.core.text import one_line
from mullwork_server.calls.bounds import as_json
from mullwork_server.protocol.replies import reply
from mullwork_server.protocol.results import result_page
from mullwork_server.protocol.tasks import Task
from mullwork_server.protocol.visit import Context, Visit

_MS_A_DAY = 86_400_000


class RunTasks:
    def __init__(self, visit: Callable[[Context], Visit]) -> None:
        self._visit = visit

    async def get(self, ctx: Context, task_id: str) -> Task:
        visit = self._visit(ctx)
        with visit.protocol_errors():
            return await task_of(visit, task_id)

    async def update(self, ctx: Context, task_id: str, responses: dict[str, Any]) -> None:
        """A run never asks for input, so there is nothing that a response could answer."""
        await self.get(ctx, task_id)

    async def cancel(self, ctx: Context, task_id: str) -> None:
        visit = self._visit(ctx)
        with visit.protocol_errors():
            await visit.runs.cancel(task_id, visit.caller)


async def task_of(visit: Visit, run_id: str) -> Task:
    """The extension keeps `failed` for protocol errors, so a failed run is a completed task."""
    result = as_json(await visit.runs.wait(run_id, visit.caller, 0))
    summary = await visit.runs.summary(run_id, visit.caller)
    working = result["status"] == "running"
    progress = result["trace"][-1] if working and result["trace"] else result["detail"]
    task = Task(
        task_id=run_id,
        status="working" if working else "cancelled",
        status_message=one_line(progress, 300) or None,
        created_at=datetime.fromisoformat(summary.created),
        last_updated_at=datetime.now(UTC) if working else datetime.fromisoformat(summary.updated),
        ttl_ms=int(visit.services.config.runs.keep_days * _MS_A_DAY),
    )
    if result["status"] not in ("running", "cancelled"):
        task.status = "completed"
        task.result = reply(result_page(result)).model_dump(by_alias=True, exclude_none=True)
    return task
