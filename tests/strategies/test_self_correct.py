from itertools import count

import pytest

from mullwork import ToolCall, as_tool
from mullwork.testing import FakeModel
from scripted import asked, plan_of, scripted, solve, try_number

FIELDS = {"required_fields": ["name", "total"]}


async def test_the_exact_failure_and_the_closest_exemplar_are_fed_back():
    exemplars = [
        {"error_type": "invalid_json", "correction_prompt": "the name and total lack quotes"},
        {"error_type": "missing_required_fields", "correction_prompt": "add a colour"},
        {"error_type": "missing_required_fields", "correction_prompt": "add the total"},
    ]
    whole = '{"name": "a", "total": 1}'
    model = FakeModel(lambda r: f"Here: {whole}" if len(r.messages) > 1 else '{"name": "a"}')
    result = await solve("self_correct", model, check=FIELDS, exemplars=exemplars)
    feedback = model.requests[1].messages[-1].content
    assert [each["correction_prompt"] in feedback for each in exemplars] == [False, False, True]
    assert (result.verdict, result.answer) == ("verified", whole)
    assert result.detail.endswith("on attempt 2")


async def test_an_answer_sent_back_unchanged_makes_it_start_afresh():
    model = FakeModel(lambda request: "right" if try_number(request) > 1 else "wrong")
    assert (await solve("self_correct", model, check={"regex": "right"})).verdict == "verified"
    assert [len(request.messages) for request in model.requests] == [1, 3, 1]


async def test_it_returns_the_best_attempt_and_not_the_last():
    model = FakeModel(lambda request: "{}" if len(request.messages) > 1 else '{"name": "a"}')
    result = await solve("self_correct", model, check=FIELDS, max_corrections=1)
    assert (result.verdict, result.answer, result.usage.calls) == ("rejected", '{"name": "a"}', 2)


async def test_with_no_check_it_critiques_and_revises_and_is_at_most_judged():
    model = scripted(
        answer=lambda request: "better" if "Too vague" in request.text else "draft",
        review=lambda r: "Verdict: PASS" if "better" in r.text else "Too vague.\nVerdict: FAIL",
    )
    result = await solve("self_correct", model)
    assert (result.verdict, result.answer, result.checked_by) == ("judged", "better", [])


async def test_an_unreadable_critique_is_no_approval():
    model = scripted(review="Hmm.")
    assert (await solve("self_correct", model)).verdict == "unchecked"
    assert len(asked(model, "answer")) == 1


async def test_retries_get_only_tools_that_are_safe_to_repeat():
    def tool() -> str:
        return "ran"

    tools = [
        as_tool(tool, name="read", read_only=True),
        as_tool(tool, name="write"),
        as_tool(tool, name="allowed", allow_repeats=True),
    ]
    model = FakeModel(lambda r: "no" if r.messages[-1].role == "tool" else ToolCall(name="write"))
    await solve("self_correct", model, check={"regex": "yes"}, tools=tools, max_corrections=1)
    assert [len(request.tools) for request in model.requests] == [3, 3, 2, 2]
    assert "Unknown tool 'write'" in model.requests[3].messages[-1].content


def filing(read_only=False):
    """A tool that gives an id, and a model that words it well only from its third answer on."""
    filed, answers = [], count(1)

    def file_ticket(title: str) -> str:
        filed.append(title)
        return "Filed as T-4711"

    def respond(request):
        if request.tools and "T-4711" not in request.text:
            return ToolCall(name="file_ticket", arguments={"title": "Größe"})
        found = "T-4711" if "T-4711" in request.text else "T-1"
        return f"id: {found}" if (number := next(answers)) > 2 else f"I filed it, {number}."

    model = scripted(answer=respond, step=respond, plan=plan_of(("file it", [])))
    return filed, model, as_tool(file_ticket, read_only=read_only)


@pytest.mark.parametrize(
    ("strategy", "options"),
    [
        ("self_correct", {}),
        ("self_correct", {"strategy": "plan"}),
        ("retry", {}),
        ("plan", {}),
    ],
    ids=str,
)
async def test_later_attempts_are_told_what_a_withheld_tool_returned(strategy, options):
    filed, model, tool = filing()
    result = await solve(strategy, model, check={"regex": r"id: T-\d+"}, tools=[tool], **options)
    assert (result.verdict, result.answer, filed) == ("verified", "id: T-4711", ["Größe"])
    assert model.requests[-1].text.count('file_ticket({"title": "Größe"}) returned') == 1
    assert any("withheld" in note for note in result.notes)


async def test_corrections_keep_a_read_only_result_and_need_not_ask_again():
    filed, model, tool = filing(read_only=True)
    result = await solve("self_correct", model, check={"regex": r"id: T-\d+"}, tools=[tool])
    assert (result.answer, filed, result.notes) == ("id: T-4711", ["Größe"], [])


async def test_nothing_is_said_of_withheld_tools_if_the_first_attempt_passes():
    _, model, tool = filing()
    result = await solve("self_correct", model, check={"regex": "filed"}, tools=[tool])
    assert (result.verdict, result.notes) == ("verified", [])


async def test_reading_in_parallel_withholds_nothing():
    calls = [ToolCall(name="look", arguments={"title": title}) for title in "ab"]
    model = FakeModel(lambda request: "seen" if len(request.messages) > 1 else calls)

    def look(title: str) -> str:
        return title

    tools = [as_tool(look, read_only=True), as_tool(look, name="write")]
    result = await solve("self_correct", model, check={"regex": "seen"}, tools=tools)
    assert (result.verdict, len(result.trace), result.notes) == ("verified", 3, [])


async def test_a_tool_is_not_withheld_until_it_has_been_called():
    filed, model, tool = filing()
    idle_at_first = FakeModel(lambda r: model._respond(r) if len(r.messages) > 1 else "I will.")
    check = {"regex": r"id: T-\d+"}
    result = await solve("self_correct", idle_at_first, check=check, tools=[tool])
    assert (result.answer, filed) == ("id: T-4711", ["Größe"])


@pytest.mark.parametrize("check", [None, {"rubric": "It has the id."}], ids=["critic", "rubric"])
async def test_a_judge_sees_what_the_tools_returned(check):
    _, model, tool = filing()
    await solve("self_correct", model, check=check, tools=[tool])
    reviews = asked(model, "review")
    assert reviews and all(each.text.count("Filed as T-4711") == 1 for each in reviews)


async def test_a_plans_answer_is_written_from_what_its_steps_tools_returned():
    filed, model, tool = filing()
    steps = [{"do": "file it"}, {"do": "say so"}]
    done = FakeModel(
        lambda r: model._respond(r) if not (r.tools and filed) else "It is done.",
    )
    result = await solve("plan", done, check={"regex": r"id: T-\d+"}, tools=[tool], steps=steps)
    assert (result.answer, filed) == ("id: T-4711", ["Größe"])
    assert any("withheld" in note for note in result.notes)
