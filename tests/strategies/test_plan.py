import json

import anyio
import pytest

from mullwork import Engine, Refused, ToolCall, as_tool
from scripted import asked, plan_of, scripted, solve


def step_of(request):
    return request.messages[0].content.rpartition("briefly: ")[2]


async def test_independent_steps_run_at_once_and_later_ones_get_their_results():
    begun = {"first": anyio.Event(), "second": anyio.Event()}

    async def step(request):
        name = step_of(request)
        if name in begun:
            begun[name].set()
            for event in begun.values():
                await event.wait()
        return f"<{name}>"

    model = scripted(step=step)
    result = await solve("plan", model, budget={"seconds": 20})
    assert all(mark in asked(model, "step")[2].text for mark in ("<first>", "<second>"))
    assert all(
        mark in asked(model, "answer")[0].text for mark in ("<first>", "<second>", "<third>")
    )
    assert [row["result"] for row in result.data["steps"]] == ["<first>", "<second>", "<third>"]


@pytest.mark.parametrize(
    ("bad", "complaint"),
    [
        (plan_of(("a", [2]), ("b", [1])), "circle"),
        (plan_of(("a", [1])), "circle"),
        (plan_of(("a", [7])), "does not exist"),
        (plan_of(*[("a", [])] * 6), "too many"),
        ('{"steps": []}', "at least one"),
        ("Sure!", "JSON"),
    ],
)
async def test_a_bad_plan_is_asked_for_again_and_one_step_is_valid(bad, complaint):
    def plan(request):
        fixed = len(request.messages) > 1 and complaint in request.messages[-1].content
        return plan_of(("only", [])) if fixed else bad

    result = await solve("plan", scripted(plan=plan))
    assert ([row["do"] for row in result.data["steps"]], result.notes) == (["only"], [])


async def test_a_plan_among_braces_and_fences_is_read_in_one_request():
    text = (
        'For {x, y}:\n```json\n{"steps": ["Run ```make```", "Check it"]}\n```\nSwap {name} later.'
    )
    model = scripted(plan=text)
    steps = (await solve("plan", model)).data["steps"]
    assert [(s["do"], s["depends_on"]) for s in steps] == [
        ("Run ```make```", []),
        ("Check it", ["1"]),
    ]
    assert len(asked(model, "plan")) == 1


async def test_with_no_usable_plan_the_task_is_one_step_and_a_note_says_so():
    result = await solve("plan", scripted(plan="no"))
    assert (result.answer, len(result.data["steps"])) == ("an answer", 1)
    assert "no usable plan" in result.notes[0]


@pytest.mark.parametrize(
    ("decision", "done"),
    [
        ({"decision": "continue"}, ["a", "b"]),
        ({"decision": "finish"}, ["a"]),
        ({"decision": "revise", "steps": [{"id": 3, "do": "c", "depends_on": [1]}]}, ["a", "c"]),
    ],
)
async def test_reflection_keeps_ends_or_revises_the_rest(decision, done):
    model = scripted(
        plan=plan_of(("a", []), ("b", [1])),
        reflect=lambda r: json.dumps(decision) if "still to do: b" in r.text else "continue",
    )
    await solve("plan", model, mode="plan_act_reflect")
    assert [step_of(request) for request in asked(model, "step")] == done
    assert len(asked(model, "reflect")) == len(done)


async def test_a_failed_step_does_not_end_the_plan():
    model = scripted(step=lambda request: "" if step_of(request) == "first" else "fine")
    assert (await solve("plan", model)).status == "completed"
    assert "reply was empty" in asked(model, "answer")[0].text


async def test_steps_with_side_effects_take_turns_and_really_run():
    events = []

    async def write(name: str) -> str:
        events.append(f"begin {name}")
        await anyio.sleep(0.005)
        events.append(f"end {name}")
        return "written"

    def step(request):
        call = ToolCall(name="write", arguments={"name": step_of(request)})
        return "done" if request.messages[-1].role == "tool" else call

    await solve("plan", scripted(plan=plan_of(("a", []), ("b", [])), step=step), tools=[write])
    assert events == ["begin a", "end a", "begin b", "end b"]


async def test_the_last_try_is_not_misled_by_a_wrong_step():
    model = scripted(step="SLIP", answer=lambda request: "no" if "SLIP" in request.text else "yes")
    result = await solve("plan", model, check={"regex": "yes"})
    assert (result.verdict, len(asked(model, "answer"))) == ("verified", 3)


def counted_tool():
    calls = []

    def send() -> str:
        calls.append(1)
        return "ticket 7"

    return send, calls


async def test_a_plan_can_be_reviewed_whole_and_passed_back():
    long = "Look into this:\n" + "a detail, " * 60 + "and the end."
    send, sent = counted_tool()
    model = scripted(plan=plan_of((long, []), ("second", [1])))
    draft = await solve("plan", model, execute=False, tools=[send])
    assert (draft.status, len(model.requests), sent) == ("completed", 1, [])
    assert draft.data["steps"][0] == {"id": "1", "do": long, "depends_on": [], "result": None}

    for steps in (draft.data["steps"], json.loads(draft.answer)):
        model = scripted(step=lambda request: f"did {'both' if 'did' in request.text else 'it'}")
        done = await solve("plan", model, steps=steps)
        assert [row["result"] for row in done.data["steps"]] == ["did it", "did both"]
        assert long in asked(model, "step")[0].text and not asked(model, "plan")
    assert (await solve("plan", model, steps=done.data["steps"])).usage.calls == 3


@pytest.mark.parametrize(
    "arguments",
    [
        {"check": {"regex": "first"}},
        {"check": {"regex": "nowhere"}},
        {"check": {"rubric": "kind"}, "holdout": {"rubric": "kind"}},
        {"holdout": {"regex": "first"}},
        {"each": "*.txt", "check": {"regex": "first"}, "holdout": {"regex": "first"}},
        {"edit": ["a.txt"]},
    ],
)
async def test_a_plan_that_is_not_executed_is_never_checked_and_takes_one_call(arguments, tmp_path):
    (tmp_path / "a.txt").write_text("a\n")
    result = await solve(
        "plan", scripted(), execute=False, budget={"calls": 1}, workspace=tmp_path, **arguments
    )
    assert (result.status, result.verdict, result.checked_by) == ("completed", "unchecked", [])
    assert "third" in result.answer and "holdout" not in result.detail
    assert any("nothing was run" in note for note in result.notes)


async def test_a_plan_that_the_budget_stops_is_not_answered_instead():
    model = scripted(plan="no")
    result = await solve("plan", model, execute=False, budget={"calls": 2})
    assert (result.status, result.answer, asked(model, "answer")) == ("stopped", "", [])


async def test_no_outer_strategy_can_take_a_plan_for_its_answer():
    model = scripted()
    with pytest.raises(Refused, match="gives no answer"):
        await solve("self_correct", model, strategy="plan", options={"execute": False})
    assert model.requests == []


@pytest.mark.parametrize(
    ("steps", "complaint"),
    [
        ([], "at least one step"),
        (json.loads(plan_of(("a", [2]), ("b", [1])))["steps"], "circle"),
        ([{"do": "a", "depends_on": ["x"]}], "step x, which does not exist"),
        ([{"id": 1, "do": "a"}, {"id": "1", "do": "a"}], "id 1 is taken"),
        ([{"do": " "}], 'needs a "do"'),
        ([{"do": "a", "depend_on": []}], "Did you mean 'depends_on'"),
    ],
)
async def test_a_bad_plan_of_the_callers_is_refused_before_any_call(steps, complaint):
    model = scripted()
    with pytest.raises(Refused, match=complaint):
        await solve("plan", model, steps=steps)
    assert model.requests == []


@pytest.mark.parametrize("mode", ["plan_then_act", "plan_act_reflect"])
async def test_the_callers_plan_may_be_longer_than_max_steps(mode):
    model = scripted()
    result = await solve("plan", model, steps=[{"do": letter} for letter in "abcdefg"], mode=mode)
    assert (result.status, len(asked(model, "step"))) == ("completed", 7)
    assert len(asked(model, "reflect")) == (6 if mode == "plan_act_reflect" else 0)


async def test_the_one_step_of_a_plan_is_told_the_format_and_gives_the_checked_answer():
    def answer(request):
        return '{"total": 4}' if "total" in request.text and "add up" in request.text else "4"

    model = scripted(plan=plan_of(("add up", [])), answer=answer)
    result = await solve("plan", model, check={"required_fields": ["total"]}, budget={"calls": 2})
    assert (result.status, result.verdict, result.usage.calls) == ("completed", "verified", 2)
    assert result.data["steps"][0]["result"] == result.answer


async def test_a_one_step_plan_is_repaired_without_repeating_a_side_effect():
    def answer(request):
        if request.messages[-1].role == "tool":
            return "it is ticket 7"
        return ToolCall(name="send") if request.tools else "7" * ("ticket 7" in request.text)

    send, sent = counted_tool()
    arguments = {"steps": [{"do": "send it"}], "tools": [send], "check": {"regex": r"^\d+$"}}
    result = await solve("plan", scripted(answer=answer), **arguments)
    assert (result.answer, result.verdict, sent, result.usage.calls) == ("7", "verified", [1], 3)


async def test_a_one_step_plan_goes_on_after_an_approval_and_asks_nothing_twice():
    def answer(request):
        return "ticket 7" if request.messages[-1].role == "tool" else ToolCall(name="send")

    send, sent = counted_tool()
    model = scripted(plan=plan_of(("send it", [])), answer=answer)
    async with Engine() as engine:
        run = await engine.prepare("plan", "the task", model=model, tools=[as_tool(send, ask=True)])
        assert ((await run.execute()).status, sent) == ("waiting", [])
        run.decide(True)
        result = await run.execute()
    assert (result.answer, sent, len(model.requests)) == ("ticket 7", [1], 3)


@pytest.mark.parametrize("budget", [{}, {"calls": 5}])
async def test_one_step_is_not_the_answer_once_a_reflection_adds_another(budget):
    more = {"decision": "revise", "steps": [{"id": 2, "do": "go on", "depends_on": [1]}]}
    model = scripted(
        plan=plan_of(("begin", [])),
        reflect=lambda request: "continue" if "go on" in request.text else json.dumps(more),
        step="the rest",
        answer=lambda request: "whole" if "the rest" in request.text else "half",
    )
    result = await solve("plan", model, mode="plan_act_reflect", budget=budget)
    assert result.answer == "whole"


async def test_a_revision_that_cannot_be_used_is_not_shown_as_a_choice_to_keep_the_plan():
    model = scripted(reflect='{"decision": "revise"}')
    result = await solve("plan", model, mode="plan_act_reflect")
    rows = [row.strip() for row in result.trace if "reflect:" in row]
    assert rows and set(rows) == {"reflect: no usable reply, so the plan stands"}
