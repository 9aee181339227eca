"""Tools that ask, in the library."""

import asyncio
import time
from contextlib import suppress
from types import SimpleNamespace

import anyio
import pytest

from mullwork import Engine, Refused, Strategy, ToolCall, as_tool
from mullwork.core.journal import Journal
from mullwork.core.runner.run import Run
from mullwork.testing import FakeModel


def send(to):
    return ToolCall(name="send", arguments={"to": to})


def calling(*calls):
    """Makes the calls in one reply, and answers with their results."""

    def respond(request):
        results = [turn.content for turn in request.messages if turn.role == "tool"]
        return " | ".join(results) if results else list(calls)

    return FakeModel(respond)


def workflow(run, **hooks):
    return type("Own", (Strategy,), {"name": "own", "run": lambda _, ctx: run(ctx), **hooks})


async def send_or_ask(ctx, to):
    return await ctx.call_tool(send(to)) if to else (await ctx.ask()).text


def recipients(result):
    assert result.status == "waiting", result
    return [call["arguments"]["to"] for call in result.data["waiting"]]


@pytest.fixture
def sent():
    return []


@pytest.fixture
async def prepare(sent, tmp_path):
    async def prepare(using, model=None, how=None, **arguments):
        @as_tool(ask=True, **how or {})
        async def send(to: str) -> str:
            sent.append(to)
            if to == "nowhere":
                await anyio.sleep_forever()
            return f"sent to {to}"

        model = model or FakeModel(lambda request: "fine")
        return await engine.prepare(using, "Write.", model=model, tools=[send], **arguments)

    async with Engine(workspace=tmp_path) as engine:
        yield prepare


async def after(run, approve):
    run.decide(approve)
    return await run.execute()


async def test_a_call_waits_and_is_made_once_when_approved_with_nothing_paid_twice(prepare, sent):
    model = calling(send("ann"))
    run = await prepare("react", model)
    result = await run.execute()
    (call,) = result.data["waiting"]
    assert call == {"id": call["id"], "tool": "send", "arguments": {"to": "ann"}}
    assert result.detail == 'needs approval of send {"to": "ann"}'
    assert await run.execute() == result and sent == []
    result = await after(run, True)
    assert (result.status, result.answer, result.notes) == ("completed", "sent to ann", [])
    assert (sent, len(model.requests), "waiting" in result.data) == (["ann"], 2, False)
    with pytest.raises(Refused, match="not waiting"):
        run.decide(True)


async def test_a_refusal_goes_to_the_model_as_text(prepare, sent):
    run = await prepare("react", calling(send("ann")))
    await run.execute()
    result = await after(run, False)
    assert result.answer.startswith("Error: send was not run. The user refused")
    assert (sent, result.notes) == ([], ["A call to send was refused, and was not made."])


async def test_a_run_is_followed_up_only_once_it_no_longer_waits(prepare):
    run = await prepare("react", calling(send("ann")))
    with pytest.raises(Refused, match="waiting for approval"):
        await prepare("react", from_run=await run.execute())
    follow_up = await prepare("react", from_run=await after(run, True))
    assert [turn.content for turn in follow_up.job.task.messages] == ["Write.", "sent to ann"]


async def test_a_cancelled_run_can_no_longer_be_approved(prepare):
    run = await prepare("react", calling(send("ann")))
    await run.execute()
    run.cancel()
    assert (await run.execute()).status == "cancelled"
    with pytest.raises(Refused, match="not waiting"):
        run.decide(True)


async def test_each_call_of_a_reply_is_asked_about_even_if_they_are_alike(prepare, sent):
    run = await prepare("react", calling(send("ann"), send("ann"), send("bob")))
    first = await run.execute()
    second = await after(run, True)
    assert (recipients(second), sent) == (["ann"], ["ann"])
    with pytest.raises(Refused, match="answered already"):
        run.decide({first.data["waiting"][0]["id"]: True})
    with pytest.raises(Refused, match="true or false"):
        run.decide("no")
    assert recipients(await after(run, False)) == ["bob"]
    assert (await after(run, True)).status == "completed" and sent == ["ann", "bob"]


async def test_a_call_that_could_not_be_made_is_not_asked_about(prepare):
    run = await prepare("react", calling(ToolCall(name="send", arguments={})))
    result = await run.execute()
    assert result.status == "completed" and "send was not run" in result.answer


async def test_a_resume_that_makes_another_call_asks_again(prepare, sent):
    names = iter(["ann", "eve", "eve"])
    run = await prepare(workflow(lambda ctx: ctx.call_tool(send(next(names)))))
    assert recipients(await run.execute()) == ["ann"]
    assert (recipients(await after(run, True)), sent) == (["eve"], [])
    assert (await after(run, True)).answer == "sent to eve"


@pytest.mark.parametrize("read_only", [False, True])
async def test_an_approved_call_that_was_cut_short_is_not_made_again(prepare, sent, read_only):
    run = await prepare("react", calling(send("nowhere")), {"read_only": read_only})
    await run.execute()
    async with anyio.create_task_group() as group:
        group.start_soon(after, run, True)
        while not sent:
            await anyio.sleep(0.01)
        run.cancel()
    result = await Run(run.job, run.runtime, run.id, Journal(run.journal.entries)).execute()
    assert "may or may not have taken effect" in result.answer and sent == ["nowhere"]


async def test_the_time_that_a_person_takes_is_not_counted(prepare, monkeypatch):
    run = await prepare("react", calling(send("ann")), budget={"seconds": 600})
    await run.execute()
    before, later = run.journal.now(), SimpleNamespace(monotonic=lambda: time.monotonic() + 3_600)
    monkeypatch.setattr("mullwork.core.journal.time", later)
    result = await after(run, True)
    assert result.status == "completed" and 0 < before <= run.journal.now() < 600


async def test_parallel_branches_finish_and_their_calls_are_answered_one_by_one(prepare, sent):
    async def all_at_once(ctx):
        return ", ".join(await ctx.map(send_or_ask, ["ann", "bob", ""]))

    async def slowly(request):
        await anyio.wait_all_tasks_blocked()
        return "fine"

    model = FakeModel(slowly)
    run = await prepare(workflow(all_at_once), model, {"allow_repeats": True})
    result = await run.execute()
    assert recipients(result) == ["ann", "bob"]
    ann, bob = result.data["waiting"]
    assert (await after(run, {bob["id"]: True})).data["waiting"] == [ann]
    result = await after(run, True)
    assert (result.answer, result.usage.calls) == ("sent to ann, sent to bob, fine", 1)
    assert sent == ["bob", "ann"]


async def test_a_call_in_a_branch_that_the_strategy_left_is_not_asked_about(prepare, sent):
    async def first(ctx):
        async with ctx.as_completed(send_or_ask, ["ann", ""]) as results:
            return await anext(results)

    result = await (await prepare(workflow(first), how={"read_only": True})).execute()
    assert (result.status, result.answer, sent) == ("completed", "fine", [])


async def test_a_waiting_branch_comes_before_one_that_the_budget_stopped(prepare):
    async def work(ctx, to):
        while not to:
            await ctx.ask()
        await anyio.wait_all_tasks_blocked()
        return await ctx.call_tool(send(to))

    strategy = workflow(lambda ctx: ctx.map(work, ["", "ann"]))
    run = await prepare(strategy, how={"read_only": True}, budget={"calls": 1})
    assert recipients(await run.execute()) == ["ann"]
    assert (await after(run, True)).status == "stopped"


async def test_the_files_of_each_wait_together_and_are_named(prepare, sent, tmp_path):
    for number in range(10):
        (tmp_path / f"{number}.txt").write_text("text")
    run = await prepare("react", calling(send("ann")), {"allow_repeats": True}, each="*.txt")
    result = await run.execute()
    assert [call["file"] for call in result.data["waiting"]] == [f"{n}.txt" for n in range(10)]
    assert result.detail.startswith("needs approval of the 10 tool calls in data.waiting")
    assert result.data["items"][0]["detail"] == "a tool call was not yet approved"
    result = await after(run, True)
    assert (result.status, result.usage.calls, len(sent)) == ("completed", 20, 10)


STEPS = [{"do": "Tell Ann"}, {"do": "Tell her again"}]


@pytest.mark.parametrize(
    ("using", "options"),
    [
        ("self_correct", {}),
        ("vote", {}),
        ("tree_search", {}),
        ("plan", {"steps": STEPS}),
        (workflow(lambda ctx: ctx.attempt("self_correct")), {}),
    ],
)
async def test_a_call_waits_inside_any_strategy(prepare, sent, using, options):
    def respond(request):
        has_called = any(turn.role == "tool" for turn in request.messages)
        return send("ann") if request.tools and not has_called else "Answer: done"

    model, check = FakeModel(respond), {"regex": "done"}
    run = await prepare(using, model, {"allow_repeats": True}, check=check, **options)
    result, approved = await run.execute(), 0
    while result.status == "waiting":
        assert len(sent) == approved
        approved += len(result.data["waiting"])
        result = await after(run, True)
    assert result.verdict == "verified" and len(sent) == approved > 0
    opening = [each for each in model.requests if isinstance(respond(each), ToolCall)]
    assert len(opening) == approved


async def except_exception(ctx):
    with suppress(Exception):
        return await ctx.call_tool(send("ann"))
    return "caught"


async def gathered(ctx):
    return str(*await asyncio.gather(ctx.call_tool(send("ann")), return_exceptions=True))


async def own_task_group(ctx):
    async with anyio.create_task_group() as group:
        group.start_soon(ctx.call_tool, send("ann"))
    return "sent to ann"


@pytest.mark.parametrize("body", [except_exception, gathered, own_task_group])
async def test_a_plug_in_cannot_lose_a_waiting_call_by_handling_errors(prepare, sent, body):
    hooked = []

    async def on_exception(self, ctx, exc):
        hooked.append(exc)
        return "recovered"

    run = await prepare(workflow(body, on_exception=on_exception))
    assert recipients(await run.execute()) == ["ann"]
    assert ((await after(run, True)).answer, sent, hooked) == ("sent to ann", ["ann"], [])


async def test_detail_shows_hidden_characters_and_never_a_part_of_a_call(prepare):
    result = await (await prepare("react", calling(send("é\u202e\U000e0041")))).execute()
    assert result.detail.endswith(r'{"to": "é\u202e\udb40\udc41"}')
    result = await (await prepare("react", calling(send("a" * 400)))).execute()
    assert result.detail == "needs approval of the call to send in data.waiting"
    assert recipients(result) == ["a" * 400]
