"""What must hold over both transports, in both eras of the protocol."""

import json

import anyio
import pytest
from mcp import MCPError

from serving import call, eventually, refusal


async def run_of(client, task):
    """The run that a call, which is still waiting, began."""
    runs = (await call(client, "get_run"))["runs"]
    return next((run for run in runs if task[:30] in run["task"]), None)


async def status_is(client, run_id, status):
    return (await call(client, "get_run", run_id=run_id, wait=0))["status"] == status


async def test_both_forms_of_a_result_carry_the_answer_verdict_and_run_id(any_client):
    arguments = {"task": '<say>line "1"\nline 2</say>', "check": {"regex": "2"}}
    reply = await any_client.call_tool("self_correct", arguments)
    result, text = reply.structured_content, reply.content[0].text
    assert not reply.is_error
    assert (result["status"], result["verdict"]) == ("completed", "verified")
    assert (result["answer"], result["truncated"]) == ('line "1"\nline 2', False)
    assert (result["usage"]["calls"], result["usage"]["usd"]) == (1, None)
    assert all(result[name] in text for name in ("answer", "verdict", "run_id"))
    trace = json.loads((await any_client.read_resource(result["trace_uri"])).contents[0].text)
    assert (trace["format"], trace["result"]["answer"]) == (1, result["answer"])


async def test_a_misspelt_check_is_refused_before_any_model_call(any_client, endpoint):
    assert "'check'" in await refusal(any_client, "react", task="misspelt", chek={"regex": "x"})
    assert not endpoint.asked("misspelt")


async def test_a_run_outlives_its_call_and_the_same_call_joins_it(any_client, endpoint):
    with endpoint.held("late") as task:
        first = await call(any_client, "react", task=task, wait=0.05)
        again = await call(any_client, "react", task=task, wait=0)
    assert (first["status"], again["run_id"]) == ("running", first["run_id"])
    assert "get_run" in first["next"] and "joined" in again["notes"][-1]
    assert (await call(any_client, "get_run", run_id=first["run_id"]))["answer"] == "late"
    assert len(endpoint.asked(task)) == 1


async def test_progress_increases_and_carries_what_a_strategy_says(any_client, endpoint):
    heard = []

    async def hear(progress, total, message):
        heard.append((progress, message))

    async with anyio.create_task_group() as group:
        with endpoint.held() as task:
            group.start_soon(lambda: any_client.call_tool("noisy", {"task": task}, None, hear))
            await eventually(lambda: "thinking aloud" in dict(heard).values())
    assert [progress for progress, _ in heard] == list(range(1, len(heard) + 1))
    assert (await run_of(any_client, task))["run_id"] in heard[0][1]


async def test_cancelling_a_waiting_call_cancels_its_run_which_can_resume(any_client, endpoint):
    with endpoint.held() as task:
        async with anyio.create_task_group() as group:
            group.start_soon(any_client.call_tool, "react", {"task": task})
            await eventually(lambda: endpoint.asked(task))
            run_id = (await run_of(any_client, task))["run_id"]
            group.cancel_scope.cancel()
        await eventually(lambda: status_is(any_client, run_id, "cancelled"))
    resumed = await call(any_client, "resume_run", run_id=run_id)
    assert (resumed["status"], resumed["answer"]) == ("completed", "done")


async def test_cancelling_get_run_leaves_the_run_and_cancel_run_stops_it(any_client, endpoint):
    with endpoint.held() as task:
        run_id = (await call(any_client, "react", task=task, wait=0))["run_id"]
        with anyio.move_on_after(0.2):
            await any_client.call_tool("get_run", {"run_id": run_id})
        assert (await call(any_client, "get_run", run_id=run_id, wait=0.1))["status"] == "running"
        reply = await any_client.call_tool("cancel_run", {"run_id": run_id})
    assert (reply.structured_content["status"], reply.is_error) == ("cancelled", False)


async def test_a_resource_that_is_not_there_is_invalid_params_with_its_uri(any_client):
    for uri in (
        f"mullwork://runs/{'0' * 24}",
        f"mullwork://runs/{'0' * 24}/trace",
        "mullwork://strategies/nothing",
        "mullwork://strategies/vote",
        "file:///nothing",
    ):
        with pytest.raises(MCPError) as raised:
            await any_client.read_resource(uri)
        assert (raised.value.code, raised.value.data) == (-32602, {"uri": uri})


async def test_a_trace_of_several_megabytes_can_be_read(any_client):
    task = "語\u2028 " * 200_000
    result = await call(any_client, "react", task=task)
    trace = json.loads((await any_client.read_resource(result["trace_uri"])).contents[0].text)
    assert trace["task"] == task
