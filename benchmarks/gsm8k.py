"""GSM8K on a real model, with no check: `vote`, `plan`, `tot` and `lats` beside one call.

    python benchmarks/gsm8k.py --data FOLDER [--solutions test.jsonl]

The model is the environment's. One call screens the problems in order, and the first ten that it
gets wrong and the first ten that it gets right are taken. That call is right on half by design, so
the fair baseline is "one call", which is a fresh sample. Replies and finished runs are kept under
--results, so the benchmark resumes after a stop.

gsm8k.jsonl is the first 300 test problems. A row has `question` and `answer`, the number alone.
`vote` has `max_samples` 7, and the rest their defaults. The published figures are from llama.cpp's
server, at 4 bits, temperature 0.7 and 600 tokens a reply, with no thinking. It takes some hours.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import anyio
from harness import CachedModel, FileCache, data_parser, print_table, read_rows

from mullwork import Engine, Model, Profile
from mullwork.core.journal import digest
from mullwork.core.trace import steps_of
from mullwork.models import Models
from mullwork.parsing import final_answer

Row = dict[str, Any]
EACH_HALF = 10
SCREEN = "screen"
ARMS: dict[str, tuple[str, dict[str, Any]]] = {
    "one call": ("react", {}),
    "vote": ("vote", {"max_samples": 7}),
    "plan": ("plan", {}),
    "tot": ("tree_search", {"algorithm": "tot"}),
    "lats": ("tree_search", {"algorithm": "lats"}),
}
FORM = 'End with a last line "Answer: <number>".'


def is_right(answer: str, row: Row) -> bool:
    numbers = re.findall(r"-?\d+(?:\.\d+)?", (final_answer(answer) or "").replace(",", ""))
    return len(numbers) == 1 and float(numbers[0]) == float(row["answer"].replace(",", ""))


class Bench:
    def __init__(self, folder: Path, engine: Engine, model: Model, at_once: int) -> None:
        self.runs = FileCache(folder / "runs.jsonl")
        self._folder, self._engine, self._model = folder, engine, model
        self._replies = {
            arm: FileCache(folder / f"replies of {arm}.jsonl") for arm in (SCREEN, *ARMS)
        }
        self._slots = anyio.Semaphore(at_once)

    async def screen(self, rows: Sequence[Row]) -> None:
        async def until_enough(row: Row) -> None:
            async with self._slots:
                if len(chosen(rows, self.runs)) < 2 * EACH_HALF:
                    await self._solve(SCREEN, row)

        async with anyio.create_task_group() as group:
            for row in rows:
                group.start_soon(until_enough, row)

    async def measure(self, rows: Sequence[Row], arms: Sequence[str]) -> None:
        async def in_turn(arm: str, row: Row) -> None:
            async with self._slots:
                await self._solve(arm, row)

        async with anyio.create_task_group() as group:
            for arm in arms:
                for row in rows:
                    group.start_soon(in_turn, arm, row)

    async def _solve(self, arm: str, row: Row) -> None:
        if (key := f"{arm}/{row['id']}") in self.runs:
            return
        strategy, options = ARMS.get(arm, ARMS["one call"])
        model, budget = CachedModel(self._model, self._replies[arm]), {"seconds": 100_000}
        run = await self._engine.prepare(
            strategy, f"{row['question']}\n{FORM}", model=model, budget=budget, **options
        )
        result = await run.execute()
        if model.unanswered:  # Do not count an endpoint's failure against the strategy.
            raise SystemExit(result.detail)
        steps = steps_of(run.journal.entries)
        places = (re.fullmatch(r"option ([\d.]+)", step.label) for step in steps)
        levels = [place[1].count(".") + 1 for place in places if place]
        outcome = {
            "right": is_right(result.answer, row),
            "verdict": result.verdict,
            "calls": model.calls,
            "tokens": model.tokens,
            "depth": max(levels, default=len(result.data.get("steps", ()))),
        }
        trace = [step.model_dump(mode="json", exclude_defaults=True) for step in steps]
        self.runs.add(key, outcome | {"answer": result.answer, "trace": trace})
        print(key, outcome, flush=True)


def chosen(rows: Sequence[Row], runs: FileCache) -> list[Row]:
    """The first problems that the screen got wrong, and as many that it got right."""
    screened = [
        (row, runs[key]["right"]) for row in rows if (key := f"{SCREEN}/{row['id']}") in runs
    ]
    wrong, right = ([row for row, was in screened if was is half] for half in (False, True))
    return wrong[:EACH_HALF] + right[:EACH_HALF]


def report(rows: Sequence[Row], runs: FileCache, lengths: dict[str, int]) -> None:
    table = []
    for arm in ARMS:
        done = [(row, runs[key]) for row in rows if (key := f"{arm}/{row['id']}") in runs]
        if not done:
            continue
        hard = [run for row, run in done if not runs[f"{SCREEN}/{row['id']}"]["right"]]
        long = [run for row, run in done if lengths.get(row["question"], 0) >= 3]
        endorsed = [run for _, run in done if run["verdict"] in ("judged", "agreed")]
        table.append(
            (
                arm,
                *(_share(group, "right") for group in ([run for _, run in done], hard, endorsed)),
                *(f"{fmean(run[k] for _, run in done):,.1f}" for k in ("calls", "tokens", "depth")),
                f"{sum(run['depth'] > 1 for run in long)} of {len(long)}",
            )
        )
    rights = ["right", "where the screen was wrong", "when `judged` or `agreed`"]
    print_table(["arm", *rights, "calls", "tokens", "depth", "deeper than 1, 3+ steps"], table)


def _share(runs: Sequence[Row], key: str) -> str:
    return f"{sum(run[key] for run in runs)} of {len(runs)}"


async def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--solutions", type=Path, help="GSM8K's test.jsonl, to count steps")
    parser.add_argument("--results", type=Path, default=Path(__file__).parent / "results")
    parser.add_argument("--at-once", type=int, default=4)
    parser.add_argument("--arms", nargs="*", choices=ARMS, default=list(ARMS))
    given = parser.parse_args()
    rows = [row | {"id": at} for at, row in enumerate(read_rows(given.data / "gsm8k.jsonl"))]
    name = os.environ["MULLWORK_MODEL"]
    profile = Profile(model=name, temperature=0.7, max_output_tokens=600, timeout=3_600)
    models = Models({name: profile})
    async with Engine() as engine:
        bench = Bench(given.results / f"gsm8k-{digest(name)}", engine, models.get(), given.at_once)
        await bench.screen(rows)
        await bench.measure(chosen(rows, bench.runs), given.arms)
    await models.aclose()
    # A reference solution has a line for each step, and one for the answer.
    solutions = read_rows(given.solutions) if given.solutions else []
    lengths = {each["question"]: each["answer"].count("\n") for each in solutions}
    report(chosen(rows, bench.runs), bench.runs, lengths)


if __name__ == "__main__":
    anyio.run(main)
