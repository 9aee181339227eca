import anyio
import pytest

from mullwork import Refused, Reply, Strategy
from mullwork.core.types.errors import ToolsUnsupported
from mullwork.core.types.model import Spend
from mullwork.testing import FakeModel
from scripted import EVERY_STRATEGY, asked, rating, scripted, solve

NEVER = {"regex": "never said"}
everywhere = pytest.mark.parametrize(
    ("name", "options"), EVERY_STRATEGY.values(), ids=EVERY_STRATEGY
)


@everywhere
@pytest.mark.parametrize("calls", [1, 2, 3, 5, 8])
async def test_calls_are_never_exceeded_and_there_is_always_an_answer(name, options, calls):
    model = scripted(settings={"delay": 0.001})
    result = await solve(name, model, check=NEVER, budget={"calls": calls}, **options)
    assert result.usage.calls == len(model.requests) <= calls
    assert (result.verdict, result.answer) == ("rejected", "an answer")
    assert result.status in ("completed", "stopped")


@everywhere
@pytest.mark.parametrize("budget", [{"tokens": 900}, {"tokens": 4_000}, {"usd": 0.003}])
async def test_tokens_and_usd_hold_against_a_model_that_never_stops(name, options, budget):
    model = FakeModel("word " * 400, usd_per_token=1e-6, delay=0.001)
    usage = (await solve(name, model, check=NEVER, budget=budget, **options)).usage
    assert 0 < usage.input_tokens + usage.output_tokens <= budget.get("tokens", 3_000)
    assert usage.usd <= budget.get("usd", 0.004)


async def test_a_stalled_model_is_stopped_by_the_seconds_budget():
    result = await solve("retry", FakeModel("late", delay=3_600), budget={"seconds": 0.2})
    assert (result.status, result.detail) == ("stopped", "the seconds budget ran out")
    assert result.usage.estimated


async def test_a_strategy_that_sleeps_outside_the_context_is_stopped_too():
    class Sleeper(Strategy):
        name = "sleeper"

        async def run(self, ctx):
            await ctx.submit("so far")
            await anyio.sleep_forever()

    result = await solve(Sleeper, scripted(), budget={"seconds": 0.1})
    assert (result.status, result.answer) == ("stopped", "so far")


async def test_a_search_keeps_back_a_call_to_turn_its_best_path_into_an_answer():
    model = scripted(
        rate_step=rating(lambda step: 9 if step == "thought 2" else 1),
        answer=lambda request: "right" if "thought 2" in request.text else "wrong",
    )
    arguments = {"algorithm": "tot", "check": {"regex": "right"}, "budget": {"calls": 7}}
    result = await solve("tree_search", model, **arguments)
    assert (result.status, result.verdict) == ("stopped", "verified")
    assert "calls budget" in result.detail


async def test_a_plan_that_fits_its_budget_exactly_completes():
    result = await solve("plan", scripted(), budget={"calls": 5})
    assert (result.status, result.usage.calls) == ("completed", 5)


async def test_a_call_is_kept_back_for_a_rubric_holdout():
    model = scripted(review="Verdict: PASS")
    result = await solve("plan", model, holdout={"rubric": "kind"}, budget={"calls": 3})
    assert (result.verdict, len(asked(model, "review")), result.usage.calls) == ("judged", 1, 3)


async def test_paid_branches_finish_when_their_sibling_is_refused():
    result = await solve("vote", FakeModel("Answer: 4", delay=0.01), budget={"calls": 2})
    assert (result.status, result.verdict, result.data["tally"]) == ("stopped", "agreed", {"4": 2})


async def test_a_usd_budget_on_a_model_with_no_price_is_refused():
    model = scripted()
    with pytest.raises(Refused, match="no price is known"):
        await solve("retry", model, budget={"usd": 1})
    assert not model.requests


async def test_unusable_replies_do_not_drain_a_large_budget():
    model = FakeModel(lambda _: Reply(reasoning="hmm", cut_off=True))
    result = await solve("retry", model, check=NEVER, budget={"calls": 500})
    assert (result.status, len(model.requests)) == ("failed", 2)
    assert "max_output_tokens" in result.detail


async def test_a_reply_that_the_client_had_to_discard_counts_as_a_call():
    def respond(request):
        refusal = ToolsUnsupported("The tools were left out of the prompt.")
        refusal.spend = Spend(input_tokens=7)
        raise refusal

    model = FakeModel(lambda request: respond(request) if request.tools else "in words")
    result = await solve("react", model, tools=["calculator"], budget={"calls": 2})
    assert (result.answer, result.usage.calls, len(model.requests)) == ("in words", 2, 2)
