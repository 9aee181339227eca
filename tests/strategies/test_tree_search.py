import re
from itertools import count

import pytest

from mullwork import Engine, ModelError, ToolCall, TreeSearch, as_tool
from mullwork.core.trace import steps_of
from mullwork.core.types.errors import FatalModelError
from mullwork.testing import FakeModel
from mullwork.tree_search.replies import read_choice, read_ratings, read_steps
from scripted import asked, kind_of, options_in, proposals, rating, scripted, solve, try_number

RIGHT = {"regex": "right"}


def level_of(request):
    return int(re.search(r"for step (\d+)", request.text)[1])


async def steps_after(model, **arguments):
    async with Engine() as engine:
        run = await engine.prepare("tree_search", "the task", model=model, **arguments)
        await run.execute()
    return {step.label: step for step in steps_of(run.journal.entries)}


async def test_the_evaluation_model_rates_siblings_together_with_the_task_and_their_path():
    judge = scripted(rate_step=rating(lambda step: 8 if step == "thought 3" else 2), rate="9/10")
    model = scripted()
    arguments = {"max_depth": 2, "beam_width": 1, "evaluation_model": "judge"}
    result = await solve("tree_search", model, "TASK", models={"judge": judge}, **arguments)
    first, second = asked(judge, "rate_step")
    assert options_in(first) == options_in(second) == ["thought 1", "thought 2", "thought 3"]
    assert not asked(model, "rate_step")
    assert (result.verdict, len(asked(model, "propose"))) == ("judged", 2)
    shared = "Task:\n```\nTASK\n```\nStep 1: thought 3\n"
    assert second.text.startswith(shared) and asked(model, "propose")[1].text.startswith(shared)


async def test_tot_takes_twelve_calls_to_search_three_levels():
    result = await solve("tree_search", model := scripted(rate="Score: 9"))
    assert [level_of(request) for request in asked(model, "propose")] == [1, 2, 2, 3, 3]
    assert result.usage.calls == 12


@pytest.mark.parametrize("options", [{}, {"order": "best_first"}, {"algorithm": "lats"}], ids=str)
@pytest.mark.parametrize("claim", ["\nAnswer: 7", " **Final answer:** 7", "\n\n**Answer: 7**"])
async def test_a_step_that_claims_an_answer_is_still_only_a_step(options, claim):
    model = scripted(propose=f"Option 1: A part.{claim}", answer="Answer: 18", rate="Score: 10")
    result = await solve("tree_search", model, **options)
    assert (result.verdict, result.answer) == ("judged", "Answer: 18")
    assert max(map(level_of, asked(model, "propose"))) >= 3
    assert not any("7" in request.text for request in model.requests)


async def test_only_the_request_for_the_answer_has_the_checks_requirements():
    model = scripted(answer="right")
    await solve("tree_search", model, algorithm="tot", check={"max_length": 987})
    assert [kind_of(r) for r in model.requests if "987" in r.text] == ["answer"]


@pytest.mark.parametrize("options", [{}, {"order": "best_first"}, {"algorithm": "lats"}], ids=str)
async def test_a_path_with_no_step_left_is_answered_at_once(options):
    model = scripted(
        propose=lambda r: proposals(r) if level_of(r) == 1 else "**DONE.**", rate="Score: 9"
    )
    result = await solve("tree_search", model, **options)
    assert (result.verdict, result.answer) == ("judged", "an answer")
    assert max(map(level_of, asked(model, "propose"))) == 2


@pytest.mark.parametrize(
    ("reply", "steps"),
    [
        ("Sure:\n\nStep 2, option 1: a\n\nStep 2, option 2: b\nand c", ["a", "b\nand c"]),
        ("1. **Option 1:** a\n2. **Option 2**: b\nDONE", ["a", "b"]),
        ("Option 1: same.\nOption 2:  same\nOption 3: …", ["same."]),
        ("\n".join(f"Option {n}: {n}x" for n in range(1, 6)), ["1x", "2x", "3x"]),
        ("Option 1: a\nOption 2: b\n\nNote: either leads to 7.", ["a", "b"]),
        ("Option 1: a\n\nso c\nOption 2: b\n\nso d", ["a\n\nso c", "b\n\nso d"]),
        ("No list, so one step.", ["No list, so one step."]),
        ("Answer: 7", []),
    ],
)
def test_proposed_steps_are_read_as_models_list_them(reply, steps):
    assert read_steps(reply, 3) == steps


@pytest.mark.parametrize(
    ("reply", "scores"),
    [
        ("Option 2: Wrong. Score: 1\nOption 1: Good.\nScore: 9/10", [0.9, 0.1]),
        ("**Option 1:** 7\n**Option 2:** no idea", [0.7, None]),
        ("Option 1: Score: 2\nOption 2: Score: 3\nOption 1: Score: 10", [None, 0.3]),
    ],
)
def test_each_option_gets_its_own_rating_or_none(reply, scores):
    assert read_ratings(reply, 2) == scores


@pytest.mark.parametrize("reply", ["Best: 1 or 2", "Best: 4", "Both.", "Best: 1\nBest: 2\nHm."])
def test_a_choice_with_no_one_reading_is_asked_for_again(reply):
    with pytest.raises(ValueError, match="from 1 to 3"):
        read_choice(reply, 3)


async def test_an_unreadable_rating_is_unscored_and_gives_no_judged():
    result = await solve("tree_search", scripted(rate_step="Eh.", rate="Eh."), max_depth=1)
    assert result.verdict == "unchecked"
    assert any("unscored" in line for line in result.trace)


async def test_one_failed_branch_does_not_end_a_search_but_a_fatal_error_does():
    def failing(error):
        def propose(request):
            if "Step 1: thought 1" in request.text:
                raise error
            return proposals(request)

        return scripted(propose=propose, answer="right")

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
    assert not asked(model, "rate")


@pytest.mark.parametrize(("score", "reflections"), [(4, 1), (5, 0)])
async def test_with_no_check_lats_reflects_on_an_answer_that_is_rated_low(score, reflections):
    model = scripted(rate=f"Score: {score}")
    await solve("tree_search", model, algorithm="lats", num_simulations=2)
    assert len(asked(model, "lesson")) == reflections


async def test_lats_follows_its_ratings_to_its_greatest_depth_and_backs_up_the_win():
    model = scripted(rate_step=rating(lambda step: 9 if step == "thought 2" else 3), answer="right")
    steps = await steps_after(model, algorithm="lats", check=RIGHT)
    path = [steps[f"option {name}"] for name in ("2", "2.2", "2.2.2", "2.2.2.2")]
    assert {(s.won, s.fate, s.score) for s in path} == {(True, "visits 1, mean reward 1.00", 0.9)}
    assert (steps["option 1"].fate, steps["option 1"].won) == ("not tried", False)


def poet():
    written = count(1)
    return lambda _: f"poem {next(written)}"


def favours(poem):
    return lambda r: "Best: " + re.search(rf"Candidate (\d):\n```\n{poem}", r.text)[1]


@pytest.mark.parametrize("options", [{}, {"order": "best_first"}, {"algorithm": "lats"}], ids=str)
async def test_with_a_rubric_alone_the_passing_answers_are_compared(options):
    model = scripted(
        answer=poet(),
        review=lambda r: "Verdict: FAIL" if "poem 2" in r.text else "Verdict: PASS",
        compare=favours("poem 3"),
    )
    result = await solve("tree_search", model, check={"rubric": "It sings."}, **options)
    assert (result.verdict, result.answer) == ("judged", "poem 3")
    [comparison] = asked(model, "compare")
    assert "poem 1" in comparison.text and "poem 2" not in comparison.text
    assert all("It sings." in r.text for r in [comparison, *asked(model, "propose")])


async def test_the_best_of_answers_that_all_miss_the_rubric_is_still_rejected():
    model = scripted(answer=poet(), compare=favours("poem 2"))
    result = await solve("tree_search", model, check={"rubric": "It sings."})
    assert (result.verdict, result.answer) == ("rejected", "poem 2")


async def test_answers_are_compared_from_the_reserve_if_the_budget_ends_first():
    model = scripted(answer=poet(), review="Verdict: PASS", compare=favours("poem 2"))
    arguments = {"check": {"rubric": "It sings."}, "max_depth": 1, "budget": {"calls": 7}}
    result = await solve("tree_search", model, **arguments)
    assert (result.status, result.answer) == ("stopped", "poem 2")


async def test_a_comparison_that_cannot_be_read_is_noted():
    model = scripted(answer=poet(), review="Verdict: PASS", compare="All are fine.")
    result = await solve("tree_search", model, check={"rubric": "It sings."})
    assert result.answer == "poem 1"
    assert "named no best answer" in result.notes[0]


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
    assert "withheld" in result.notes[0] and ": write." in result.notes[0]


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
