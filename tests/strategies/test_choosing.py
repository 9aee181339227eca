"""How tree_search chooses models and moves. One Engine keeps one track record."""

import anyio
import pytest

from mullwork import Budget, Engine, ModelError, Refused, Reply, ToolCall
from mullwork.core.runner.run import Run
from mullwork.core.types.check import CheckResult
from mullwork.core.types.errors import ContextOverflow, FatalModelError
from mullwork.core.types.model import Spend
from mullwork.testing import FakeModel
from scripted import resumed, try_number

RIGHT = {"regex": "^right$"}
RATES = {"dear": 1e-4, "cheap": 1e-6, "middling": 1e-5}


class Shop:
    """Models that answer by `says`, with the order in which the last run asked them."""

    def __init__(self, rates=RATES, workspace=".", **says):
        self.says, self.asked, self.runs = says, [], 0
        self.models = {
            name: FakeModel(self._respond(name), name=name, usd_per_token=rate)
            for name, rate in rates.items()
        }
        self.engine = Engine(models=self.models, workspace=workspace)

    def _respond(self, name):
        def respond(request):
            self.asked.append(name)
            said = self.says.get(name, "wrong")
            if isinstance(said, Exception):
                raise said
            return said(request) if callable(said) else said

        return respond

    async def prepare(self, **arguments):
        self.asked, self.runs = [], self.runs + 1
        arguments = {"check": RIGHT, "models": list(self.models)} | arguments
        run = await self.engine.prepare("tree_search", f"task {self.runs}", **arguments)
        return Run(run.job, run.runtime, f"seed {self.runs}")

    async def run(self, **arguments):
        self.last = await self.prepare(**arguments)
        return await self.last.execute()

    async def openers(self, runs, **arguments):
        """Who went first in each run."""
        return [await self.run(**arguments) and self.asked[0] for _ in range(runs)]

    async def counts(self, kind="regex"):
        record = await self.last.runtime.records.read(kind)
        return {
            model: [sum(getattr(t, n) for t in own.ever.values()) for n in ("attempts", "passes")]
            for model, own in record.models.items()
        }


def is_repair(request):
    return any(turn.role == "assistant" for turn in request.messages)


def charged(text, usd, tokens=10):
    return Reply(text=text, spend=Spend(input_tokens=tokens, usd=usd))


async def test_with_no_record_it_goes_by_price_and_says_why_and_what_each_model_cost():
    shop = Shop(dear="right")
    result = await shop.run()
    assert (result.verdict, shop.asked) == ("verified", ["cheap", "middling", "dear"])
    assert result.trace[0] == (
        "attempt 1 by cheap: does not match the regex (no record yet, so by price, cheapest first)"
    )
    shares = result.usage.by_model
    assert {name: share.calls for name, share in shares.items()} == dict.fromkeys(RATES, 1)
    assert shares["dear"].usd == pytest.approx(100 * shares["cheap"].usd)
    assert sum(share.usd for share in shares.values()) == pytest.approx(result.usage.usd)
    assert "by_model" not in (await Shop(cheap="right").run()).usage.model_dump()


async def test_names_may_be_joined_by_commas_but_not_past_the_limit():
    shop = Shop(dear="right")
    await shop.run(models=["cheap, dear"])
    assert shop.asked == ["cheap", "dear"]
    with pytest.raises(Refused, match="at most 20 models"):
        await shop.prepare(models=[",".join(["cheap"] * 21)])


async def test_attempts_never_overlap():
    running, widest = [], []

    async def slowly(request):
        running.append(request)
        widest.append(len(running))
        await anyio.sleep(0.002)
        running.remove(request)
        return "wrong"

    await Shop(**dict.fromkeys(RATES, slowly)).run()
    assert widest == [1] * 9


async def test_a_cheap_model_that_never_passes_loses_its_place_and_wins_it_back_by_passing():
    shop = Shop({"cheap": 1e-6, "dear": 3e-6}, dear="right")
    assert (await shop.openers(40))[-20:].count("dear") >= 17
    shop.says["cheap"] = "right"
    assert (await shop.openers(70))[-10:].count("cheap") >= 9
    assert "(most passes for a dollar: about " in (await shop.run()).trace[0]


async def test_the_cost_that_was_charged_counts_and_not_the_list_price():
    rates = {"wordy": 1e-6, "terse": 2e-6}
    shop = Shop(rates, wordy=charged("wrong", 0.05), terse=charged("right", 0.001))
    await shop.run()
    shop.says["wordy"] = charged("right", 0.05)
    assert (await shop.openers(12)).count("terse") >= 11


async def test_models_with_no_price_are_chosen_by_tokens():
    rates = {"wordy": None, "terse": None}
    shop = Shop(rates, wordy=charged("wrong", None, 5_000), terse=charged("right", None, 50))
    await shop.run()
    shop.says["wordy"] = charged("right", None, 5_000)
    assert (await shop.openers(12)).count("terse") >= 11
    result = await shop.run()
    assert "most passes for a token" in result.trace[0]
    assert result.notes[0].startswith("No price is known for these models")


@pytest.mark.parametrize(
    ("is_remote", "first", "taken"), [(False, "unpriced", "free"), (True, "priced", "the dearest")]
)
@pytest.mark.parametrize("rate", [0, 1e-4])
async def test_a_model_with_no_price_is_free_only_on_this_machine(rate, is_remote, first, taken):
    shop = Shop(
        {
            "unpriced": None,
            "priced": rate,
        },
        priced="right",
        unpriced="right",
    )
    shop.models["unpriced"].is_remote = is_remote
    result = await shop.run()
    assert shop.asked == [first]
    assert f"No price is known for unpriced, so it is taken to be {taken}." in result.notes[0]


@pytest.mark.parametrize(
    "limits",
    [
        {"num_simulations": 1},
        {"num_simulations": 3},
        {"budget": {"calls": 2}},
        {"budget": {"calls": 3}},
        {"budget": {"tokens": 3_500}},
        {"budget": {"usd": 0.125}},
    ],
    ids=str,
)
async def test_the_likeliest_model_has_a_turn_before_any_limit_ends_the_run(limits):
    rates = {"dear": 1e-4} | {f"cheap {n}": 1e-5 for n in range(5)}
    says = {name: charged("wrong", 0.01, 1_000) for name in rates}
    shop = Shop(rates, **says | {"dear": charged("right", 0.1, 1_000)})
    for _ in range(4):  # With no record, and with one.
        result = await shop.run(**limits)
        assert (result.verdict, shop.asked[-1]) == ("verified", "dear")
        assert len(shop.asked) == 1 or "likeliest" in result.trace[-1]


async def test_the_likeliest_is_the_one_that_passes_and_not_the_dearest():
    shop = Shop(middling="right")
    await shop.openers(12)
    assert await shop.openers(3, num_simulations=1) == ["middling"] * 3


def wandering(request):
    return ToolCall(name="calculator", arguments={"expression": f"1 + {len(request.messages)}"})


async def test_a_cheap_agent_that_wanders_is_stopped_at_half_the_calls_and_not_marked_down():
    shop = Shop({"cheap": 1e-6, "dear": 1e-4}, cheap=wandering, dear="right")
    result = await shop.run(tools=["calculator"], budget={"calls": 8})
    assert (result.verdict, shop.asked) == ("verified", ["cheap"] * 4 + ["dear"])
    assert result.notes[0].startswith("cheap was passed over. It had not finished in its share")
    assert await shop.counts() == {"dear": [1, 1]}
    shop.asked = []
    again = await resumed(shop.last, shop.last.journal.entries).execute()
    assert (again.verdict, shop.asked) == ("verified", [])


async def test_files_that_run_at_once_leave_half_between_them(tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.txt").write_text(name)
    shop = Shop({"cheap": 1e-6, "dear": 1e-4}, tmp_path, cheap=wandering, dear="right")
    result = await shop.run(each="*.txt", tools=["calculator"], budget={"calls": 18})
    assert (result.verdict, shop.asked.count("dear")) == ("verified", 3)


async def test_a_wanderer_leaves_what_the_likeliest_model_is_known_to_need():
    shop = Shop({"cheap": 1e-6, "dear": 1e-4}, dear=charged("right", 0.016))
    await shop.run(tools=["calculator"])
    shop.says["cheap"] = lambda r: Reply(tool_calls=(wandering(r),), spend=Spend(usd=0.001))
    result = await shop.run(tools=["calculator"], budget={"usd": 0.02})
    assert (result.verdict, shop.asked) == ("verified", ["cheap"] * 3 + ["dear"])


@pytest.mark.parametrize(("calls", "asked"), [(3, ["dear"]), (4, ["cheap", "dear"])])
async def test_a_judges_calls_count_towards_a_turn(calls, asked):
    shop = Shop({"cheap": 1e-6, "dear": 1e-4}, cheap="Verdict: FAIL", dear="Verdict: PASS")
    result = await shop.run(check={"rubric": "kind"}, budget={"calls": calls})
    assert (result.verdict, shop.asked[::2]) == ("judged", asked)


async def test_what_a_model_took_on_this_task_outweighs_its_average():
    shop = Shop({"cheap": 1e-6, "dear": 1e-4}, cheap="right", dear="right")
    await shop.openers(20, tools=["calculator"])
    shop.says["cheap"] = lambda r: wandering(r) if len(r.messages) < 19 else "wrong"
    await shop.run(tools=["calculator"], budget={"calls": 22})
    assert shop.asked == ["cheap"] * 10 + ["dear"]


async def test_a_model_that_hangs_is_passed_over_at_half_the_time():
    shop = Shop({"cheap": 1e-6, "dear": 1e-4}, cheap=lambda _: anyio.sleep(3_600), dear="right")
    result = await shop.run(budget={"seconds": 4})
    assert (result.verdict, await shop.counts()) == ("verified", {"dear": [1, 1]})
    assert "share of budget.seconds" in result.notes[0]


async def test_a_reply_that_the_budget_cut_short_is_not_paid_for_in_every_run():
    shop = Shop({"cheap": 1e-6, "dear": 1e-5}, dear="long " * 2_000)
    arguments = {"budget": {"usd": 0.015, "calls": 3}}
    await shop.run(**arguments)
    assert shop.asked == ["cheap", "dear"]
    result = await shop.run(**arguments)
    assert (shop.asked, result.notes[0][:16]) == (["cheap"] * 3, "dear had no turn")
    shop.says["dear"], more = "right", (Budget(usd=1, calls=3),)
    result = await resumed(shop.last, shop.last.journal.entries, top_ups=more).execute()
    assert (result.verdict, result.notes) == ("verified", [])


async def test_a_tight_usd_keeps_it_to_the_cheap_models_and_says_so():
    shop = Shop({"cheap": 1e-6, "dear": 1e-3}, dear="right")
    result = await shop.run(budget={"usd": 0.005})
    assert (result.verdict, shop.asked) == ("rejected", ["cheap"] * 9)
    assert [note for note in result.notes if note.startswith("dear had no turn")]


@pytest.mark.parametrize(
    "error", [FatalModelError("No credit."), ModelError("503."), ContextOverflow("Too long.")]
)
async def test_a_model_that_is_down_is_passed_over_and_loses_no_turn_and_no_standing(error):
    shop = Shop(cheap=error, dear="right")
    result = await shop.run(num_simulations=2)
    assert (result.verdict, shop.asked) == ("verified", ["cheap", "middling", "dear"])
    assert result.notes == [f"cheap was passed over. {error}"]
    assert result.trace[0].startswith(f"attempt 1 by cheap: no answer: {error}")
    assert await shop.counts() == {"middling": [1, 0], "dear": [1, 1]}


async def test_when_every_model_is_down_the_run_fails_and_a_resume_asks_them_again():
    shop = Shop(**dict.fromkeys(RATES, FatalModelError("No credit.")))
    result = await shop.run()
    assert (result.status, result.detail, len(shop.asked)) == ("failed", "No credit.", 3)
    shop.says["cheap"] = "right"
    result = await resumed(shop.last, shop.last.journal.entries).execute()
    assert (result.verdict, result.notes) == ("verified", ["middling was passed over. No credit."])


async def test_a_judge_that_is_down_is_not_blamed_on_the_models():
    shop = Shop(dear=FatalModelError("Bad key."))
    result = await shop.run(check=None, models=["cheap", "middling"], evaluation_model="dear")
    assert (result.status, shop.asked) == ("failed", ["cheap", "dear"])
    assert not result.notes


async def test_an_inconclusive_check_teaches_nothing_but_an_empty_reply_does():
    shop = Shop({"cheap": 1e-6})
    await shop.run(check=lambda _: CheckResult(outcome="inconclusive", score=0))
    assert await shop.counts("function") == {}
    shop.says["cheap"] = ""
    await shop.run(num_simulations=2)
    assert await shop.counts() == {"cheap": [2, 0]}


async def test_a_resume_decides_alike_though_the_record_and_the_models_have_changed():
    shop = Shop(cheap=FatalModelError("No credit."), dear=lambda r: f"wrong {try_number(r)}")
    whole, first = await shop.run(num_simulations=5), shop.last
    shop.says = {"cheap": "right"}
    await shop.openers(10)
    before, shop.asked = await shop.counts(), []
    again = await resumed(first, first.journal.entries).execute()
    assert (shop.asked, again.trace, again.notes) == ([], whole.trace, whole.notes)
    assert await shop.counts() == before


@pytest.mark.parametrize("pays", ["repair", "retry"])
async def test_the_record_decides_between_a_repair_and_a_retry_whatever_the_name(pays):
    def respond(request):
        is_second = is_repair(request) or try_number(request) > 1
        return "right" if is_second and is_repair(request) == (pays == "repair") else "wrong"

    shop = Shop({"tiny-1b": None}, **{"tiny-1b": respond})
    calls = [(await shop.run(system="A long brief. " * 50)).usage.calls for _ in range(15)]
    assert calls[-8:] == [2] * 8


@pytest.mark.parametrize("repairs", [True, False])
async def test_repairs_code_overrides_the_record(repairs):
    def respond(request):
        is_second = is_repair(request) or try_number(request) > 1
        return f"x = {is_second and is_repair(request) != repairs}"

    shop, check = Shop({"m": None}, m=respond), {"python": "assert x"}
    async with shop.engine:
        await shop.openers(8, check=check)
        shop.models["m"].repairs_code = repairs
        await shop.run(check=check, num_simulations=2)
    assert is_repair(shop.models["m"].requests[-1]) == repairs
