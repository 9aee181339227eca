"""What was paid for reaches the answer, and a spent budget ends the work."""

import anyio
import pytest

from mullwork import Engine, Reply, StepStrategy, Strategy, ToolCall, Vote, as_tool, assistant, user
from mullwork.core.types.errors import ContextOverflow
from mullwork.testing import FakeModel
from scripted import asked, scripted, solve, try_number

LONG = "a finding " * 1_100


@as_tool(read_only=True)
def page(number: int) -> str:
    return LONG


def reader(window=10**9, **settings):
    def respond(request):
        if len(request.text) > window:
            raise ContextOverflow("Too long.")
        call = ToolCall(name="page", arguments={"number": len(request.messages)})
        return call if request.tools else "what I found"

    return FakeModel(respond, **settings)


@pytest.mark.parametrize("protocol", ["native", "xml"])
@pytest.mark.parametrize("budget", [{"tokens": 14_000}, {"usd": 0.014}])
async def test_react_answers_from_a_history_that_outgrew_the_reserve(budget, protocol):
    model = reader(usd_per_token=1e-6)
    result = await solve("react", model, tools=[page], budget=budget, protocol=protocol)
    assert (result.status, result.answer) == ("stopped", "what I found")
    assert result.usage.usd <= 0.014
    assert "a finding" in model.requests[-1].text
    assert "shortened" in result.notes[0]


async def test_react_answers_from_a_history_that_outgrew_the_window():
    result = await solve("react", reader(24_000, context_tokens=6_000), tools=[page])
    assert (result.status, result.answer) == ("completed", "what I found")


@pytest.mark.parametrize(("name", "tokens"), [("plan", 12_000), ("tree_search", 6_000)])
async def test_long_steps_still_end_in_an_answer(name, tokens):
    model = scripted(step=LONG, propose=lambda request: f"{try_number(request)} {LONG}")
    result = await solve(name, model, budget={"tokens": tokens})
    assert (result.status, result.answer) == ("stopped", "an answer")
    assert "a finding" in asked(model, "answer")[-1].text
    assert "shortened" in result.notes[-1]


@pytest.mark.parametrize("calls", [1, 2])
async def test_rag_keeps_its_answer_if_the_citations_cannot_be_mended(tmp_path, calls):
    (tmp_path / "a.md").write_text("Refunds take nine days.")
    model = FakeModel(lambda request: "Nine days." if len(request.messages) == 1 else Reply())
    result = await solve("rag", model, files=["a.md"], workspace=tmp_path, budget={"calls": calls})
    assert (result.answer, result.notes) == ("Nine days.", ["The answer cites no passage."])


async def test_a_draft_stands_if_its_rewrite_does_not_fit():
    class Polished(Strategy):
        name = "polished"

        async def run(self, ctx):
            return (await ctx.ask()).text

        async def on_post_process(self, ctx):
            ctx.messages.append(user("Polish it."))

    result = await solve(Polished, FakeModel("draft"), check={"regex": "dr"}, budget={"calls": 1})
    assert (result.status, result.answer, result.verdict) == ("stopped", "draft", "verified")


async def test_a_last_attempt_with_no_answer_does_not_hide_an_earlier_one():
    class Twice(Strategy):
        name = "twice"

        async def run(self, ctx):
            await ctx.attempt()
            return await ctx.attempt(task=ctx.task.varied(1))

    model = FakeModel(lambda request: "wrong" if try_number(request) == 1 else Reply())
    result = await solve(Twice, model, check={"regex": "right"})
    assert (result.answer, result.verdict) == ("wrong", "rejected")


@pytest.mark.parametrize("calls", [2, 50])
async def test_on_limited_may_answer_through_the_conversation(calls):
    class Endless(StepStrategy):
        name = "endless"

        async def single_execute(self, ctx):
            await ctx.ask()
            return True

        async def on_limited(self, ctx):
            ctx.messages.append(assistant("I stopped here."))

    result = await solve(Endless, FakeModel("more"), budget={"calls": calls})
    assert result.answer == "I stopped here."


async def test_parallel_branches_may_all_overflow_before_they_retrieve(tmp_path):
    (tmp_path / "a.md").write_text(f"{LONG}\n" * 5)
    models = {name: reader(20_000, delay=0.01) for name in "abcdefg"}
    vote = Vote(models=list(models))
    result = await solve(vote, None, files=["a.md"], workspace=tmp_path, models=models)
    assert (result.status, result.verdict) == ("completed", "agreed")


async def test_a_task_that_does_not_fit_is_sent_once():
    model = reader(1)
    result = await solve("retry", model, budget={"calls": 500})
    assert (result.status, len(model.requests)) == ("failed", 1)


async def test_files_are_left_untouched_once_the_calls_have_run_out(tmp_path):
    for number in range(30):
        (tmp_path / f"{number}.txt").write_text("text")
    async with Engine(workspace=tmp_path) as engine:
        run = await engine.prepare(
            "react", "Read it.", each="*.txt", model=FakeModel("ok"), budget={"calls": 2}
        )
        rows = (await run.execute()).data["items"]
    assert [row["detail"] for row in rows if not row["answer"]] == ["the calls budget ran out"] * 28
    assert sum(entry.kind == "branch" for entry in run.journal.entries) < 20


async def test_a_strategy_that_ignores_the_end_of_its_budget_is_ended():
    class Stubborn(Strategy):
        name = "stubborn"

        async def run(self, ctx):
            for _ in range(5_000):
                try:
                    await ctx.submit((await ctx.ask()).text)
                except Exception:
                    continue
            return "it went on"

    result = await solve(Stubborn, FakeModel("so far"), budget={"calls": 1})
    assert (result.status, result.answer) == ("stopped", "so far")
    assert "calls budget" in result.detail


@pytest.mark.parametrize(("fault", "status"), [(None, "stopped"), (KeyError, "failed")])
async def test_a_budget_that_ends_inside_a_task_group_is_no_failure(fault, status):
    class Grouped(Strategy):
        name = "grouped"

        async def run(self, ctx):
            await ctx.attempt()
            async with anyio.create_task_group(), anyio.create_task_group():
                if fault:
                    raise fault
                await ctx.attempt()

    result = await solve(Grouped, FakeModel("paid for"), budget={"calls": 1})
    assert (result.status, result.answer) == (status, "paid for")
