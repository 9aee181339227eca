import anyio
import pytest
from pydantic import TypeAdapter

from mullwork import Engine, Event, Refused, Strategy, ToolCall, run, stream
from mullwork.testing import FakeModel
from scripted import scripted


def add(a: int, b: int) -> int:
    return a + b


class Stalled(FakeModel):
    """Gives one wrong answer, and never another."""

    def __init__(self):
        super().__init__(self._respond_once)
        self.waiting, self.was_cancelled = anyio.Event(), False

    async def _respond_once(self, request):
        if len(self.requests) == 1:
            return "wrong"
        self.waiting.set()
        try:
            await anyio.sleep_forever()
        finally:
            self.was_cancelled = True


def stalling(model):
    return stream("retry", "t", model=model, check={"regex": "right"})


async def events_of(using, **arguments):
    async with stream(using, "t", **arguments) as events:
        return [event async for event in events]


async def test_events_are_plain_data_in_order_and_end_with_the_result():
    call = ToolCall(name="add", arguments={"a": 40, "b": 2})
    model = FakeModel(lambda r: "42" if r.messages[-1].role == "tool" else call)
    events = await events_of("react", model=model, tools=[add], check={"regex": "42"})
    kinds = ["reply", "tool_call", "tool_result", "reply", "attempt", "attempt", "result"]
    assert [event.kind for event in events] == kinds
    _, called, returned, reply, unchecked, checked, last = events
    assert (called.arguments, returned.id, returned.text) == (call.arguments, called.id, "42")
    assert (reply.text, unchecked.verdict, checked.verdict) == ("42", "unchecked", "verified")
    assert (last.result.status, last.result.answer) == ("completed", "42")
    as_json = TypeAdapter(list[Event])
    assert as_json.validate_json(as_json.dump_json(events)) == events


async def test_an_event_comes_while_the_run_is_under_way():
    heard = anyio.Event()

    class Waits(Strategy):
        name = "waits"

        async def run(self, ctx):
            ctx.say("Ready?")
            await heard.wait()
            return "done"

    async with stream(Waits, "t", model=scripted(), budget={"seconds": 20}) as events:
        assert ((await anext(events)).text, events.result.status) == ("Ready?", "running")
        heard.set()
        assert [event async for event in events][-1].result.status == "completed"


async def test_a_routes_choice_is_an_event_and_a_plans_step_is_no_attempt():
    routes = [{"name": "a", "keywords": ["t"], "strategy": "plan"}]
    events = await events_of("route", model=scripted(), routes=routes)
    branch, mark = events[:2]
    assert (branch.label, mark.id, mark.why) == ("route", branch.id, 'keyword "t"')
    assert {event.answer for event in events if event.kind == "attempt"} == {"an answer"}


async def test_a_check_that_is_running_is_said_to_be():
    async with stream("retry", "t", model=scripted(), check={"regex": "answer"}) as events:
        summaries = [event.summary async for event in events if event.kind == "attempt"]
    assert summaries[0] == "the check is running" != summaries[-1]


async def test_no_attempt_is_verified_before_its_holdout_has_run():
    arguments = {"check": {"regex": "answer"}, "holdout": {"regex": "other"}}
    events = await events_of("react", model=scripted(), **arguments)
    verdicts = [event.verdict for event in events if event.kind == "attempt"]
    assert ("verified" in verdicts, verdicts[-1]) == (False, "rejected")


async def test_leaving_early_cancels_the_run_and_keeps_its_best_answer_and_cost():
    model = Stalled()
    async with stalling(model) as events:
        await model.waiting.wait()
    result = events.result
    assert (result.status, result.answer, result.usage.calls) == ("cancelled", "wrong", 2)
    assert model.was_cancelled


async def test_leaving_at_once_asks_nothing():
    model = Stalled()
    async with stalling(model) as events:
        pass
    assert (events.result.status, model.requests) == ("cancelled", [])


async def test_the_readers_own_error_or_cancellation_ends_the_run_and_passes_through():
    failing, cancelled = Stalled(), Stalled()
    with pytest.raises(KeyError):
        async with stalling(failing):
            await failing.waiting.wait()
            raise KeyError
    with anyio.CancelScope() as scope:
        async with stalling(cancelled) as events:
            await cancelled.waiting.wait()
            scope.cancel()
            await anyio.sleep_forever()
    assert failing.was_cancelled and cancelled.was_cancelled and scope.cancelled_caught
    assert events.result.status == "cancelled"


async def test_a_mistake_is_refused_before_the_block():
    with pytest.raises(Refused, match="regex"):
        async with Engine().stream("react", "t", model=scripted(), check={"regex": "("}):
            pytest.fail("The block ran.")


async def test_a_streamed_result_can_be_followed_up():
    model = scripted()
    events = await events_of("react", model=model)
    await run("react", "u", from_run=events[-1].result)
    assert [turn.content for turn in model.requests[-1].messages] == ["t", "an answer", "u"]
