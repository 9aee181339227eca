"""Stores that earlier versions wrote. Each file in formats/ is a dump of one, in plain SQL.

A missing file for the current format is written by the first test, which then fails once.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mullwork.core.budget import Budget
from mullwork.core.messages import ToolCall
from mullwork.core.strategy import Strategy
from mullwork_server.store.migrations import MIGRATIONS
from stored_runs import ME, begin, configure, finished, home, job, resumed, server

FORMATS = Path(__file__).with_name("formats")


class Fixed(Strategy):
    """Its prompts are its own, so that a change to a built-in one does not age the fixtures."""

    name = "fixed"

    async def run(self, ctx):
        ctx.say("Beginning.")
        ctx.note("A note.")
        await ctx.call_tool(ToolCall(name="calculator", arguments={"expression": "6 * 7"}))
        async with ctx.as_completed(self._guess, ["40"]) as guesses:
            async for _ in guesses:
                pass
        await self._guess(ctx, "41")
        return await self._guess(ctx, "42")

    async def _guess(self, ctx, number):
        with ctx.branch(f"guess {number}") as branch:
            return await branch.submit((await branch.ask(f"Say {number}")).text)


@pytest.fixture(autouse=True)
def parrot(model):
    configure("[runs]\nkeep_days = 36500")
    model.respond = lambda request: request.text.split()[-1]


def connect():
    (home() / "runs").mkdir(exist_ok=True)
    return closing(sqlite3.connect(home() / "runs" / "runs.db"))


async def test_the_current_format_has_a_fixture(model):
    fixture = FORMATS / f"{len(MIGRATIONS)}.sql"
    if fixture.exists():
        return

    def fixed(text, **fields):
        task = {"text": text, "files": [{"path": "notes.txt", "text": "Six times seven.\n"}]}
        return job(task, "fixed", tools=["calculator"], **fields)

    async with server(Fixed) as runs:
        await finished(runs, fixed("completed", holdout={"max_length": 2}))
        await finished(runs, fixed("stopped", budget={"calls": 2}))
        model.hold = lambda request: "42" in request.text
        await begin(runs, fixed("interrupted"))
        await model.is_holding()
        with connect() as connection:  # As a kill would leave it.
            fixture.write_text("\n".join(connection.iterdump()) + "\n")
    pytest.fail(f"{fixture} was missing and has been written. Commit it.")


@pytest.mark.parametrize("number", range(1, len(MIGRATIONS) + 1))
async def test_every_format_is_read_whole_and_resumed(model, number):
    with connect() as connection:
        connection.executescript((FORMATS / f"{number}.sql").read_text())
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


async def test_a_run_whose_prompts_an_upgrade_changed_asks_again(model):
    class Reworded(Fixed):
        async def _guess(self, ctx, number):
            with ctx.branch(f"guess {number}") as branch:
                return await branch.submit((await branch.ask(f"Now say {number}")).text)

    with connect() as connection:
        connection.executescript((FORMATS / "1.sql").read_text())
    async with server(Reworded) as runs:
        (run_id,) = (each.run_id for each in await runs.recent(ME) if each.task == "interrupted")
        result = await resumed(runs, run_id)
    assert (result.verdict, len(model.requests), result.usage.calls) == ("verified", 3, 6)
