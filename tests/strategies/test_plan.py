import json

import anyio
import pytest

from mullwork import ToolCall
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
