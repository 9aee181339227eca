"""The MCP Tasks extension, which the SDK lacks: a call answers with a handle to poll."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, Literal, Protocol

from mcp import MCPError, Method, types
from mcp.server import Server
from mcp.server.mcpserver import require_client_extension
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import Field

from mullwork.core.text import one_line
from mullwork_server.calls.limits import as_json
from mullwork_server.protocol import elicitation
from mullwork_server.protocol.replies import reply, result_page
from mullwork_server.protocol.request import RequestContext, RequestScope

TASKS = "io.modelcontextprotocol/tasks"
_MS_PER_DAY = 86_400_000


class McpTask(types.Result):
    """A task as it is sent to the client."""

    result_type: str = "complete"
    task_id: str
    status: Literal["working", "input_required", "completed", "cancelled", "failed"]
    status_message: str | None = None
    created_at: datetime
    last_updated_at: datetime
    ttl_ms: int | None
    poll_interval_ms: int = 1_000
    input_requests: dict[str, Any] | None = None
    result: dict[str, Any] | None = None
    error: dict[str, Any] | None = None

    def handle(self) -> dict[str, Any]:
        """What `tools/call` answers with. Only `tasks/get` carries the outcome."""
        outcome = {"input_requests", "result", "error"}
        wire = self.model_dump(mode="json", by_alias=True, exclude_none=True, exclude=outcome)
        return wire | {"resultType": "task", "ttlMs": self.ttl_ms}


class TaskParams(types.RequestParams):
    """The parameters of every `tasks/` method."""

    task_id: str
    input_responses: dict[str, Any] = Field(default_factory=dict)


class TaskSource(Protocol):
    """Each method raises MCPError with INVALID_PARAMS for a task that the caller does not have."""

    async def get(self, ctx: RequestContext, task_id: str) -> McpTask: ...

    async def update(
        self, ctx: RequestContext, task_id: str, responses: dict[str, Any]
    ) -> None: ...

    async def cancel(self, ctx: RequestContext, task_id: str) -> None: ...


def takes_tasks(ctx: RequestContext) -> bool:
    capabilities = ctx.session.client_capabilities
    declared = capabilities is not None and TASKS in (capabilities.extensions or {})
    return declared and ctx.protocol_version in MODERN_PROTOCOL_VERSIONS


def add_tasks(server: Server[Any], source: TaskSource) -> None:
    async def get(ctx: RequestContext, params: TaskParams) -> McpTask:
        _require_tasks(ctx)
        return await source.get(ctx, params.task_id)

    async def update(ctx: RequestContext, params: TaskParams) -> types.EmptyResult:
        _require_tasks(ctx)
        await source.update(ctx, params.task_id, params.input_responses)
        return types.EmptyResult()

    async def cancel(ctx: RequestContext, params: TaskParams) -> types.EmptyResult:
        _require_tasks(ctx)
        await source.cancel(ctx, params.task_id)
        return types.EmptyResult()

    server.extensions[TASKS] = {}
    server.add_method(Method("tasks/get", TaskParams, McpTask, name_param="taskId"), get)
    for name, handler in (("tasks/update", update), ("tasks/cancel", cancel)):
        server.add_method(Method(name, TaskParams, types.EmptyResult, name_param="taskId"), handler)


def _require_tasks(ctx: RequestContext) -> None:
    if ctx.protocol_version not in MODERN_PROTOCOL_VERSIONS:
        # The older protocols' methods of these names have another shape.
        raise MCPError(types.METHOD_NOT_FOUND, "Method not found", ctx.method)
    require_client_extension(ctx, TASKS)


class RunTasks:
    """Runs as tasks. A task's id is its run's, so the run tools work on it too."""

    def __init__(self, scope_of: Callable[[RequestContext], RequestScope]) -> None:
        self._scope_of = scope_of

    async def get(self, ctx: RequestContext, task_id: str) -> McpTask:
        scope = self._scope_of(ctx)
        with scope.protocol_errors():
            return await task_of(ctx, scope, task_id)

    async def update(self, ctx: RequestContext, task_id: str, responses: dict[str, Any]) -> None:
        scope = self._scope_of(ctx)
        with scope.protocol_errors():
            result = await scope.runs.wait(task_id, scope.caller, 0)
            calls = result.data["waiting"] if result.status == "waiting" else ()
            asked = {call["id"]: responses[call["id"]] for call in calls if call["id"] in responses}
            if answers := elicitation.Answers.read(asked).by_id:
                await scope.answer(task_id, answers, 0)
            elif asked:  # It was dismissed, and its key may not be used again. The task ends.
                await scope.runs.mark_shown(result)

    async def cancel(self, ctx: RequestContext, task_id: str) -> None:
        scope = self._scope_of(ctx)
        with scope.protocol_errors():
            await scope.runs.cancel(task_id, scope.caller)


async def task_of(ctx: RequestContext, scope: RequestScope, run_id: str) -> McpTask:
    """The extension keeps `failed` for protocol errors, so a failed run is a completed task."""
    run = await scope.runs.wait(run_id, scope.caller, 0)
    result, summary = as_json(run), await scope.runs.summary(run_id, scope.caller)
    working = result["status"] == "running"
    progress = result["trace"][-1] if working and result["trace"] else result["detail"]
    task = McpTask(
        task_id=run_id,
        status="working" if working else "cancelled",
        status_message=one_line(progress, 300) or None,
        created_at=datetime.fromisoformat(summary.created),
        last_updated_at=datetime.now(UTC) if working else datetime.fromisoformat(summary.updated),
        ttl_ms=int(scope.services.config.runs.keep_days * _MS_PER_DAY),
    )
    if run.status == "waiting" and elicitation.can_ask(ctx) and not await scope.runs.was_shown(run):
        # One at a time, since the first answer resumes the run, which then could take no other.
        task.status = "input_required"
        task.input_requests = elicitation.requests_for(result["data"]["waiting"][:1])
    elif run.status not in ("running", "cancelled"):
        await scope.runs.mark_shown(run)
        task.status = "completed"
        task.result = reply(result_page(result)).model_dump(by_alias=True, exclude_none=True)
    return task
