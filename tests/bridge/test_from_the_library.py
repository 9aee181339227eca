import asyncio
import os

import pytest

from mullwork import Engine, McpServer, Refused, ToolCall, run, stream
from mullwork.testing import FakeModel

KEY = "canary-4f9a7c1e5b3d8a60"


def calling(name, **arguments):
    call = ToolCall(name=name, arguments=arguments)
    return FakeModel(lambda r: r.messages[-1].content if r.messages[-1].role == "tool" else call)


def has_ended(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


async def test_a_server_in_tools_stands_beside_functions_and_ends_with_the_run(plain):
    def echo() -> str:
        return "the function"

    model, server = calling("pid"), McpServer(**plain(include=["pid", "echo"]))
    result = await run("react", "t", model=model, tools=[echo, server])
    assert [tool.name for tool in model.requests[0].tools] == ["echo", "mcp_server_1__echo", "pid"]
    assert plain.started == [int(result.answer)] and has_ended(int(result.answer))


async def test_an_engine_keeps_one_server_for_runs_in_separate_tasks_as_in_a_notebook(plain):
    engine = Engine(mcp_servers={"plain": plain()})
    routes = [{"name": "a", "tools": [McpServer(**plain())]}]
    cells = [
        engine.__aenter__(),
        engine.run("react", "t", model=calling("pid"), tools=["plain.pid"]),
        engine.run("route", "t", model=calling("pid"), routes=routes, method="cascade"),
        engine.aclose(),
    ]
    _, first, second, _ = [await asyncio.create_task(cell) for cell in cells]
    assert plain.started == [int(first.answer)] == [int(second.answer)]
    assert has_ended(plain.started[0])


def test_an_engine_starts_its_server_again_in_another_loop(plain):
    engine = Engine(mcp_servers={"plain": plain()})
    for _ in range(2):
        result = asyncio.run(engine.run("react", "t", model=calling("pid"), tools=["plain"]))
        assert int(result.answer) == plain.started[-1]
    asyncio.run(engine.aclose())
    assert list(map(has_ended, plain.started)) == [True, True]


async def test_a_server_that_cannot_start_is_refused_without_its_key(plain):
    model, server = calling("pid"), McpServer(**plain("crash", env={"DOCS_TOKEN": KEY}))
    with pytest.raises(Refused, match=r"did not start.*the token \[redacted\] is wrong"):
        await run("react", "t", model=model, tools=[server])
    with pytest.raises(Refused, match="needs a `command` or a `url`"):
        await run("react", "t", model=model, tools=[McpServer()])
    assert model.requests == []


async def test_a_tool_that_asks_is_not_called_and_ends_a_stream_as_waiting(plain):
    tools = [McpServer(**plain(ask=["write"]))]
    async with stream("react", "t", model=calling("write"), tools=tools) as events:
        assert [event.kind async for event in events] == ["reply", "result"]
    assert (events.result.status, plain.calls) == ("waiting", [])
    with pytest.raises(Refused, match="waiting for approval"):
        await run("react", "u", from_run=events.result)
