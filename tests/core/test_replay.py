import random

import anyio
import pytest

from mullwork import Budget, Engine, Message, Request, Strategy, ToolCall, as_tool
from mullwork.core.effects.model_call import hashed_form
from mullwork.core.journal import Journal, digest
from mullwork.core.runner.run import Run
from mullwork.core.types.model import ToolSpec
from mullwork.testing import FakeModel
from scripted import EVERY_STRATEGY, plan_of, resumed, scripted, try_number

NEVER = {"regex": "never said"}
everywhere = pytest.mark.parametrize(
    ("name", "options"), EVERY_STRATEGY.values(), ids=EVERY_STRATEGY
)


def jittery():
    """Its branches finish in any order, and no two requests get the same answer."""
    delays = random.Random(1)

    def after_a_while(reply):
        async def respond(request):
            await anyio.sleep(delays.random() / 200)
            return reply(request)

        return respond

    unique = after_a_while(lambda request: f"text {digest(request.text)}")
    score = after_a_while(lambda request: f"Score: {int(digest(request.text), 16) % 10}")
    return scripted(answer=unique, step=unique, propose=unique, rate_step=score)


async def with_saves(prepared):
    """Run it, and keep what a crash after each save would have left."""
    stored, states = {}, []

    async def sink(entries):
        stored.update({entry.key: entry for entry in entries})
        states.append(list(stored.values()))

    run = Run(prepared.job, prepared.runtime, "seed", Journal(sink=sink))
    return run, await run.execute(), states


@everywhere
async def test_a_run_resumed_from_any_point_pays_for_no_finished_call(name, options):
    model = jittery()
    async with Engine() as engine:
        prepared = await engine.prepare(name, "the task", model=model, check=NEVER, **options)
        run, whole, states = await with_saves(prepared)
        for entries in [*states[:: max(1, len(states) // 5)], states[-1]]:
            model.requests.clear()
            again = resumed(run, entries, top_ups=(Budget(calls=500, tokens=10**7),))
            result = await again.execute()
            before = [entry for entry in entries if entry.kind == "model"]
            assert (result.status, result.verdict) == ("completed", "rejected")
            assert result.usage.calls == len(before) + len(model.requests)
            now = [
                entry for entry in again.journal.entries if entry.kind == "model" and entry.finished
            ]
            assert len({entry.id for entry in now}) == len(now), "a decision was made afresh"
        assert (result.answer, model.requests) == (whole.answer, [])


async def test_branches_cancelled_by_a_pass_are_not_started_again():
    class Race(Strategy):
        name = "race"

        async def run(self, ctx):
            tasks = map(ctx.task.varied, range(4))
            async with ctx.as_completed(lambda own, task: own.attempt(task=task), tasks) as racing:
                async for attempt in racing:
                    if attempt.passed:
                        break

    async def respond(request):
        await anyio.sleep(3_600 if try_number(request) == 3 else 0.001)
        return "right" if try_number(request) == 4 else ""

    model = FakeModel(respond)
    async with Engine() as engine:
        run = await engine.prepare(Race, "the task", model=model, check={"regex": "right"})
        assert (await run.execute()).verdict == "verified"
        assert len(model.requests) == 4
        assert (await resumed(run, run.journal.entries).execute()).verdict == "verified"
    assert len(model.requests) == 4


async def test_a_top_up_leaves_the_wrap_up_behind_and_goes_on():
    model = scripted(answer=lambda request: "whole" if "third" in request.text else "partial")
    async with Engine() as engine:
        run = await engine.prepare("plan", "the task", model=model, budget={"calls": 3})
        stopped = await run.execute()
        result = await resumed(run, run.journal.entries, top_ups=(Budget(calls=3),)).execute()
    assert (stopped.status, stopped.answer) == ("stopped", "partial")
    assert (result.status, result.answer, result.usage.calls) == ("completed", "whole", 6)


async def test_a_tool_with_side_effects_that_was_in_flight_is_not_repeated():
    sent = []

    def send() -> str:
        sent.append(1)
        return "sent"

    def step(request):
        last = request.messages[-1]
        return last.content if last.role == "tool" else ToolCall(name="send")

    model = scripted(plan=plan_of(("send it", [])), answer=step)
    async with Engine() as engine:
        prepared = await engine.prepare("plan", "the task", model=model, tools=[as_tool(send)])
        run, _, states = await with_saves(prepared)
        crash = next(s for s in states if any(e.kind == "tool" and not e.finished for e in s))
        result = await resumed(run, crash).execute()
    assert sent == [1]
    assert "was not repeated" in result.notes[0]


async def test_a_cancelled_run_keeps_its_best_attempt_and_starts_nothing_more():
    async def respond(request):
        if try_number(request) == 2:
            run.cancel()
        return "so far"

    model = FakeModel(respond)
    async with Engine() as engine:
        run = await engine.prepare("retry", "the task", model=model, check=NEVER)
        result = await run.execute()
    assert (result.status, result.answer, len(model.requests)) == ("cancelled", "so far", 2)


def test_a_new_field_of_a_request_changes_no_stored_key():
    class Later(Request):
        attachments: tuple[str, ...] = ()

    call = ToolCall(name="add", arguments={"a": 1}, id="c", echo={"k": 1})
    turn = Message(role="assistant", content="é", tool_calls=(call,))
    request = Later(messages=(turn,), tools=(ToolSpec(name="add"),), json_schema={"type": "null"})
    assert digest(hashed_form(request)) == "7887a4b059402567"
