"""The Tasks extension on the wire. The SDK's client has no support for it."""

from datetime import datetime

import httpx2
import pytest

from serving import PATIENCE, call, eventually

TASKS = {"extensions": {"io.modelcontextprotocol/tasks": {}}}


@pytest.fixture
async def ask(http):
    async def ask(method, capabilities=TASKS, **params):
        meta = {
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": capabilities,
        }
        headers = {
            "MCP-Protocol-Version": "2026-07-28",
            "Mcp-Method": method,
            "Mcp-Name": params.get("name") or params["taskId"],
            "Accept": "application/json, text/event-stream",
        }
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params | {"_meta": meta}}
        answer = (await web.post(http.url, json=body, headers=headers)).json()
        return answer.get("result") or answer["error"]

    async with httpx2.AsyncClient(timeout=PATIENCE, trust_env=False) as web:
        yield ask


async def ended(ask, task_id):
    async def look():
        task = await ask("tasks/get", taskId=task_id)
        return task["status"] != "working" and task

    return await eventually(look)


async def test_a_task_is_backed_by_a_run(ask, http, endpoint):
    with endpoint.held("late") as task:
        handle = await ask("tools/call", name="react", arguments={"task": task, "wait": 0})
        assert (handle["resultType"], handle["status"]) == ("task", "working")
        assert datetime.fromisoformat(handle["createdAt"]).tzinfo and handle["ttlMs"] > 0
        assert (await ask("tasks/get", taskId=handle["taskId"]))["status"] == "working"
        update = await ask("tasks/update", taskId=handle["taskId"], inputResponses={})
        assert update["resultType"] == "complete"
    done = await ended(ask, handle["taskId"])
    assert (done["status"], done["createdAt"]) == ("completed", handle["createdAt"])
    async with http.client() as client:
        run = await call(client, "get_run", run_id=handle["taskId"])
    assert done["result"]["structuredContent"] == run
    assert (run["answer"], len(endpoint.asked(task))) == ("late", 1)


async def test_cancelling_a_task_cancels_its_run(ask, http, endpoint):
    with endpoint.held() as task:
        task_id = (await ask("tools/call", name="react", arguments={"task": task, "wait": 0}))[
            "taskId"
        ]
        await ask("tasks/cancel", taskId=task_id)
        assert (await ended(ask, task_id))["status"] == "cancelled"
    run = await ask("tools/call", name="get_run", arguments={"run_id": task_id})
    assert run["structuredContent"]["status"] == "cancelled"


async def test_a_failed_run_is_a_completed_task_and_a_refusal_is_no_task(ask):
    handle = await ask("tools/call", name="react", arguments={"task": "<refuse>", "wait": 0})
    done = await ended(ask, handle["taskId"])
    assert (done["status"], done["result"]["isError"]) == ("completed", True)
    refused = await ask("tools/call", name="react", arguments={"tsk": "t"})
    assert (refused["resultType"], refused["isError"]) == ("complete", True)


async def test_only_a_client_that_declares_tasks_gets_them(ask):
    plain = await ask("tools/call", {}, name="react", arguments={"task": "t"})
    assert plain["resultType"] == "complete"
    for method in ("tasks/get", "tasks/update", "tasks/cancel"):
        assert (await ask(method, {}, taskId=plain["structuredContent"]["run_id"]))[
            "code"
        ] == -32021
        assert (await ask(method, taskId="0" * 24))["code"] == -32602


async def test_a_run_that_ends_within_wait_is_answered_inline(ask):
    reply = await ask("tools/call", name="react", arguments={"task": "t"})
    assert (reply["resultType"], reply["structuredContent"]["status"]) == ("complete", "completed")
