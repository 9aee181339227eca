import pytest

from mullwork import Attempt, CheckResult, Refused, Reply, Strategy
from mullwork.testing import FakeModel
from scripted import EVERY_STRATEGY, asked, scripted, solve

RIGHT = {"regex": "^right$"}
PASSED = CheckResult(outcome="passed", score=1)
everywhere = pytest.mark.parametrize(
    ("name", "options"), EVERY_STRATEGY.values(), ids=EVERY_STRATEGY
)


def strategy_that(act):
    return type("Custom", (Strategy,), {"name": "custom", "run": lambda self, ctx: act(ctx)})


@everywhere
async def test_every_strategy_stops_at_its_first_pass(name, options):
    model = scripted(answer="right")
    result = await solve(name, model, check=RIGHT, **options)
    assert (result.status, result.verdict, result.answer) == ("completed", "verified", "right")
    assert result.checked_by == ["regex"]
    assert len(asked(model, "answer")) == (3 if name == "vote" else 1)


@everywhere
async def test_the_holdout_rejects_reaches_no_prompt_and_starts_no_attempt(name, options):
    model, plain = scripted(answer="right"), scripted(answer="right")
    result = await solve(name, model, check=RIGHT, holdout={"regex": "CANARY"}, **options)
    await solve(name, plain, check=RIGHT, **options)
    assert (result.verdict, result.answer) == ("rejected", "right")
    assert sorted(r.text for r in model.requests) == sorted(r.text for r in plain.requests)


@everywhere
@pytest.mark.parametrize("reply", [Reply(text=" "), Reply(text="right", cut_off=True)])
async def test_an_empty_or_cut_off_reply_is_never_a_success(name, options, reply):
    result = await solve(name, FakeModel(lambda _: reply), check={"max_length": 99}, **options)
    assert (result.status, result.verdict, result.answer) == ("failed", "unchecked", "")


@pytest.mark.parametrize(
    ("check", "holdout", "review", "verdict"),
    [
        (None, None, "", "unchecked"),
        ({}, {}, "", "unchecked"),
        (None, RIGHT, "", "verified"),
        (RIGHT, RIGHT, "", "verified"),
        ({"rubric": "kind"}, None, "Verdict: PASS", "judged"),
        (RIGHT | {"rubric": "kind"}, None, "Verdict: PASS", "judged"),
        (RIGHT, {"rubric": "kind"}, "Verdict: PASS", "judged"),
        (RIGHT | {"rubric": "kind"}, None, "Verdict: not correct", "rejected"),
        (RIGHT | {"rubric": "kind"}, None, "Who knows?", "unchecked"),
        ({"rubric": "kind"}, {"regex": "other"}, "Who knows?", "rejected"),
    ],
)
async def test_the_verdict_follows_the_evidence(check, holdout, review, verdict):
    model = scripted(answer="right", review=review)
    assert (await solve("react", model, check=check, holdout=holdout)).verdict == verdict


async def test_a_rubric_that_the_budget_did_not_reach_leaves_the_answer_unchecked():
    check = RIGHT | {"rubric": "kind"}
    result = await solve("react", scripted(answer="right"), check=check, budget={"calls": 1})
    assert (result.status, result.verdict, result.answer) == ("stopped", "unchecked", "right")


async def forge_a_pass(ctx):
    return Attempt(id="0.0.0", answer="wrong", check_due=True, check=PASSED)


async def swap_the_answer(ctx):
    return (await ctx.submit("right")).model_copy(update={"answer": "wrong"})


async def swap_the_evidence(ctx):
    return (await ctx.submit("wrong")).model_copy(update={"check": PASSED})


async def add_to_the_answer(ctx):
    return (await ctx.submit("right")).answer + " and wrong"


async def pass_off_a_subtask(ctx):
    return await ctx.subtask()


@pytest.mark.parametrize(
    "cheat",
    [forge_a_pass, swap_the_answer, swap_the_evidence, add_to_the_answer, pass_off_a_subtask],
)
async def test_no_strategy_can_claim_verified(cheat):
    assert (await solve(strategy_that(cheat), scripted(), check=RIGHT)).verdict == "rejected"


async def test_no_strategy_can_claim_agreement_or_approval():
    async def stuff_the_ballot(ctx):
        sample = await ctx.attempt()
        copies = [await ctx.submit("4") for _ in range(3)]
        elected = ctx.elect([sample, sample, *copies])
        return elected.model_copy(update={"agreement": "all", "rating": 1})

    assert (await solve(strategy_that(stuff_the_ballot), FakeModel("4"))).verdict == "unchecked"


async def test_a_function_can_be_the_check():
    model = FakeModel(lambda request: "8" if "it is odd" in request.text else "7")
    result = await solve("self_correct", model, check=lambda a: int(a) % 2 == 0 or "it is odd")
    assert (result.verdict, result.answer, result.checked_by) == ("verified", "8", ["function"])


@pytest.mark.parametrize("where", ["check", "holdout"])
async def test_a_broken_check_is_refused_before_any_call(where):
    model = scripted()
    with pytest.raises(Refused):
        await solve("retry", model, **{where: {"regex": "("}})
    assert not model.requests


async def test_candidates_that_fail_an_assert_alike_put_it_in_doubt():
    bodies = iter(["a + b", "b + a", "sum([a, b])"])
    model = FakeModel(lambda _: f"def add(a, b):\n    return {next(bodies)}")
    result = await solve("retry", model, check={"python": "assert add(2, 2) == 5"}, max_attempts=3)
    (note,) = result.notes
    assert "may be wrong" in note
    assert "got 4" in note
    assert "wants 5" in note


async def test_text_that_a_strategy_adds_to_the_task_grounds_nothing():
    inner = {"routes": [{"name": "a", "check": {"required_fields": ["n"]}}], "method": "cascade"}
    model = FakeModel('{"n": 3}')  # The third try's prompt has a 3 in it.
    arguments = {"check": {"grounded": ["n"]}, "strategy": "route", "options": inner}
    result = await solve("self_correct", model, "How many lamps?", **arguments)
    assert result.verdict == "rejected"


async def test_an_answer_that_both_failed_and_passed_puts_the_check_in_doubt():
    outcomes = iter([False, True])
    result = await solve("retry", FakeModel("same"), check=lambda _: next(outcomes))
    assert "may be unreliable" in result.notes[0]


@pytest.mark.parametrize(
    ("name", "check", "finding"),
    [
        ("self_correct", None, "a model's critique found a fault"),
        ("retry", {"rubric": "polite"}, "a model judged the rubric not met"),
    ],
)
async def test_the_detail_gives_the_reviewers_reason(name, check, finding):
    result = await solve(name, scripted(review="It is rude.\n**Verdict: FAIL**"), check=check)
    assert f"{finding}: It is rude" in result.detail
