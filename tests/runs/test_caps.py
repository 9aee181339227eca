import time

import anyio
import pytest

from mullwork.core.types.budget import Budget
from mullwork.core.types.errors import Refused
from mullwork.core.types.model import Reply, Spend
from mullwork_server.runs.service import UnknownRun
from mullwork_server.runs.settings import Caller
from stored_runs import PATIENCE, begin, configure, finished, job, resumed, server

pytestmark = pytest.mark.usefixtures("either_store")
ANN = Caller("ann", tokens=5_000)


@pytest.fixture
def greedy(model):
    """Never right, and each call takes 1,000 tokens, or as many as it is allowed."""

    def respond(request):
        written = min(980, request.max_tokens)
        model.tokens += 20 + written
        return Reply(text="no", spend=Spend(input_tokens=20, output_tokens=written))

    model.respond, model.tokens = respond, 0
    return model


def endless(task="Go on.", **fields):
    return job(task, options={"max_corrections": 20}, **fields)


async def test_a_run_is_held_to_what_the_cap_leaves_and_says_so(greedy):
    async with server() as runs:
        result = await finished(runs, endless(), ANN)
        assert result.status == "stopped"
        assert 4_000 <= greedy.tokens <= 5_000
        assert any("spending cap" in note for note in result.notes)
        with pytest.raises(Refused, match="cap of 5,000 tokens in 30 days"):
            await begin(runs, endless("long " * 500), ANN)
        assert (await finished(runs, job(), Caller("bob", tokens=5_000))).usage.calls > 0


async def test_parallel_calls_on_two_servers_cannot_pass_the_cap(greedy):
    greedy.hold = lambda request: True
    async with server() as runs, server() as other:
        begun, refusals = [], []

        async def call(through, number):
            try:
                begun.append(
                    await begin(through, endless(f"{number}", budget={"tokens": 2_000}), ANN)
                )
            except Refused as refusal:
                refusals.append(str(refusal))

        async with anyio.create_task_group() as group:
            for number, through in enumerate([runs, other] * 4):
                group.start_soon(call, through, number)
        greedy.release()
        for run_id in begun:
            await runs.wait(run_id, ANN, PATIENCE)
    assert len(begun) == 3
    assert all("running runs hold 5,000" in refusal for refusal in refusals)
    assert 3_000 <= greedy.tokens <= 5_000


async def test_a_top_up_cannot_pass_the_cap(greedy):
    async with server() as runs:
        first = await finished(runs, endless(budget={"calls": 1}), ANN)
        await finished(runs, endless("Another.", budget={"calls": 2}), ANN)
        result = await resumed(runs, first.run_id, Budget(calls=50, tokens=100_000), ANN)
    assert result.status == "stopped"
    assert 4_000 <= greedy.tokens <= 5_000


async def test_spending_outlasts_its_runs_and_lapses_after_the_period(greedy, monkeypatch):
    configure("[runs]\nkeep_days = 1\ncap_days = 7")
    async with server() as runs:
        spent = await finished(runs, endless(), ANN)
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 2 * 86_400)
    async with server() as runs:
        with pytest.raises(UnknownRun):
            await runs.wait(spent.run_id, ANN, 0)
        with pytest.raises(Refused, match="spending cap"):
            await begin(runs, endless("long " * 500), ANN)
        monkeypatch.setattr(time, "time", lambda: now() + 8 * 86_400)
        assert (await finished(runs, endless(), ANN)).usage.calls >= 4


async def test_a_usd_cap_needs_a_price_and_then_holds(greedy):
    configure(
        f'[models.priced]\nmodel = "fake"\nbase_url = "{greedy.endpoint.url}"\n'
        "prices = { input = 100, output = 100 }"
    )
    payer = Caller("payer", usd=0.25)
    async with server() as runs:
        with pytest.raises(Refused, match="no price is known"):
            await begin(runs, endless(), payer)
        result = await finished(runs, endless(model="priced"), payer)
        assert result.status == "stopped"
        assert 0.2 <= result.usage.usd <= 0.25
        with pytest.raises(Refused, match="spending cap"):
            await begin(runs, endless("long " * 500, model="priced"), payer)
