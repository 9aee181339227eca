import pytest

from mullwork import ModelError, ToolCall, TreeSearch, as_tool
from mullwork.core.types.errors import FatalModelError
from mullwork.testing import FakeModel
from scripted import asked, scripted, solve, try_number

RIGHT = {"regex": "right"}


async def test_the_judge_is_the_evaluation_model_and_sees_the_task_and_the_whole_path():
    judge = scripted(
        rate_step=lambda r: "8/10" if "1. thought 3" in r.text else "2/10", rate="9/10"
    )
    model = scripted()
    arguments = {"max_depth": 2, "beam_width": 1, "evaluation_model": "judge"}
    result = await solve("tree_search", model, "TASK", models={"judge": judge}, **arguments)
    assert not asked(model, "rate_step")
    assert all(
        "TASK" in r.text and "1. thought 3\n2. thought" in r.text for r in judge.requests[3:6]
    )
    assert (result.verdict, len(asked(model, "propose"))) == ("judged", 6)


async def test_branches_differ_by_their_prompts_and_equal_ones_are_rated_once():
    model = scripted(propose="the same")
    await solve("tree_search", model, max_depth=1)
    assert len({request.text for request in asked(model, "propose")}) == 3
    assert len(asked(model, "rate_step")) == 1


async def test_an_unreadable_rating_is_unscored_and_gives_no_judged():
    result = await solve("tree_search", scripted(rate_step="Eh.", rate="Eh."), max_depth=1)
    assert result.verdict == "unchecked"
    assert any("unscored" in line for line in result.trace)


@pytest.mark.parametrize("step", ["So.\n**Answer:** right", "So. **Answer:** right"])
async def test_a_step_that_gives_a_passing_answer_ends_the_search(step):
    model = scripted(propose=lambda r: step if try_number(r) == 2 else "hmm")
    result = await solve("tree_search", model, algorithm="tot", check=RIGHT)
    assert (result.verdict, result.answer, result.usage.calls) == ("verified", "right", 3)


async def test_one_failed_branch_does_not_end_a_search_but_a_fatal_error_does():
    def failing(error):
        def propose(request):
            if try_number(request) == 1:
                raise error
            return "Answer: right"

        return scripted(propose=propose)

    arguments = {"algorithm": "tot", "check": RIGHT}
    assert (
        await solve("tree_search", failing(ModelError("500")), **arguments)
    ).verdict == "verified"
    result = await solve("tree_search", failing(FatalModelError("Bad key.")), **arguments)
    assert (result.status, result.detail) == ("failed", "Bad key.")


async def test_lats_takes_the_check_as_its_reward_and_learns_from_each_failure():
    model = scripted(
        answer=lambda request: "right" if "LESSON" in request.text else "wrong", lesson="LESSON"
    )
    result = await solve("tree_search", model, algorithm="lats", check=RIGHT)
    assert (result.verdict, len(asked(model, "lesson"))) == ("verified", 1)
    assert "wrong" in asked(model, "lesson")[0].text
    assert not asked(model, "rate") + asked(model, "rate_step")


async def test_lats_runs_read_only_tools_and_withholds_the_others():
    def look() -> str:
        return "right"

    def with_tool(request):
        last = request.messages[-1]
        return last.content if last.role == "tool" else ToolCall(name="look")

    model = scripted(propose=with_tool, answer=with_tool)
    tools = [as_tool(look, read_only=True), as_tool(look, name="write")]
    result = await solve("tree_search", model, algorithm="lats", check=RIGHT, tools=tools)
    assert result.verdict == "verified"
    assert {tool.name for request in model.requests for tool in request.tools} == {"look"}


async def test_auto_is_adaptive_with_a_runnable_check_and_tot_with_a_rubric():
    hard, soft = scripted(answer="right"), scripted(review="Verdict: PASS")
    await solve("tree_search", hard, check=RIGHT)
    await solve("tree_search", soft, check={"rubric": "kind"})
    assert (len(hard.requests), bool(asked(soft, "propose"))) == (1, True)


CODE = {"python": "assert f() == 1"}


def poor_at_repairs(right_on):
    model = FakeModel(lambda r: f"def f():\n    return {try_number(r) - right_on + 1}")
    model.repairs_code = False
    return model


def repairs_among(requests):
    return sum(any(turn.role == "assistant" for turn in each.messages) for each in requests)


@pytest.mark.parametrize(("right_on", "verdict"), [(5, "verified"), (7, "rejected")])
async def test_auto_asks_just_what_retry_asks_of_a_model_that_is_poor_at_repairs(right_on, verdict):
    searched, retried = poor_at_repairs(right_on), poor_at_repairs(right_on)
    arguments = {"check": CODE, "budget": {"calls": 6}}
    result = await solve("tree_search", searched, **arguments)
    await solve("retry", retried, **arguments)
    assert searched.requests == retried.requests
    assert (result.verdict, result.usage.calls) == (verdict, min(right_on, 6))
    assert "plain retry" in result.notes[0]


@pytest.mark.parametrize(("options", "calls"), [({}, 9), ({"num_simulations": 2}, 2)])
async def test_the_limits_of_the_search_hold_for_its_plain_retry(options, calls):
    result = await solve("tree_search", poor_at_repairs(99), check=CODE, **options)
    assert (result.status, result.usage.calls) == ("completed", calls)


@pytest.mark.parametrize(
    "arguments", [{"check": CODE, "algorithm": "adaptive"}, {"check": RIGHT}], ids=str
)
async def test_such_a_model_still_repairs_if_told_to_or_if_the_check_runs_no_code(arguments):
    model = poor_at_repairs(99)
    result = await solve("tree_search", model, **arguments)
    assert repairs_among(model.requests)
    assert not any("plain retry" in note for note in result.notes)


async def test_adaptive_tries_every_model_and_repairs_with_the_failure():
    models = {
        "weak": FakeModel("{}"),
        "mender": FakeModel(lambda r: '{"a": 1, "b": 2}' if "failed" in r.text else '{"a": 1}'),
    }
    arguments = {"check": {"required_fields": ["a", "b"]}, "budget": {"calls": 200}}
    result = await solve(TreeSearch(models=list(models)), None, models=models, **arguments)
    assert result.verdict == "verified"
    assert "repair" in result.detail
    assert models["weak"].requests


async def test_a_judge_that_says_nothing_does_not_end_the_search():
    result = await solve("tree_search", scripted(rate_step="", rate=""))
    assert (result.status, result.verdict, result.answer) == ("completed", "unchecked", "an answer")
