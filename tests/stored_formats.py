"""The runs in store/formats/, and the model that they were recorded with.

Run this file to record the fixtures that the current format lacks. One that exists is never
written again, since it stands for what users have stored.
"""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import anyio
import pytest

from mullwork import Strategy, ToolCall
from mullwork_server.store.migrations import MIGRATIONS
from scripted import kind_of, plan_of, proposals, rating, try_number
from stored_runs import Model, begin, configure, finished, home, job, server

FORMATS = Path(__file__).parent / "store" / "formats"
KEEP_RUNS = "[runs]\nkeep_days = 36500"


class Fixed(Strategy):
    """Its prompts are its own, so that a change to a built-in one does not age its fixture."""

    name = "fixed"

    async def run(self, ctx):
        ctx.say("Beginning.")
        ctx.note("A note.")
        await ctx.call_tool(ToolCall(name="calculator", arguments={"expression": "6 * 7"}))
        async with ctx.as_completed(self.guess, ["40"]) as guesses:
            async for _ in guesses:
                pass
        await self.guess(ctx, "41")
        return await self.guess(ctx, "42")

    async def guess(self, ctx, number):
        with ctx.branch(f"guess {number}") as branch:
            return await branch.submit((await branch.ask(f"Say {number}")).text)


def parrot(request):
    return request.text.split()[-1]


def options(strategy, check=True, fields=None, **values):
    return {"strategy": strategy, "options": values, **({} if check else {"check": None})} | (
        fields or {}
    )


SMALL = {"num_branches": 2, "beam_width": 1, "max_depth": 2}
ROUTES = [{"name": "sums", "strategy": "self_correct"}, {"name": "words"}]
CALCULATOR = {"tools": ["calculator"]}
NOTES = {"path": "notes.txt", "text": "Six times seven is 42.\n"}
LONG = {"path": "long.txt", "text": "Six and seven.\n" * 100}
FILES = {"fixed": [NOTES], "rag": [NOTES], "map_reduce": [LONG]}
IMAGE = {"source": "scan.png", "data": "/9j/", "pixels": 1}
SCAN = {"path": "scan.png", "text": "", "kind": "image", "images": [IMAGE]}
BUILT_IN = {
    "plan": options("plan"),
    "plan_act_reflect": options("plan", mode="plan_act_reflect"),
    "tot": options("tree_search", False, algorithm="tot", **SMALL),
    "best_first": options("tree_search", False, algorithm="tot", order="best_first", **SMALL),
    "lats": options("tree_search", algorithm="lats", num_simulations=2, **SMALL),
    "adaptive": options("tree_search", algorithm="adaptive"),
    "adaptive_critique": options("tree_search", False, algorithm="adaptive"),
    "models": options("tree_search", models=["one", "another"]),
    "self_correct": options("self_correct", fields={"holdout": {"rubric": "It is a number."}}),
    "self_critique": options("self_correct", False),
    "route": options("route", routes=ROUTES),
    "cascade": options("route", routes=ROUTES[::-1], method="cascade"),
    "react_native": options("react", fields=CALCULATOR),
    "react_xml": options("react", fields=CALCULATOR, protocol="xml"),
    "react_text": options("react", fields=CALCULATOR, protocol="text"),
    "vote": options("vote", False),
    "rag": options("rag", False),
    "map_reduce": options("map_reduce", False, part_tokens=300),
    "retry": options("retry"),
    "each": options("retry", fields={"each": [{"path": "notes.txt", "file": NOTES}]}),
    "rows": options("retry", fields={"each": [{"path": "row 1", "row": {"id": "0007"}}]}),
    "images": options("retry", fields={"each": [{"path": "scan.png", "file": SCAN}]}),
}
"""The fields of a job, by the name of its fixture."""


def slow_learner(request):
    """Right once it has tried before, used a tool or done some steps."""
    text, kind = request.text, kind_of(request)
    if kind == "answer":
        if "<TOOL_CALL" in request.messages[0].content and len(request.messages) == 2:
            return (
                '<TOOL_CALL name="calculator"><PARAMS><PARAM name="expression">6 * 7</PARAM>'
                "</PARAMS></TOOL_CALL>"
            )
        if len(request.messages) == 1 and request.tools:
            return ToolCall(name="calculator", arguments={"expression": "6 * 7"})
        if NOTES["text"] in text and "[1]" in text:
            return "42 [1]" if len(request.messages) > 1 else "42"
        learnt = len(request.messages) > 1 or try_number(request) > 1 or "Be careful." in text
        return "42" if learnt else "41"
    right = "```\n42\n```" in text
    if kind in ("propose", "rate_step"):
        return (proposals if kind == "propose" else rating(6))(request)
    return {
        "plan": plan_of(("six", []), ("seven", []), ("times", [1, 2])),
        "step": "a result",
        "reflect": '{"decision": "continue"}',
        "rate": "Score: 10" if right else "Score: 2",
        "review": "Verdict: PASS" if right else "Verdict: FAIL",
        "lesson": "Be careful.",
        "merge": "42",
        "classify": '{"route": "sums"}',
    }[kind]


def connect():
    (home() / "runs").mkdir(exist_ok=True)
    return closing(sqlite3.connect(home() / "runs" / "runs.db"))


async def record(fixture, model, fields):
    """Store a run that completed, one that its budget stopped, and one killed before its end."""

    def named(status, **more):
        task = {"text": status, "files": FILES.get(fields["strategy"], [])}
        return job(task, **fields | more)

    async with server(Fixed) as runs:
        whole = await finished(runs, named("completed"))
        assert whole.status == "completed", whole
        calls = whole.usage.calls
        await finished(runs, named("stopped", budget={"calls": calls - 1}))
        before = len(model.requests)
        answered = calls - 1 if fixture.stem == "fixed" else calls // 2
        model.hold = lambda _: len(model.requests) - before > answered
        await begin(runs, named("interrupted"))
        await model.is_holding()
        await anyio.sleep(0.3)
        with connect() as connection:  # As a kill would leave it.
            fixture.write_text("\n".join(connection.iterdump()) + "\n")
    print(f"Wrote {fixture}: {calls} calls, {whole.answer!r}, {whole.verdict}")


def record_missing():
    folder = FORMATS / str(len(MIGRATIONS))
    folder.mkdir(exist_ok=True)
    fixed = options("fixed", fields=CALCULATOR | {"holdout": {"max_length": 2}})
    for name, fields in {"fixed": fixed, **BUILT_IN}.items():
        if (fixture := folder / f"{name}.sql").exists():
            continue
        with tempfile.TemporaryDirectory() as own, pytest.MonkeyPatch.context() as environment:
            environment.setenv("MULLWORK_HOME", own)
            environment.setenv("MULLWORK_CONFIG", f"{own}/config.toml")
            environment.delenv("MULLWORK_DATABASE_URL", raising=False)
            configure(KEEP_RUNS)
            with Model().serving(environment) as model:
                model.respond = parrot if name == "fixed" else slow_learner
                anyio.run(record, fixture, model, fields)


if __name__ == "__main__":
    record_missing()
