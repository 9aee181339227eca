"""Choosing among models, on eight real models' recorded outcomes and costs on SWE-bench Verified.

    python benchmarks/models.py --data FOLDER [--release PROGRAM] [--picture docs/models.svg]

Each task order is one `mullwork serve` with an empty store. --release is the `mullwork` of commit
df9481c, which ignores cost and forgets each run. --picture needs matplotlib. Finished orders
are kept in --results.

swebench-models.jsonl is mini-swe-agent's published results, at commit f1176b6 of their repository,
on every second task. A row has `id` and `attempts`: model -> `resolved` and `usd` of its one
attempt.

Fake endpoints replay those to `tree_search` over MCP. In each order the models are shuffled, under
neutral names and with equal list prices. The headline figure runs each order three times. An
attempt that costs more than is left is stopped there, unsolved. The fixed order is chosen greedily.
The rule was designed on synthetic models, but checked against these tasks as it changed.
"""

import json
import re
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any, NamedTuple

import anyio
from harness import FileCache, data_parser, exit_code, isolated_env, print_table, read_rows
from mcp import Client, StdioServerParameters

from mullwork import Reply, Request
from mullwork.core.types.model import Spend
from mullwork.testing import FakeEndpoint

ATTEMPTS = 4
ORDERS = 10
REPEATS = 3
"""Of each order, with no limit. A run draws from its random id, so two never cost the same."""
NO_LIMIT = 25
BUDGETS = (0.05, 0.1, 0.25, 0.5, 1, 2, NO_LIMIT)
"""In dollars a task."""
OPUS = "claude-opus-4-5-20251101"
MIN_SOLVED, MAX_USD = 193, 65
OWN_SERVER = (sys.executable, "-m", "mullwork_server")

Task = dict[str, dict[str, Any]]
"""For each model, `resolved` and `usd`."""


class Score(NamedTuple):
    solved: float
    usd: float


class Replay:
    """Answers as the models did, and keeps the bill, which includes any cancelled request."""

    def __init__(self, tasks: Sequence[Task], budget: float) -> None:
        self.spent = [0.0] * len(tasks)
        self._tasks = tasks
        self._budget = budget

    def respond(self, model: str, request: Request) -> Reply:
        """An attempt that costs more than is left is stopped there, unsolved."""
        [number] = map(int, re.findall(r"Fix bug (\d+)", request.text))
        attempt, left = self._tasks[number][model], self._budget - self.spent[number]
        usd = max(0, min(attempt["usd"], left))
        self.spent[number] += usd
        text = "fixed" if attempt["resolved"] and attempt["usd"] <= left else "broken"
        return Reply(text=text, spend=Spend(input_tokens=1_000, output_tokens=100, usd=usd))


async def through_the_server(
    server: Sequence[str], tasks: Sequence[Task], budget: float, order: int
) -> Score:
    random = Random(order)
    tasks, models = random.sample(tasks, len(tasks)), random.sample(list(tasks[0]), len(tasks[0]))
    replay, solved = Replay(tasks, budget), 0
    with ExitStack() as stack:
        config = ""
        for number, model in enumerate(models):
            endpoint = FakeEndpoint(partial(replay.respond, model), usd_per_token=1e-6)
            config += (
                f'[models.m{number}]\nmodel = "m{number}"\nprices = {{input = 1, output = 1}}\n'
                f'base_url = "{stack.enter_context(endpoint).url}"\n'
            )
        env = isolated_env(Path(stack.enter_context(tempfile.TemporaryDirectory())), config)
        arguments = {
            "check": {"regex": "^fixed$"},
            "models": [f"m{number}" for number in range(len(models))],
            "budget": {"calls": ATTEMPTS, "usd": budget},
        }
        started = StdioServerParameters(command=server[0], args=[*server[1:], "serve"], env=env)
        async with Client(started) as client:
            for number in range(len(tasks)):
                done = await client.call_tool(
                    "tree_search", {"task": f"Fix bug {number}."} | arguments
                )
                if done.is_error:
                    raise SystemExit(json.dumps(done.structured_content or str(done.content)))
                solved += done.structured_content["verdict"] == "verified"
    return Score(solved, sum(replay.spent))


def in_turn(task: Task, models: Sequence[str]) -> Score:
    usd = 0.0
    for model in models:
        usd += task[model]["usd"]
        if task[model]["resolved"]:
            return Score(1, usd)
    return Score(0, usd)


def total(scores: Sequence[Score]) -> Score:
    return Score(*map(sum, zip(*scores, strict=True)))


def at_random(tasks: Sequence[Task], order: int) -> Score:
    random = Random(order)
    return total([in_turn(task, random.sample(list(task), ATTEMPTS)) for task in tasks])


def with_hindsight(tasks: Sequence[Task]) -> Score:
    """Each place goes to the model that solves most for a dollar among the tasks still unsolved."""

    def value(model: str) -> float:
        solved, usd = total([in_turn(task, [model]) for task in unsolved])
        return solved / usd

    order, unsolved = [], list(tasks)
    for _ in range(ATTEMPTS):
        order.append(max(tasks[0], key=value))
        unsolved = [task for task in unsolved if not task[order[-1]]["resolved"]]
    return total([in_turn(task, order) for task in tasks])


def mean(scores: Sequence[Score]) -> Score:
    return Score(*map(fmean, zip(*scores, strict=True)))


def row(label: str, scores: Sequence[Score]) -> list[str]:
    (solved, usd), (counts, bills) = mean(scores), zip(*scores, strict=True)
    if len(scores) == 1:
        return [label, f"{solved:.0f}", f"${usd:.0f}"]
    spread = f"({min(counts)} to {max(counts)})", f"(${min(bills):.0f} to ${max(bills):.0f})"
    return [label, f"{solved:.1f} {spread[0]}", f"${usd:.1f} {spread[1]}"]


def draw(path: Path, curve: dict[float, Score], others: dict[str, Score]) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure((7.5, 4), layout="constrained")
    axes = figure.subplots()
    solved, usd = zip(*curve.values(), strict=True)
    axes.plot(usd, solved, "o-", color="#1f5fbf", label="tree_search, by its budget for a task")
    for budget, score in curve.items():
        label = "no limit" if budget == NO_LIMIT else f"${budget:.2f}"
        place = {
            "xytext": (7, 0) if budget == NO_LIMIT else (4, -12),
            "textcoords": "offset points",
        }
        axes.annotate(label, score[::-1], color="#1f5fbf", fontsize=8, **place)
    colours = ("#c0392b", "#777777", "#2e8b57", "#d68910")
    for (label, score), marker, colour in zip(others.items(), "s^Dv", colours, strict=False):
        axes.plot(score.usd, score.solved, marker, color=colour, markersize=7, label=label)
    axes.set(xlabel="dollars for all 250 tasks", ylabel="tasks solved", xlim=(0, 210))
    axes.margins(y=0.12)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "models"}):
        figure.savefig(path, metadata={"Date": None})


def main() -> int:
    parser = data_parser(__doc__)
    parser.add_argument("--results", type=Path, default=Path(__file__).parent / "results")
    parser.add_argument("--release", metavar="PROGRAM")
    parser.add_argument("--picture", type=Path, help="also run each budget, and draw them")
    given = parser.parse_args()
    tasks = [each["attempts"] for each in read_rows(given.data / "swebench-models.jsonl")]
    kept = FileCache(given.results / "models.jsonl")

    def served(server: Sequence[str], budget: float) -> list[Score]:
        runs = ORDERS * (REPEATS if (server, budget) == (OWN_SERVER, NO_LIMIT) else 1)
        keys = [f"{server[-1]} {budget} {number}" for number in range(runs)]
        for number, key in enumerate(keys):
            if key not in kept:
                kept.add(key, anyio.run(through_the_server, server, tasks, budget, number % ORDERS))
        return [Score(*kept[key]) for key in keys]

    ours = served(OWN_SERVER, NO_LIMIT)
    others = {
        "one call of Opus 4.5": [total([in_turn(task, [OPUS]) for task in tasks])],
        "four models at random": [at_random(tasks, order) for order in range(ORDERS)],
        "a fixed order, with hindsight": [with_hindsight(tasks)],
    }
    if given.release:
        others["tree_search with no record or costs"] = served([given.release], NO_LIMIT)
    curve = {usd: served(OWN_SERVER, usd) for usd in BUDGETS if given.picture}
    rows = {"`tree_search`": ours, **others}
    rows |= {f"${usd:.2f} a task": scores for usd, scores in curve.items() if usd < NO_LIMIT}
    print_table(["", f"solved of {len(tasks)}", "cost"], [row(*each) for each in rows.items()])
    if given.picture:
        means = [{key: mean(scores) for key, scores in each.items()} for each in (curve, others)]
        draw(given.picture, *means)
    solved, usd = mean(ours)
    return exit_code(
        {f"{MIN_SOLVED} solved": solved >= MIN_SOLVED, f"for ${MAX_USD}": usd <= MAX_USD}
    )


if __name__ == "__main__":
    sys.exit(main())
