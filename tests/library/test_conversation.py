import gc
import pickle
import weakref

import anyio
import pytest

from mullwork import Budget, Engine, Refused, Result, StepStrategy, Strategy, ToolCall, Vote, run
from mullwork.testing import FakeModel
from scripted import asked, resumed, scripted, try_number

ROUTES = [{"name": "bills", "keywords": ["refund"]}, {"name": "bugs", "keywords": ["crash"]}]


class Diary(Strategy):
    """Answers with the tasks that it has been given in this conversation."""

    name = "diary"

    async def run(self, ctx):
        ctx.state.setdefault("tasks", []).append(ctx.task.text)
        await ctx.ask()
        return " ".join(ctx.state["tasks"])


async def test_turns_and_arguments_carry_over_along_a_chain_of_strategies():
    model = FakeModel(lambda request: f"answer {len(request.messages)}")
    first = await run("retry", "one", model=model, system="Be brief.", check=lambda a: "6" not in a)
    second = await run("vote", "two", from_run=first, max_samples=2)
    third = await run("react", "three", from_run=second)
    said = ["Be brief.", "one", "answer 2", "two", "answer 4", "three"]
    assert [turn.content for turn in model.requests[-1].messages] == said
    assert (first.notes, third.verdict) == ([], "rejected")
    assert "inherited the earlier run's `check` (function)" in third.notes[0]
    cleared = await run("react", "three", from_run=second, check={})
    assert (cleared.verdict, cleared.notes) == ("unchecked", [])


async def test_options_stay_with_their_strategy_and_a_budget_is_merged():
    engine, budget = Engine(), Budget(calls=9, seconds=50)
    first = await engine.run("vote", "t", model=scripted(), max_samples=3, budget=budget)
    job = (await engine.prepare(Vote, "u", from_run=first, budget={"calls": 5})).job
    assert (job.options, job.budget) == ({"max_samples": 3}, Budget(calls=5, seconds=50))
    assert (await engine.prepare(Vote(max_samples=7), "u", from_run=first)).job.options == {}


async def test_files_are_read_again_from_the_same_workspace_until_they_are_cleared(tmp_path):
    model = scripted()
    (tmp_path / "a.txt").write_text("before")
    first = await run("react", "t", model=model, files="a.txt", workspace=tmp_path)
    (tmp_path / "a.txt").write_text("after")
    await run("react", "u", from_run=first)
    await run("react", "u", from_run=first, files=[])
    assert ["after" in request.text for request in model.requests] == [False, True, False]


async def test_a_result_stays_plain_data_and_its_conversation_goes_with_it():
    model = FakeModel(lambda request: "yes")
    result, kept = await run("react", "t", model=model), weakref.ref(model)
    stored = pickle.loads(pickle.dumps(result))
    assert stored == result == Result.model_validate_json(result.model_dump_json())
    with pytest.raises(Refused, match="Result itself, not a str"):
        await run("react", "u", from_run=result.run_id)
    del model, result
    gc.collect()
    gc.collect()  # The first frees the result, whose finalizer then lets go of the rest.
    assert kept() is None
    with pytest.raises(Refused, match="in this process"):
        await run("react", "u", from_run=stored)


async def test_state_follows_one_conversation_and_no_other():
    engine, diary, answers = Engine(), Diary(), set()
    first = await engine.run(diary, "a", model=scripted())

    async def go_on(task, **arguments):
        result = await engine.run(diary, task, **arguments)
        answers.add((await engine.run(diary, "z", from_run=result)).answer)

    async with anyio.create_task_group() as group:
        group.start_soon(lambda: go_on("b", from_run=first))
        group.start_soon(lambda: go_on("c", from_run=first))
        group.start_soon(lambda: go_on("d", model=scripted()))
    assert answers == {"a b z", "a c z", "d z"}


async def test_a_specialist_keeps_its_state_while_another_has_the_turn():
    routes = [ROUTES[0] | {"strategy": Diary}, ROUTES[1]]
    result = await run("route", "refund", model=scripted(), routes=routes)
    for task in ("crash", "refunds"):
        result = await run("route", task, from_run=result)
    assert result.answer == "refund refunds"


async def test_of_several_attempts_the_one_that_is_returned_keeps_its_state():
    class Remembers(Strategy):
        name = "remembers"

        async def run(self, ctx):
            before, ctx.state["said"] = ctx.state.get("said", ""), (await ctx.ask()).text
            return f"{before}>{ctx.state['said']}"

    class Second(Strategy):
        name = "second"

        async def run(self, ctx):
            return (await ctx.map(lambda c, n: c.attempt(Remembers, c.task.varied(n)), range(3)))[1]

    first = await run(Second, "t", model=FakeModel(lambda request: str(try_number(request))))
    assert (await run(Second, "u", from_run=first, model=FakeModel("x"))).answer == "2>x"


async def test_under_each_a_file_has_its_own_state(tmp_path):
    class Names(Strategy):
        name = "names"

        async def run(self, ctx):
            ctx.state["seen"] = ctx.state.get("seen", "") + ctx.task.files[0].text
            return ctx.state["seen"]

    for name in "ab":
        (tmp_path / f"{name}.txt").write_text(name)
    first = await run(Names, "t", model=scripted(), each="*.txt", workspace=tmp_path)
    second = await run(Names, "u", from_run=first)
    assert [row["answer"] for row in second.data["items"]] == ["aa", "bb"]


async def test_a_resumed_turn_starts_from_the_same_state_and_a_first_job_stores_none():
    engine = Engine()
    first = await engine.prepare(Diary, "a", model=scripted())
    assert "state" not in first.job.model_dump()
    second = await engine.prepare(Diary, "b", from_run=await first.execute())
    await second.execute()
    assert (await resumed(second, second.journal.entries).execute()).answer == "a b"


@pytest.mark.parametrize("value", [{1, 2}, (1, 2), {1: 2}])
async def test_state_that_is_not_json_gets_a_note(value):
    class Keeps(Strategy):
        name = "keeps"

        async def run(self, ctx):
            ctx.state["value"] = value
            return "done"

    result = await run(Keeps, "t", model=scripted())
    assert result.status == "completed" and "ctx.state of keeps was not kept" in result.notes[0]


@pytest.mark.parametrize("method", ["auto", "heuristic"])
async def test_a_follow_up_leaves_its_route_only_for_a_reason(method):
    model = scripted()
    first = await run("route", "A crash.", model=model, routes=ROUTES, method=method)
    for task, route in {
        "The second one?": "bugs",
        "Refund the crash": "bugs",
        "Refund": "bills",
    }.items():
        assert (await run("route", task, from_run=first)).data["route"] == route
    assert (await run("route", "And?", from_run=first, routes=ROUTES[:1])).data["route"] is None
    told = ['went to the route "bugs"' in request.text for request in asked(model, "classify")]
    assert told == ([True, True, False] if method == "auto" else [])


async def test_a_step_strategys_hooks_can_count_its_tool_calls():
    sum_ = ToolCall(name="calculator", arguments={"expression": "1 + 1"})

    class Busy(StepStrategy):
        name = "busy"
        max_iterations = 2

        async def single_execute(self, ctx):
            await ctx.call_tool(sum_)
            await ctx.call_tools([sum_, ToolCall(name="unknown")])
            return True

        async def on_limited(self, ctx):
            return f"{ctx.tool_call_count} calls"

    first = await run(Busy, "t", model=scripted(), tools=["calculator"])
    assert first.answer == (await run(Busy, "u", from_run=first)).answer == "6 calls"


async def test_specialists_with_one_strategy_do_not_share_its_state():
    routes = [{"name": name, "keywords": [name], "strategy": Diary} for name in ("tea", "jam")]
    first = await run("route", "tea", model=scripted(), routes=routes)
    second = await run("route", "jam", from_run=first)
    third = await run("route", "tea again", from_run=second)
    assert (second.answer, third.answer) == ("jam", "tea tea again")


@pytest.mark.parametrize(("said", "route"), [('{"route": "none"}', "bills"), ("Hm.", "bugs")])
async def test_a_follow_up_falls_back_only_if_the_model_says_that_no_route_fits(said, route):
    model = scripted(classify=said)
    first = await run("route", "A crash.", model=model, routes=ROUTES, fallback="bills")
    assert (await run("route", "Is it raining?", from_run=first)).data["route"] == route
