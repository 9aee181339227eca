"""A run that is resumed after an upgrade repeats no side effect."""

from itertools import count

import pytest

from mullwork import Engine, Strategy, ToolCall, as_tool
from mullwork.testing import FakeModel
from scripted import plan_of, resumed, scripted


@pytest.fixture
def sent():
    return []


@pytest.fixture
def tools(sent):
    def send(text: str) -> str:
        sent.append(text)
        return "sent"

    return [as_tool(send)]


def wordy():
    """It never words its call in the same way twice."""
    wordings = count(1)

    def respond(request):
        if request.messages[-1].role == "tool":
            return "done"
        return ToolCall(name="send", arguments={"text": f"wording {next(wordings)}"})

    return respond


def with_other_prompts(entries):
    return [e.model_copy(update={"digest": "old"}) if e.kind == "model" else e for e in entries]


def until_the_call(entries):
    return entries[: next(at for at, entry in enumerate(entries) if entry.kind == "tool") + 1]


@pytest.mark.parametrize("strategy", ["react", "plan", "self_correct"])
@pytest.mark.parametrize("in_flight", [False, True])
async def test_the_reply_that_led_to_a_call_stands_whatever_the_prompt(
    tools, sent, strategy, in_flight
):
    model = scripted(plan=plan_of(("send it", [])), answer=wordy(), review="PASS")
    async with Engine() as engine:
        run = await engine.prepare(strategy, "the task", model=model, tools=tools)
        await run.execute()
        *earlier, call = with_other_prompts(until_the_call(run.journal.entries))
        if in_flight:
            call = call.model_copy(update={"state": "started", "response": None})
        result = await resumed(run, [*earlier, call]).execute()
    assert (sent, result.answer) == (["wording 1"], "done")
    assert any("was not repeated" in note for note in result.notes) == in_flight


class Sender(Strategy):
    name = "sender"
    asks_first = False

    async def run(self, ctx):
        if self.asks_first:
            await ctx.ask("A new first step.", label="new")
        reply = await ctx.ask("Send it.", tools=ctx.tools)
        return await ctx.call_tool(reply.tool_calls[0])


async def test_if_the_strategy_takes_another_path_the_earlier_call_stands_in(
    tools, sent, monkeypatch
):
    async with Engine(strategies=[Sender]) as engine:
        run = await engine.prepare("sender", "the task", model=FakeModel(wordy()), tools=tools)
        await run.execute()
        monkeypatch.setattr(Sender, "asks_first", True)
        again = resumed(run, with_other_prompts(run.journal.entries))
        result = await again.execute()
        once_more = await resumed(run, with_other_prompts(again.journal.entries)).execute()
    assert sent == ["wording 1"]
    assert result.answer.endswith("The earlier call gave:\nsent")
    assert '"wording 3"} may be the same action, so it was not made' in result.notes[0]
    assert once_more.answer == result.answer
