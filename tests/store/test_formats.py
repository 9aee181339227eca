"""Stores that releases wrote. formats/N/ has dumps of format N, recorded by stored_formats.py."""

import json
from collections import Counter

import pytest

from mullwork import Budget
from mullwork.catalog import BUILT_IN as STRATEGIES
from mullwork.core.journal import Entry, Journal
from mullwork.core.runner.run import Run
from mullwork.core.types.job import Job
from mullwork_server.services import open_services
from mullwork_server.store.migrations import MIGRATIONS
from stored_formats import BUILT_IN, FORMATS, KEEP_RUNS, Fixed, connect, parrot, slow_learner
from stored_runs import ME, configure, resumed, server

NUMBERS = range(1, len(MIGRATIONS) + 1)
FIXTURES = [path for path in sorted(FORMATS.glob("*/*.sql")) if path.stem != "fixed"]
REWORDED = {1: ("tot", "best_first", "lats", "plan", "plan_act_reflect", "route")}
"""By format, the strategies whose prompts have changed since. docs/runs.md names them."""


def name_of(fixture):
    return f"{fixture.parent.name}-{fixture.stem}"


every_built_in = pytest.mark.parametrize("fixture", FIXTURES, ids=name_of)


@pytest.fixture(autouse=True)
def keep_old_runs():
    configure(KEEP_RUNS)


def restore(fixture):
    """Load a dump. Gives each run's id, job and journal as stored, by the status it had."""
    stored = {}
    with connect() as connection:
        connection.executescript(fixture.read_text())
        for run_id, job in connection.execute("SELECT run_id, job FROM mullwork_calls").fetchall():
            rows = connection.execute(
                "SELECT entry FROM mullwork_entries WHERE run_id = ? ORDER BY place", (run_id,)
            )
            journal = [json.loads(entry) for (entry,) in rows]
            stored[json.loads(job)["task"]["text"]] = run_id, job, journal
    return stored


def test_the_current_format_has_a_fixture_of_every_strategy():
    recorded = {path.stem for path in (FORMATS / str(len(MIGRATIONS))).glob("*.sql")}
    assert recorded == {"fixed", *BUILT_IN}, "Run tests/stored_formats.py, and commit its files."
    assert {fields["strategy"] for fields in BUILT_IN.values()} == {s.name for s in STRATEGIES}


@pytest.mark.parametrize("number", NUMBERS)
async def test_every_format_is_read_whole_and_resumed(model, number):
    model.respond = parrot
    restore(FORMATS / str(number) / "fixed.sql")
    async with server(Fixed) as runs:
        listed = {summary.task: summary for summary in await runs.recent(ME)}
        assert sorted(listed) == ["completed", "interrupted", "stopped"]
        for status, summary in listed.items():
            trace = await runs.trace(summary.run_id, ME)
            assert summary.status == trace["result"]["status"] == status
            assert {"model", "tool", "check", "attempt"} <= {s["kind"] for s in trace["steps"]}
            assert await runs.call_of(summary.run_id, ME) == ("fixed", {})
        assert listed["completed"].verdict == "verified"
        for status in ("interrupted", "stopped"):
            result = await resumed(runs, listed[status].run_id, Budget(calls=1))
            assert (result.answer, result.verdict) == ("42", "verified")
    assert [request.text for request in model.requests] == ["Say 42", "Say 42"]


@every_built_in
async def test_a_built_in_strategys_runs_open_whole_and_resume(model, fixture):
    model.respond = slow_learner
    stored = restore(fixture)
    if fixture.stem == "rag":
        del stored["stopped"]  # With too few calls it completes, on its first answer.
    async with server() as runs:
        for status, (run_id, _, journal) in stored.items():
            trace = await runs.trace(run_id, ME)
            effects = [e["id"] for e in journal if e["kind"] in ("model", "tool", "check")]
            assert {step["id"] for step in trace["steps"]} >= set(effects) != set()
            assert trace["result"]["status"] == status
        whole = await runs.wait(stored["completed"][0], ME, 1)
        for status in stored.keys() - {"completed"}:
            result = await resumed(runs, stored[status][0], Budget(calls=20))
            assert (result.status, result.verdict) == ("completed", whole.verdict)


def is_reworded(fixture):
    return fixture.stem in REWORDED.get(int(fixture.parent.name), ())


@pytest.mark.parametrize("fixture", [f for f in FIXTURES if is_reworded(f)], ids=name_of)
async def test_a_reworded_strategy_keeps_what_was_paid_for_in_its_trace(model, fixture):
    model.respond = slow_learner
    run_id, _, journal = restore(fixture)["stopped"]
    async with server() as runs:
        result = await resumed(runs, run_id, Budget(calls=20))
        replies = [step["reply"] for step in (await runs.trace(run_id, ME))["steps"]]
    paid = [entry["response"]["text"] for entry in journal if entry["kind"] == "model"]
    assert not Counter(paid) - Counter(replies)
    assert result.usage.calls == len(paid) + len(model.requests)


@pytest.mark.parametrize("fixture", [f for f in FIXTURES if not is_reworded(f)], ids=name_of)
async def test_replaying_a_finished_run_does_nothing_again(model, fixture):
    """Fails if a prompt, an id or a hash changes. Users would then pay twice for a stored step."""
    run_id, job, stored = restore(fixture)["completed"]
    added = []
    journal = Journal(map(Entry.model_validate, stored), watch=added.append)
    async with open_services() as services:
        run = Run(Job.model_validate_json(job), services.runtime, run_id, journal)
        assert (await run.execute()).status == "completed"
    assert model.requests == []
    assert [entry for entry in added if entry.kind not in ("attempt", "order")] == []


async def test_a_run_whose_prompts_an_upgrade_changed_asks_again(model):
    class Reworded(Fixed):
        async def guess(self, ctx, number):
            with ctx.branch(f"guess {number}") as branch:
                return await branch.submit((await branch.ask(f"Now say {number}")).text)

    model.respond = parrot
    run_id, _, _ = restore(FORMATS / "1" / "fixed.sql")["interrupted"]
    async with server(Reworded) as runs:
        result = await resumed(runs, run_id)
    assert (result.verdict, len(model.requests), result.usage.calls) == ("verified", 3, 6)
