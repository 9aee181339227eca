"""Traces of every strategy, made by the real engine on fake models."""

import json
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio

from mullwork import as_tool
from mullwork.core.trace import TRACE_FORMAT, steps_of
from mullwork.core.types.messages import ToolCall
from mullwork.library import Engine
from mullwork.testing import FakeModel
from scripted import kind_of, rating

MARKUP = '</script><img src=x onerror="window.ran=1"><!--<script> [bold red]x[/] &amp; \u2028'
CONTROLS = "\x1b[2J\x1b]0;title\x07\x9b1m\u202edesrever\rover\x08"
ASSERTS = (
    "assert median([3, 1, 2]) == 2\nassert median([1, 2, 3, 4]) == 2.5\nassert median([7]) == 7"
)
UNSORTED = "def median(xs):\n    middle = len(xs) // 2\n    return xs[middle]"
SORTED = "def median(xs):\n    xs = sorted(xs)\n    middle = len(xs) // 2\n    return xs[middle]"
RIGHT = SORTED.replace("xs[middle]", "(xs[middle] + xs[~middle]) / 2")


def trace_of(run, result):
    steps = steps_of(run.journal.entries, result.status)
    return {
        "format": TRACE_FORMAT,
        "run_id": run.id,
        "strategy": run.job.strategy,
        "task": run.job.task.text,
        "created": "2026-01-05T09:30:00Z",
        "result": result.model_dump(mode="json"),
        "steps": [step.model_dump(mode="json") for step in steps],
    }


async def traced(strategy, task, respond, workspace=".", delay=0.01, **arguments):
    model = FakeModel(respond, delay=delay, usd_per_token=2e-6)
    async with Engine(workspace=workspace) as engine:
        run = await engine.prepare(strategy, task, model=model, **arguments)
        return trace_of(run, await run.execute())


def write_median(request):
    shown = [message.content for message in request.messages if message.role == "assistant"]
    if not shown:
        return UNSORTED
    return RIGHT if "sorted" in shown[-1] else SORTED


async def corrections(**arguments):
    arguments = {"check": {"python": ASSERTS}} | arguments
    return await traced("self_correct", "Write median(xs).", write_median, **arguments)


async def held_out():
    return await corrections(holdout={"python": "assert median([]) is None"})


async def stopped():
    return await corrections(budget={"calls": 2})


async def adaptive():
    check = {"python": ASSERTS}
    return await traced(
        "tree_search", "Write median(xs).", write_median, check=check, budget={"calls": 40}
    )


def think(request):
    text, kind = request.text, kind_of(request)
    if kind == "rate_step":
        return rating(
            lambda step: 9 if re.search(r"= (4|6|24)\b", step) else 6 if "+" in step else 2
        )(request)
    if kind == "rate":
        return f"Score: {9 if '= 24' in text else 2}"
    if kind == "lesson":
        return "The product was too large; aim for 6 times 4."
    if kind == "answer":
        return "(10 - 4) * (13 - 9) = 24" if "13 - 9" in text else "4 + 9 + 10 + 13 = 36"
    steps = re.findall(r"^Step \d: (.*)", text, re.MULTILINE)
    if steps and "= 24" in steps[-1]:
        return "DONE"
    if not steps:
        options = ["4 + 9 = 13, leaving 10 13 13", "13 - 9 = 4, leaving 4 4 10", "10 * 13 = 130"]
    elif "13 - 9" not in steps[0]:
        options = ["13 / 13 = 1", "13 - 10 = 3", "13 * 13 = 169"]
    elif len(steps) == 1:
        options = ["10 - 4 = 6, leaving 4 6", "4 * 4 = 16", "10 * 4 * 4 = 160"]
    else:
        options = ["6 * 4 = 24", "6 - 4 = 2", "6 + 4 = 10"]
    return "\n".join(f"Option {at}: {option}" for at, option in enumerate(options, 1))


async def tot():
    return await traced("tree_search", "Make 24 from 4, 9, 10 and 13.", think, algorithm="tot")


async def lats():
    task, check = "Make 24 from 4, 9, 10 and 13.", {"regex": "= 24"}
    return await traced("tree_search", task, think, algorithm="lats", check=check)


def follow_plan(request):
    steps = [
        ("Find the price of the train", [], "The train costs 84 euros."),
        ("Find the price of the flight", [], "The flight costs 61 euros."),
        ("Add the airport transfers to the flight", [2], "With transfers it is 97 euros."),
        ("Compare the two totals", [1, 3], "The train is 13 euros cheaper."),
    ]
    if kind_of(request) == "plan":
        rows = [{"id": n, "do": s[0], "depends_on": s[1]} for n, s in enumerate(steps, 1)]
        return json.dumps({"steps": rows})
    if kind_of(request) == "reflect":
        return '{"decision": "continue", "steps": []}'
    asked = request.text.rstrip().rpartition("\n")[2] if kind_of(request) == "step" else ""
    return next((result for do, _, result in steps if do in asked), "Take the train: 84 euros.")


async def plan(**arguments):
    task = "Is the train or the flight to Lyon cheaper?"
    return await traced("plan", task, follow_plan, **arguments)


async def reflecting_plan():
    return await plan(mode="plan_act_reflect", check={"regex": "train"})


def revise_plan(request):
    """The flight turns out to be sold out, so the bus takes its place."""
    if kind_of(request) == "reflect" and "the bus" not in request.text:
        steps = [{"id": 5, "do": "Find the price of the bus", "depends_on": []}]
        if "sold out" in request.text:
            return json.dumps({"decision": "revise", "steps": steps})
    if follow_plan(request) == "The flight costs 61 euros.":
        return "The flight is sold out."
    if kind_of(request) == "step" and "the bus" in request.text:
        return "The bus costs 90 euros."
    return follow_plan(request)


async def revised_plan():
    task = "Is the train or the flight to Lyon cheaper?"
    return await traced("plan", task, revise_plan, mode="plan_act_reflect")


async def stopped_plan():
    return await plan(budget={"calls": 4})


async def waiting():
    def book(train: str, seats: int) -> str:
        return "booked"

    call = ToolCall(name="book", arguments={"train": "09:04 to Lyon", "seats": 2})
    steps = [{"do": "Book the train"}, {"do": "Tell Ada"}]
    return await traced(
        "plan", "Get us to Lyon.", call, steps=steps, tools=[as_tool(book, ask=True)]
    )


async def failing_command():
    """Two wrong edits, checked by unittest. It needs the sandbox, so it is not in SAMPLES."""
    tests = "import unittest, stats\nclass T(unittest.TestCase):\n    def test_even(self):\n"
    tests += "        self.assertEqual(stats.median([1, 2, 3, 4]), 2.5)\n"
    with TemporaryDirectory() as folder:
        Path(folder, "stats.py").write_text(UNSORTED + "\n")
        Path(folder, "test_stats.py").write_text(tests)
        wrong = SORTED.replace("xs[middle]", "xs[midle]")
        model = FakeModel(lambda r: f"```python\n{wrong if len(r.messages) > 2 else SORTED}\n```")
        commands = {"test": [sys.executable, "-m", "unittest"]}
        async with Engine(workspace=folder, commands=commands) as engine:
            arguments = {"edit": ["stats.py"], "check": {"command": "test"}, "max_corrections": 1}
            run = await engine.prepare("self_correct", "Fix median.", model=model, **arguments)
            return trace_of(run, await run.execute())


async def vote():
    def respond(request):
        if "(Try 2" in request.text:
            return "It drops a column that the old code reads.\nAnswer: no"
        return "The column is new and has a default.\nAnswer: yes"

    return await traced("vote", "Is this migration safe?", respond, choices=["yes", "no"])


async def react():
    def stock(item: str) -> str:
        """How many of an item are in stock."""
        return f"12 {item}s"

    def respond(request):
        if request.messages[-1].role == "tool":
            return "There are 12 lamps."
        return ToolCall(name="stock", arguments={"item": "lamp"})

    return await traced("react", "How many lamps are in stock?", respond, tools=[stock])


async def route():
    routes = [{"name": "billing", "keywords": ["charged"]}, {"name": "technical"}]
    return await traced("route", "I was charged twice.", "A refund is on its way.", routes=routes)


async def each():
    def respond(request):
        total = re.search(r"Total: (\d+)", request.text)
        return json.dumps({"total": int(total[1])} if total else {"note": "no total"})

    with TemporaryDirectory() as folder:
        for name, text in {"a": "Total: 12", "b": "Nothing due", "c": "Total: 40"}.items():
            Path(folder, f"{name}.txt").write_text(text)
        arguments = {"each": "*.txt", "check": {"required_fields": ["total"]}, "max_corrections": 1}
        return await traced("self_correct", "Extract the total.", respond, folder, **arguments)


async def rows():
    def respond(request):
        return "no idea" if re.search(r"ticket [48]0", request.text) else "billing"

    with TemporaryDirectory() as folder:
        Path(folder, "t.csv").write_text("text\n" + "".join(f"ticket {n}\n" for n in range(1, 91)))
        arguments = {"rows": "t.csv", "check": {"regex": "billing"}, "max_corrections": 1}
        return await traced("self_correct", "Label it.", respond, folder, delay=0, **arguments)


async def edit():
    def respond(request):
        return f"stats.py\n```python\n{RIGHT if len(request.messages) > 2 else SORTED}\n```"

    with TemporaryDirectory() as folder:
        Path(folder, "stats.py").write_text(UNSORTED + "\n")
        arguments = {"edit": ["stats.py"], "check": {"regex": "~middle"}}
        return await traced("self_correct", "Mend median.", respond, folder, **arguments)


async def hostile():
    text = MARKUP + CONTROLS
    return await traced(
        "self_correct", text, lambda r: text * len(r.messages), check={"regex": "^</script>$"}
    )


async def failed():
    return await traced("react", "Say something.", "")


async def large():
    """Over 2,000 steps."""
    check, budget = {"regex": "never"}, {"calls": 520, "tokens": 10**7}
    respond = lambda request: f"guess {len(request.text)}"  # noqa: E731
    return await traced("retry", "Guess.", respond, delay=0, check=check, budget=budget)


SAMPLES = {
    sample.__name__: sample
    for sample in (
        *(corrections, held_out, stopped, adaptive, tot, lats, plan, reflecting_plan),
        *(revised_plan, stopped_plan, waiting),
        *(vote, react, route, each, rows, edit, hostile, failed, large),
    )
}


def sample(name):
    return anyio.run(SAMPLES[name])
