"""HumanEval on a real model: each strategy beside one call and plain retry, 6 calls at most.

    python benchmarks/humaneval.py --data FOLDER

The model is the environment's. Replies and finished runs are kept under --results, so the
benchmark resumes after a stop. A request that two strategies both make gets the same reply, which
pairs them closely and saves time. `auto` begins with an empty track record, and after a stop it
relearns that from the kept replies.

A row of humaneval.jsonl has `id`, `prompt`, `entry_point` and `solution`; `hidden`, the whole test;
and `visible`, its first stand-alone asserts (at most 3, and at most half). Every second task is
used, given as prose after one example. The published figures are from llama.cpp's server, at
temperature 0.7 and 200 tokens a reply, with no thinking, and for `tree_search` with --at-once 1. A
model takes one to two hours.
"""

import ast
import os
from pathlib import Path
from typing import Any

import anyio
from harness import CachedModel, FileCache, data_parser, read_rows

from mullwork import Engine, Profile, assistant, user
from mullwork.core.journal import digest
from mullwork.models import Models
from mullwork_server.compare.statistics import paired_difference, wilson

MAX_CALLS = 6
# Without an example, a small model spends most of its reply on a docstring and an explanation.
EXAMPLE = [
    user("Write the Python function double(n), with no comments or tests.\nReturn twice n."),
    assistant("```python\ndef double(n):\n    return 2 * n\n```"),
]
ARMS: dict[str, tuple[str, dict[str, Any]]] = {
    "one call": ("react", {}),
    "retry": ("retry", {}),
    "auto": ("tree_search", {}),
    "self_correct": ("self_correct", {"max_corrections": MAX_CALLS - 1}),
    "retry, holdout": ("retry", {}),
}


def task_of(row: dict[str, Any]) -> str:
    """The docstring as prose. Given it as code, a small model spends its reply copying it."""
    *others, wanted = (n for n in ast.parse(row["prompt"]).body if isinstance(n, ast.FunctionDef))
    words = next(n.value.value for n in wanted.body if isinstance(n, ast.Expr))
    described = "\n".join(line.strip() for line in words.splitlines() if line.strip())
    needed = "".join(f"\n\nInclude this too:\n{ast.unparse(other)}" for other in others)
    head = f"{wanted.name}({ast.unparse(wanted.args)})"
    return f"Write the Python function {head}, with no comments or tests.\n{described}{needed}"


async def solve(
    engine: Engine, model: CachedModel, arm: str, row: dict[str, Any]
) -> dict[str, Any]:
    strategy, options = ARMS[arm]
    checks = {"check": {"python": row["hidden"]}}
    if "holdout" in arm:
        checks = {"check": {"python": "\n".join(row["visible"])}, "holdout": checks["check"]}
    budget = {"calls": MAX_CALLS, "seconds": 100_000}
    result = await engine.run(
        strategy, task_of(row), messages=EXAMPLE, model=model, budget=budget, **checks, **options
    )
    if model.unanswered:  # Do not count an endpoint's failure against the strategy.
        raise SystemExit(result.detail)
    return {
        "solved": result.verdict == "verified",
        "held_out": "holdout: " in result.detail,
        "verdict": result.verdict,
        "calls": model.calls,
        "tokens": model.tokens,
        "trace": result.trace,
    }


async def measure(
    rows: list[dict[str, Any]], arms: list[str], runs: FileCache, replies: FileCache, at_once: int
) -> None:
    profile = Profile(
        model=os.environ["MULLWORK_MODEL"], temperature=0.7, max_output_tokens=200, timeout=3_600
    )
    models, limit = Models({profile.model: profile}), anyio.Semaphore(at_once)

    async def work(engine: Engine, row: dict[str, Any]) -> None:
        async with limit:
            for arm in arms:
                key = f"{arm}/{row['id']}"
                if (key not in runs or arm == "auto") and (row["visible"] or "holdout" not in arm):
                    runs.add(key, await solve(engine, CachedModel(models.get(), replies), arm, row))
                    print(key, runs[key]["verdict"], runs[key]["calls"], flush=True)

    async with Engine() as engine, anyio.create_task_group() as group:
        for row in rows:
            group.start_soon(work, engine, row)
    await models.aclose()


def report(rows: list[dict[str, Any]], runs: FileCache) -> None:
    def of(arm: str) -> dict[str, dict[str, Any]]:
        return {row["id"]: runs[key] for row in rows if (key := f"{arm}/{row['id']}") in runs}

    retry = of("retry")
    for arm in ARMS:
        done = of(arm)
        if not done:
            continue
        solved = sum(run["solved"] for run in done.values())
        low, high = wilson(solved, len(done))
        both = [task for task in done if task in retry]
        pairs = ([each[task]["solved"] for task in both] for each in (done, retry))
        gap, gap_low, gap_high = paired_difference(*pairs)
        print(
            f"{arm:14} solved {solved}/{len(done)} ({low:.0%} to {high:.0%})"
            f"  calls {sum(run['calls'] for run in done.values())}"
            f"  tokens {sum(run['tokens'] for run in done.values())}"
            f"  against retry {gap:+.0%} ({gap_low:+.0%} to {gap_high:+.0%})"
        )
    passes = [run for run in of("retry, holdout").values() if run["held_out"]]
    rejected = sum(run["verdict"] == "rejected" for run in passes)
    print(f"The holdout rejected {rejected} of {len(passes)} answers that passed `visible`.")


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--results", type=Path, default=Path(__file__).parent / "results")
    parser.add_argument("--every", type=int, default=2, help="take every Nth task")
    parser.add_argument("--at-once", type=int, default=4)
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=list(ARMS))
    parser.add_argument("--report", action="store_true", help="only print what is finished")
    given = parser.parse_args()
    rows = read_rows(given.data / "humaneval.jsonl")[:: given.every]
    folder = given.results / f"humaneval-{digest(os.environ['MULLWORK_MODEL'])}"
    runs = FileCache(folder / "runs.jsonl")
    if not given.report:
        replies = FileCache(folder / "replies.jsonl")
        anyio.run(measure, rows, given.arms, runs, replies, given.at_once)
    report(rows, runs)


if __name__ == "__main__":
    main()
