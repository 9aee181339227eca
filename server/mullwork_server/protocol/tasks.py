"""The MCP Tasks extension, which the SDK lacks: a call answers with a handle to poll."""

from datetime import datetime
from typing import Any, Literal, Protocol

from mcp import MCPError, Method, types
from mcp.server import Server
from mcp.server.mcpserver import require_client_extension
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import Field

from mullwork_server.protocol.visit import Context

TASKS = "io.modelcontextprotocol/tasks"


class Task(types.Result):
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
    task_id: str
    input_responses: dict[str, Any] = Field(default_factory=dict)


class TaskSource(Protocol):
    """Each method raises MCPError with INVALID_PARAMS for a task that the caller does not have."""

    async def get(self, ctx: Context, task_id: str) -> Task: ...

    async def update(self, ctx: Context, task_id: str, responses: dict[str, Any]) -> None: ...

    async def cancel(self, ctx: Context, task_id: str) -> None: ...


def takes_tasks(ctx: Context) -> bool:
    capabilities = ctx.session.client_capabilities
    declared = capabilities is not None and TASKS in (capabilities.extensions or {})
    return declared and ctx.protocol_version in MODERN_PROTOCOL_VERSIONS


def add_tasks(server: Server[Any], source: TaskSource) -> None:
    async def get(ctx: Context, params: TaskParams) -> Task:
        _require_tasks(ctx)
        return await source.get(ctx, params.task_id)

    async def update(ctx: Context, params: TaskParams) -> types.EmptyResult:
        _require_tasks(ctx)
        await source.update(ctx, params.task_id, params.input_responses)
        return types.EmptyResult()

    async def cancel(ctx: Context, params: TaskParams) -> types.EmptyResult:
        _require_tasks(ctx)
        await source.cancel(ctx, params.task_id)
        return types.EmptyResult()

    server.extensions[TASKS] = {}
    server.add_method(Method("tasks/get", TaskParams, Task, name_param="taskId"), get)
    for name, handler in (("tasks/update", update), ("tasks/cancel", cancel)):
        server.add_method(Method(name, TaskParams, types.EmptyResult, name_param="taskId"), handler)


def _require_tasks(ctx: Context) -> None:
    if ctx.protocol_version not in MODERN_PROTOCOL_VERSIONS:
        # The older protocols' methods of these names have another shape.
        raise MCPError(types.METHOD_NOT_FOUND, "Method not found", ctx.method)
    require_client_extension(ctx, TASKS)
