"""Our Tasks extension under the tools that the conformance suite asks for."""

import socket
import sys
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from uuid import uuid4

import uvicorn
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.mcpserver import require_client_extension

from mullwork_server.protocol.tasks import TASKS, McpTask, add_tasks, takes_tasks

QUESTIONS = {"confirm_delete": ["confirm"], "multi_input": ["name", "confirm"]}
TOOLS = [
    *("greet", "slow_compute", "failing_job", "protocol_error_job", "test_tool_with_task"),
    *QUESTIONS,
]


def said(text, is_error=False):
    return {
        "content": [{"type": "text", "text": text}],
        "isError": is_error,
        "resultType": "complete",
    }


def question(about):
    schema = {"type": "object", "properties": {about: {"type": "string"}}}
    params = {"mode": "form", "message": f"{about}?", "requestedSchema": schema}
    return {"method": "elicitation/create", "params": params}


@dataclass
class Work:
    outcome: dict
    due: float
    questions: dict
    created: datetime = field(default_factory=lambda: datetime.now(UTC))

    def state(self):
        if self.questions:
            return {"status": "input_required", "input_requests": self.questions}
        return self.outcome if time.monotonic() >= self.due else {"status": "working"}


class Works(dict):
    def __missing__(self, task_id):
        raise MCPError(types.INVALID_PARAMS, "No such task")

    async def get(self, ctx, task_id):
        work = self[task_id]
        times = {"created_at": work.created, "last_updated_at": work.created}
        return McpTask(task_id=task_id, ttl_ms=600_000, **times, **work.state())

    async def update(self, ctx, task_id, responses):
        for key in responses.keys() & self[task_id].questions.keys():
            del self[task_id].questions[key]

    async def cancel(self, ctx, task_id):
        if self[task_id].state()["status"] in ("working", "input_required"):
            self[task_id] = Work({"status": "cancelled"}, 0, {}, self[task_id].created)


works = Works()


async def list_tools(ctx, params):
    tools = [types.Tool(name=name, input_schema={"type": "object"}) for name in TOOLS]
    return types.ListToolsResult(tools=tools)


async def call_tool(ctx, params):
    name, arguments = params.name, params.arguments or {}
    if name in ("failing_job", "test_tool_with_task"):
        require_client_extension(ctx, TASKS)
    if name == "greet" or not takes_tasks(ctx):
        return said(f"Hello, {arguments.get('name')}!")
    if name == "test_tool_with_task" and not params.input_responses:
        return {"resultType": "input_required", "inputRequests": {"user_name": question("name")}}
    result = said(f"Done: {arguments} {params.input_responses}", name == "failing_job")
    outcome = {"status": "completed", "result": result}
    if name == "protocol_error_job":
        outcome = {"status": "failed", "error": {"code": types.INTERNAL_ERROR, "message": "Broke"}}
    questions = {key: question(key) for key in QUESTIONS.get(name, ())}
    task_id = uuid4().hex
    works[task_id] = Work(outcome, time.monotonic() + arguments.get("seconds", 0.2), questions)
    return (await works.get(ctx, task_id)).handle()


if __name__ == "__main__":
    server = Server("tasks", version="1", on_list_tools=list_tools, on_call_tool=call_tool)
    add_tasks(server, works)
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"serving at http://127.0.0.1:{listener.getsockname()[1]}/mcp", file=sys.stderr)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), access_log=False)).run([listener])
