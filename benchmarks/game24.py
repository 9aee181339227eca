"""Step-wise search on GPT-4's recorded proposals and ratings for the Game of 24.

    python benchmarks/game24.py --data FOLDER

game24-gpt4.jsonl is the recorded search, three levels deep, on every second puzzle of 900 to 999. A
row has `numbers`; `proposals`, path -> next steps; `values`, path -> the sum of three ratings of
20, 1 or 0.001; and `published_requests`. A path is its steps, joined by newlines.

A request is one expansion or one rating, even of a path with no record. A solution is three steps
whose arithmetic and remaining numbers are exactly right. The request limits are the benchmark's:
`tree_search`'s own is (1 + num_branches) x beam_width x max_depth.
"""

import operator
import re
import sys
from collections.abc import Awaitable, Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import anyio
from harness import data_parser, exit_code, in_a_run, print_table, read_rows

from mullwork.core.context import Context
from mullwork.library import Engine
from mullwork.tree_search.algorithms.beam import beam_search
from mullwork.tree_search.algorithms.best_first import best_first_search
from mullwork.tree_search.algorithms.problem import Problem, Rollout

Path = tuple[str, ...]
Search = Callable[[Context, Problem[Path], Path], Awaitable[bool]]

STEPS = 3
MAX_RATING = 60
"""Three samples that all say "sure"."""
MAX_REQUESTS_PER_PUZZLE = 70
TARGET_REQUESTS_PER_PUZZLE = 40
_NUMBER = r"\(?(-?\d+(?:\.\d+|/\d+)?)\)?"
_STEP = re.compile(rf"{_NUMBER} ([-+*/]) {_NUMBER} = {_NUMBER} \(left: (.*)\)")
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def makes_24(numbers: str, path: Path) -> bool:
    """Whether each step, and its list of the numbers left, is right by exact arithmetic."""
    left = [Fraction(number) for number in numbers.split()]
    for step in path:
        if not (parts := _STEP.match(step)):
            return False
        try:
            a, b, stated = (Fraction(parts[group]) for group in (1, 3, 4))
            left.remove(a)
            left.remove(b)
            if _OPERATORS[parts[2]](a, b) != stated:
                return False
            left.append(stated)
            if sorted(left) != sorted(map(Fraction, parts[5].split())):
                return False
        except (ValueError, ZeroDivisionError):
            return False
    return left == [24]


class Recorded(Problem[Path]):
    """An expansion or a rating is one request, even of a path that has no record."""

    def __init__(self, puzzle: dict[str, Any]) -> None:
        self.requests = 0
        self._puzzle = puzzle

    async def expand(self, ctx: Context, state: Path) -> Sequence[Path]:
        self.requests += 1
        return [(*state, step) for step in self._puzzle["proposals"].get("\n".join(state), ())]

    async def evaluate(self, ctx: Context, state: Path) -> float | None:
        self.requests += 1
        rating = self._puzzle["values"].get("\n".join(state))
        return None if rating is None else rating / MAX_RATING

    async def finish(self, ctx: Context, state: Path) -> Rollout:
        return Rollout(makes_24(self._puzzle["numbers"], state))

    def is_final(self, state: Path) -> bool:
        return len(state) == STEPS


def is_reachable(puzzle: dict[str, Any]) -> bool:
    return any(
        makes_24(puzzle["numbers"], (*path.split("\n"), step))
        for path, steps in puzzle["proposals"].items()
        for step in steps
    )


async def measure(search: Search, puzzles: Sequence[dict[str, Any]]) -> tuple[int, int]:
    """Puzzles solved, and requests made."""
    problems = list(map(Recorded, puzzles))
    async with Engine() as engine:
        solved = [
            await in_a_run(engine, lambda ctx, problem=problem: search(ctx, problem, ()))
            for problem in problems
        ]
    return sum(solved), sum(problem.requests for problem in problems)


async def main() -> int:
    puzzles = read_rows(data_parser(__doc__).parse_args().data / "game24-gpt4.jsonl")
    reachable = sum(map(is_reachable, puzzles))
    searches: dict[str, Search] = {
        f"best first, {effort} requests per puzzle at most": partial(
            best_first_search, depth=STEPS, effort=effort
        )
        for effort in (MAX_REQUESTS_PER_PUZZLE, 50, 30)
    }
    for width in (5, 3, 1):
        searches[f"beam, width {width}"] = partial(beam_search, width=width, depth=STEPS)
    figures = {name: await measure(search, puzzles) for name, search in searches.items()}
    published = sum(puzzle["published_requests"] for puzzle in puzzles)
    print(f"{len(puzzles)} puzzles; the record holds a solution to {reachable}.")
    rows = [(name, solved, f"{requests:,}") for name, (solved, requests) in figures.items()]
    paper = ("the paper's search, as recorded", reachable, f"{published:,}")
    print_table(["search", "solved", "requests"], [*rows, paper])
    solved, requests = next(iter(figures.values()))
    target = TARGET_REQUESTS_PER_PUZZLE * len(puzzles)
    return exit_code(
        {
            f"all {reachable} reachable puzzles": solved == reachable,
            f"at most {target:,} requests": requests <= target,
        }
    )


if __name__ == "__main__":
    sys.exit(anyio.run(main))
