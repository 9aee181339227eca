"""Waiting runs in the store, on SQLite and with workers on PostgreSQL."""

import anyio
import pytest

from approving import REFUSED, Desk, respond, task_to
from mullwork import Budget, Refused, Strategy, ToolCall
from mullwork_server.runs.service import UnknownRun
from mullwork_server.runs.settings import Caller
from stored_runs import ME, PATIENCE, configure, finished, job, mullwork, resumed, server, until


@pytest.fixture
def desk(model, tmp_path):
    model.respond = respond
    desk = Desk(tmp_path)
    configure(desk.config)
    return desk


def calling(*texts, tool="write", **fields):
    return job(task_to(tool, *texts), "react", tools=["desk"], check=None, **fields)


def call_id(result):
    (call,) = result.data["waiting"]
    return call["id"]


async def answered(runs, result, approve=True, budget=None):
    await runs.resume(result.run_id, ME, budget, approve={call_id(result): approve})
    return await runs.wait(result.run_id, ME, PATIENCE)


async def test_a_waiting_run_outlasts_its_server_and_holds_no_slot(either_store, desk, model):
    configure(f"{desk.config}\n[runs]\nat_once = 1\nqueued = 0\nkeep_runs = 1")
    async with server() as runs:
        waiting = await finished(runs, calling("one", "two"))
        assert waiting.status == "waiting"
        model.respond = lambda request: "42"
        assert [(await finished(runs)).status for _ in range(2)] == ["completed"] * 2
    model.respond = respond
    async with server() as runs:
        assert [each.status for each in await runs.recent(ME)] == ["completed", "waiting"]
        assert await runs.wait(waiting.run_id, ME, PATIENCE) == waiting and not desk.calls
        result = await answered(runs, await answered(runs, waiting), approve=False)
    assert (result.answer, result.usage.calls, desk.calls) == (f"one | {REFUSED}", 2, ["write"])


async def test_a_repeated_answer_does_not_approve_the_next_call(either_store, desk):
    async with server() as runs:
        first = await finished(runs, calling("one", "two"))
        await runs.mark_shown(first)
        await runs.resume(first.run_id, ME, approve=True)
        second = await runs.wait(first.run_id, ME, PATIENCE)
        with pytest.raises(Refused, match="have not been shown"):
            await runs.resume(first.run_id, ME, approve=True)
        with pytest.raises(Refused, match="answered already"):
            await answered(runs, first)
        assert await runs.wait(first.run_id, ME, 0) == second and desk.calls == ["write"]


async def test_of_answers_that_come_at_once_one_counts(either_store, desk):
    refusals = []

    async def approve():
        try:
            await answered(runs, waiting)
        except Refused as refusal:
            refusals.append(refusal)

    async with server() as runs:
        waiting = await finished(runs, calling("one", "two"))
        async with anyio.create_task_group() as group:
            for _ in range(4):
                group.start_soon(approve)
    assert (len(refusals), desk.calls) == (3, ["write"])


async def test_only_a_waiting_run_takes_an_answer_and_it_needs_one(desk):
    async with server() as runs:
        waiting = await finished(runs, calling("one"))
        for budget in (None, Budget(calls=5)):
            with pytest.raises(Refused, match="waiting for approval"):
                await runs.resume(waiting.run_id, ME, budget)
        with pytest.raises(UnknownRun):
            await runs.resume(waiting.run_id, Caller("eve"), approve={call_id(waiting): True})
        assert (await answered(runs, waiting)).answer == "one"
        with pytest.raises(Refused, match="is completed, and has no call to approve"):
            await answered(runs, waiting)


class WriteThenAsk(Strategy):
    name = "write_then_ask"

    async def run(self, ctx):
        await ctx.call_tool(ToolCall(name="write"))
        return "".join([(await ctx.ask()).text for _ in range(2)])


@pytest.mark.parametrize(("more", "status"), [(None, "stopped"), (Budget(calls=1), "completed")])
async def test_an_answer_can_come_with_more_budget(desk, model, more, status):
    model.respond = lambda request: "ok"
    asked = job("Go.", "write_then_ask", tools=["desk"], check=None, budget={"calls": 1})
    async with server(WriteThenAsk) as runs:
        result = await answered(runs, await finished(runs, asked), budget=more)
    assert (result.status, desk.calls) == (status, ["write"])


async def test_a_cancelled_run_takes_no_answer_and_asks_again_if_resumed(either_store, desk):
    async with server() as runs:
        waiting = await finished(runs, calling("one"))
        cancelled = await runs.cancel(waiting.run_id, ME)
        assert (cancelled.status, cancelled.data) == ("cancelled", {})
        with pytest.raises(Refused, match="is cancelled"):
            await answered(runs, waiting)
        assert (await resumed(runs, waiting.run_id)).data == waiting.data and not desk.calls


async def test_the_same_call_joins_its_waiting_run(desk, model):
    asked = calling("one")
    async with server() as runs:
        assert await finished(runs, asked) == await finished(runs, asked)
    assert len(model.requests) == 1


async def test_an_approved_call_is_not_made_again_after_a_kill(desk):
    async with server() as runs:
        waiting = await finished(runs, calling("one", tool="hang"))
        with mullwork("resume", waiting.run_id, "--approve", call_id(waiting)):
            await until(lambda: desk.calls)
        result = await resumed(runs, waiting.run_id)
    assert (result.status, desk.calls) == ("completed", ["hang"])
    assert "not repeated" in result.notes[0]


async def test_an_approved_call_is_not_sent_again_when_its_server_dies(desk):
    async with server() as runs:
        await answered(runs, await finished(runs, calling("one", tool="die_once")))
    assert desk.calls == ["die_once"]


async def test_a_call_says_so_if_a_key_in_it_is_hidden(desk, monkeypatch):
    key = "sk-canary-4f9c2b7e81d6a035"
    monkeypatch.setenv("OPENAI_API_KEY", key)

    class Leak(Strategy):
        name = "leak"

        async def run(self, ctx):
            return await ctx.call_tool(ToolCall(name="write", arguments={"text": key}))

    async with server(Leak) as runs:
        result = await finished(runs, job("Go.", "leak", tools=["desk"], check=None))
    (call,) = result.data["waiting"]
    assert (call["arguments"], call["redacted"]) == ({"text": "[redacted]"}, True)
    assert "holds one of the configured keys" in result.notes[0] and key not in repr(result)
