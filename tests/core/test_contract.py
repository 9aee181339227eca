import anyio
import pytest
from pydantic import BaseModel

from mullwork import (
    Engine,
    Refused,
    StepStrategy,
    Strategy,
    ToolCall,
    UnknownTool,
    as_tool,
    assistant,
    user,
)
from mullwork.testing import FakeModel
from scripted import scripted, solve

HISTORY = {"system": "Be brief.", "messages": [user("before"), assistant("earlier")]}


def add(a: int, b: int) -> int:
    return a + b


@pytest.mark.parametrize(
    ("category", "roles"),
    [
        ("workflow", ["system", "user", "assistant", "user"]),
        ("agent", ["system", "user", "assistant", "user"]),
        ("agent-mixed", ["system", "user", "assistant", "user"]),
        ("rag", ["system", "user"]),
    ],
)
async def test_each_category_starts_with_its_own_conversation(category, roles):
    async def nothing(self, ctx):
        return None

    base, method = (StepStrategy, "single_execute") if "agent" in category else (Strategy, "run")
    model = FakeModel("written by the engine")
    strategy = type("Idle", (base,), {"name": "idle", "category": category, method: nothing})
    assert (await solve(strategy, model, **HISTORY)).answer == "written by the engine"
    assert [turn.role for turn in model.requests[0].messages] == roles


async def test_the_engine_ends_the_loop_at_its_limit_and_asks_for_an_answer():
    class Endless(StepStrategy):
        name = "endless"
        max_iterations = 3

        async def single_execute(self, ctx):
            ctx.messages.append(user("a round"))
            return True

        async def on_post_process(self, ctx):
            raise AssertionError("the limit is no success")

    model = FakeModel(lambda request: str(request.text.count("a round")))
    result = await solve(Endless, model)
    assert (result.status, result.answer) == ("completed", "3")


async def test_a_rollback_undoes_messages_but_keeps_the_tool_calls_that_ran():
    class Clumsy(StepStrategy):
        name = "clumsy"

        async def single_execute(self, ctx):
            ctx.messages.append(user("undone"))
            await ctx.call_tool(ToolCall(name="add", arguments={"a": 1, "b": 2}))
            raise RuntimeError("slipped")

        async def on_exception(self, ctx, exc):
            return f"{exc}: {[(turn.role, turn.content) for turn in ctx.messages]}"

    result = await solve(Clumsy, scripted(), tools=[add])
    assert result.answer == "slipped: [('user', 'the task'), ('assistant', ''), ('tool', '3')]"


async def test_an_error_that_no_hook_handles_fails_the_run_and_keeps_the_best_attempt():
    class Broken(Strategy):
        name = "broken"

        async def run(self, ctx):
            await ctx.attempt()
            raise KeyError("oops")

    result = await solve(Broken, scripted())
    assert (result.status, result.answer) == ("failed", "an answer")
    assert "KeyError" in result.detail


async def test_a_cancellation_bypasses_on_exception():
    told = []

    class Watcher(Strategy):
        name = "watcher"

        async def run(self, ctx):
            await ctx.ask()

        async def on_exception(self, ctx, exc):
            told.append(exc)

    async with Engine() as engine:
        model = FakeModel(lambda _: run.cancel() or anyio.sleep_forever())
        run = await engine.prepare(Watcher, "the task", model=model)
        assert ((await run.execute()).status, told) == ("cancelled", [])


async def test_on_limited_may_spend_the_reserve():
    class Greedy(Strategy):
        name = "greedy"

        async def run(self, ctx):
            while True:
                await ctx.ask("more")

        async def on_limited(self, ctx):
            return (await ctx.ask("last words")).text

    result = await solve(Greedy, FakeModel(lambda request: request.text), budget={"calls": 3})
    assert (result.status, result.answer, result.usage.calls) == ("stopped", "last words", 3)


async def test_post_processing_comes_before_the_answer_is_written_and_checked():
    class Shouting(Strategy):
        name = "shouting"

        async def run(self, ctx):
            return "draft"

        async def on_post_process(self, ctx):
            ctx.messages.append(user("Now in capitals."))

    model = FakeModel(lambda request: request.messages[-2].content.upper())
    result = await solve(Shouting, model, check={"regex": "DRAFT"})
    assert (result.answer, result.verdict) == ("DRAFT", "verified")


async def test_an_instance_is_copied_for_each_run_but_shares_what_it_was_handed():
    class Counting(Strategy):
        name = "counting"

        def __init__(self, store):
            self.store, self.count, self.seen = store, 0, {"tasks": []}

        async def run(self, ctx):
            self.count += 1
            self.seen["tasks"].append(ctx.task.text)
            self.store.append(ctx.task.text)
            return f"{self.count} {len(self.seen['tasks'])}"

    store = []
    strategy = Counting(store)
    assert [(await solve(strategy, scripted(), task)).answer for task in "ab"] == ["1 1", "1 1"]
    assert store == ["a", "b"]


async def test_options_come_from_the_instance_and_the_call_and_a_slip_is_named():
    class Echo(Strategy):
        name = "echo"

        class Options(BaseModel):
            word: str = "a"
            times: int = 1

        async def run(self, ctx):
            ctx.say("working")
            return self.options.word * self.options.times

    result = await solve(Echo(word="b"), scripted(), times=2)
    assert (result.answer, result.trace) == ("bb", ["working"])
    with pytest.raises(Refused, match="Did you mean 'times'"):
        await solve(Echo, scripted(), time=2)


async def test_call_tool_validates_fills_in_and_raises_for_an_unknown_tool():
    def quiet() -> str:
        return ""

    class Caller(Strategy):
        name = "caller"

        async def run(self, ctx):
            before = list(ctx.messages)
            assert "was not run" in await ctx.call_tool(ToolCall(name="add", arguments={"a": []}))
            assert "returned nothing" in await ctx.call_tool(ToolCall(name="quiet"))
            with pytest.raises(UnknownTool, match="Did you mean 'add'"):
                await ctx.call_tool(ToolCall(name="addd"))
            assert ctx.messages == before
            return "all held"

    assert (await solve(Caller, scripted(), tools=[add, as_tool(quiet)])).answer == "all held"


async def test_nesting_past_the_limit_and_slips_deep_inside_are_refused_before_any_call():
    model, options = scripted(), {}
    for _ in range(5):
        options = {"strategy": "self-correct", "options": options}
    with pytest.raises(Refused, match="more than 6 deep"):
        await solve("plan", model, **options)
    with pytest.raises(Refused, match="Did you mean 'max_depth'"):
        await solve("plan", model, strategy="tree-search", options={"max_dept": 1})
    assert not model.requests
    assert (await solve("plan", model, **options["options"])).status == "completed"


async def test_each_gives_a_row_for_every_file_and_survives_bad_ones(tmp_path):
    for name, data in {"a": b"good", "b": b"poor", "c": b"\0\1\2\3\0\0", "d": b"mute"}.items():
        (tmp_path / f"{name}.txt").write_bytes(data)
    model = FakeModel(lambda r: "" if "mute" in r.text else "ok" if "good" in r.text else "no")
    arguments = {"each": "*.txt", "check": {"regex": "ok"}, "workspace": tmp_path}
    result = await solve("retry", model, **arguments)
    assert (result.status, result.verdict) == ("completed", "rejected")
    assert result.data["counts"] == {"verified": 1, "rejected": 1, "unchecked": 2}
    assert [row["answer"] for row in result.data["items"]] == ["ok", "no", "", ""]
    stopped = await solve("retry", model, budget={"calls": 2}, **arguments)
    assert (stopped.status, stopped.usage.calls, len(stopped.data["items"])) == ("stopped", 2, 4)


async def test_a_retry_in_a_branch_of_its_own_repeats_no_side_effect():
    class Tries(Strategy):
        name = "tries"

        async def run(self, ctx):
            for number in range(3):
                with ctx.branch(f"try {number}") as branch:
                    await branch.attempt()

    sent = []

    def send() -> None:
        sent.append("mail")

    model = FakeModel(lambda r: ToolCall(name="send") if r.tools and len(r.messages) == 1 else "ok")
    await solve(Tries, model, tools=[send])
    assert sent == ["mail"]


async def test_one_path_or_tool_may_be_given_without_a_list(tmp_path):
    (tmp_path / "notes.txt").write_text("the fact")
    model = FakeModel("ok")
    await solve("react", model, files="notes.txt", tools="files", workspace=tmp_path)
    assert "the fact" in model.requests[0].text
    assert model.requests[0].tools


@pytest.mark.parametrize(
    ("slip", "named"),
    [
        (lambda ctx, attempt: ctx.mark(attempt, summary="hi"), "target"),
        (lambda ctx, attempt: ctx.mark(attempt.branch, score="high"), "score"),
        (lambda ctx, attempt: ctx.mark(attempt.branch, under=["0"]), "under"),
        (lambda ctx, attempt: ctx.mark(attempt.branch, model="strong"), "model"),
    ],
)
async def test_a_mistaken_mark_is_noted_and_spoils_nothing(slip, named):
    class Slips(Strategy):
        name = "slips"

        async def run(self, ctx):
            slip(ctx, await ctx.attempt())
            ctx.mark(ctx.best.branch, summary="the best")

    result = await Engine().run(Slips, "Say hi.", model=FakeModel("hi"))
    assert (result.answer, len(result.notes)) == ("hi", 1)
    assert f"ignored: {named}." in result.notes[0]
    assert "the best" in result.trace[0]
