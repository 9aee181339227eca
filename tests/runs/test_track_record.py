"""The stored track record: whose it is, how long it lasts, and what it holds."""

import anyio
import pytest

from mullwork import Budget
from mullwork.core.types.errors import FatalModelError
from mullwork.testing import FakeEndpoint
from mullwork_server.runs.service import UnknownRun
from mullwork_server.runs.settings import Caller
from stored_formats import connect
from stored_runs import ME, configure, finished, job, resumed, server

OTHER = Caller("other")


def search(task="A secret sum", **fields):
    return job(task, strategy="tree_search", **fields)


def counts(rows):
    return {row["model"]: (row["attempts"], row["passes"]) for row in rows}


@pytest.fixture
def profiles():
    """Configure a cheap and a strong model. `says` is what each answers, or raises."""
    says = {"mini": "41", "maxi": "42"}

    def respond(model):
        def answer(request):
            if isinstance(says[model], Exception):
                raise says[model]
            return says[model]

        return answer

    with FakeEndpoint(respond("mini")) as mini, FakeEndpoint(respond("maxi")) as maxi:

        def write(top="", cheap="prices = {input = 1, output = 1}", model="mini"):
            configure(
                f'default_models = ["strong", "cheap"]\n{top}\n'
                f'[models.cheap]\nmodel = "{model}"\nbase_url = "{mini.url}"\n{cheap}\n'
                f'[models.strong]\nmodel = "maxi"\nbase_url = "{maxi.url}"\n'
                "prices = {input = 50, output = 50}\n"
            )
            return says

        yield write


async def test_it_is_each_callers_own_outlives_the_runs_and_can_be_reset(profiles, either_store):
    profiles("[runs]\nkeep_runs = 1")
    async with server() as runs:
        first = await finished(runs, search())
        await finished(runs, search(model="cheap", options={"num_simulations": 2}))
        await finished(runs, search(model="strong"), OTHER)
    async with server() as runs:
        with pytest.raises(UnknownRun):
            await runs.wait(first.run_id, ME, 0)
        cheap, strong = await runs.stats(ME)
        assert counts([cheap, strong]) == {"cheap (mini)": (3, 0), "strong (maxi)": (1, 1)}
        assert (cheap["kind"], cheap["usd_per_pass"]) == ("regex", None)
        assert strong["usd_per_pass"] == first.usage.by_model["strong"].usd
        await runs.reset_stats(ME)
        assert await runs.stats(ME) == []
        assert counts(await runs.stats(OTHER)) == {"strong (maxi)": (1, 1)}


async def test_runs_at_once_lose_no_count(profiles, either_store):
    profiles()
    async with server() as one, server() as another:
        async with anyio.create_task_group() as group:
            for number, runs in enumerate([one, another] * 6):
                group.start_soon(finished, runs, search(f"Sum {number}", model="strong"))
        assert counts(await one.stats(ME)) == {"strong (maxi)": (12, 12)}


async def test_it_holds_no_text_and_a_damaged_one_names_its_cure(profiles):
    profiles()
    async with server() as runs:
        await finished(runs, search())
        with connect() as connection, connection:
            [(stored,)] = connection.execute("SELECT record FROM mullwork_track_records")
            connection.execute("UPDATE mullwork_track_records SET record = '{'")
        assert "maxi" in stored and "secret" not in stored
        assert "mullwork stats --reset" in (await finished(runs, search())).detail
        await runs.reset_stats(ME)
        assert (await finished(runs, search())).verdict == "verified"


async def test_a_resumed_run_counts_each_attempt_once(profiles):
    profiles()
    async with server() as runs:
        stopped = await finished(runs, search(model="cheap", budget={"calls": 2}))
        await resumed(runs, stopped.run_id, Budget(calls=1))
        assert counts(await runs.stats(ME)) == {"cheap (mini)": (3, 0)}


async def test_a_profile_that_is_pointed_at_another_model_begins_a_new_record(profiles):
    for model in ("mini", "mini-2"):
        profiles(model=model)
        async with server() as runs:
            await finished(runs, search(model="cheap", options={"num_simulations": 1}))
            rows = await runs.stats(ME)
    assert counts(rows) == {"cheap (mini)": (1, 0), "cheap (mini-2)": (1, 0)}


async def test_a_fallbacks_answer_is_billed_to_it_and_teaches_nothing(profiles):
    says = profiles(cheap='fallback = "strong"')
    says |= {"mini": FatalModelError("No credit."), "maxi": "41"}
    async with server() as runs:
        result = await finished(runs, search(options={"num_simulations": 2}))
        assert [line.split(":")[0] for line in result.trace] == [
            "attempt 1 by cheap",
            "attempt 2 by strong",
        ]
        assert result.usage.by_model == {}
        assert counts(await runs.stats(ME)) == {"strong (maxi)": (1, 0)}


async def test_the_first_of_the_default_set_serves_the_work_that_takes_one_model(profiles):
    profiles()
    async with server() as runs:
        assert (await finished(runs, job(strategy="retry"))).usage.calls == 1


async def test_a_default_model_that_a_usd_limit_cannot_bind_is_passed_over(profiles):
    profiles(cheap="")
    async with server() as runs:
        result = await finished(runs, search(budget={"usd": 1}))
    assert (result.verdict, result.usage.calls) == ("verified", 1)
    assert result.notes[0].startswith("cheap was passed over. There is a usd limit")
