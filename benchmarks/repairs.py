"""Repair or retry: tree_search beside plain retry on synthetic problems, from an empty record.

    python benchmarks/repairs.py

The problems are those of peer_scripts/trees.py. Both strategies get the same random draws, and a
repair takes about 1.6 times a fresh attempt's tokens.
"""

import sys
from functools import partial
from typing import NamedTuple

import anyio
from harness import exit_code, print_table
from peer_scripts.trees import MAX_CALLS, TESTS, WORLDS, Tree

from mullwork import CheckResult, Engine, Reply, Request
from mullwork.core.runner.run import Run
from mullwork.core.types.model import Spend
from mullwork.testing import FakeModel

PROBLEMS = 300
MAX_EXTRA_TOKENS = 0.05
TASK, ANSWER, FEEDBACK = "t" * 600, "a" * 400, "f" * 100
"""Lengths like HumanEval's, at which a repair takes about 1.6 times a fresh attempt's tokens."""


class Totals(NamedTuple):
    solved: int
    calls: int
    tokens: int


class World:
    """One engine, and so one track record, for all of a world's problems."""

    def __init__(self, name: str, *, flat_cost: bool = False) -> None:
        """With a `flat_cost`, a repair costs what a fresh attempt does."""
        self.tree = Tree(name, 0)
        self._name = name
        self._spend = {"spend": Spend(input_tokens=1)} if flat_cost else {}
        self._scores: dict[str, float] = {}
        self.models = {
            f"m{n}": FakeModel(partial(self._respond, n)) for n in range(self.tree.models)
        }
        self._engine = Engine(models=self.models)

    async def solve(self, number: int, strategy: str) -> Totals:
        self.tree = Tree(self._name, number)
        models = {"models": list(self.models)} if self.tree.models > 1 else {"model": "m0"}
        run = await self._engine.prepare(
            strategy, TASK, check=self._check, budget={"calls": MAX_CALLS}, **models
        )
        result = await Run(run.job, run.runtime, f"problem {number}").execute()
        tokens = result.usage.input_tokens + result.usage.output_tokens
        return Totals(result.verdict == "verified", result.usage.calls, tokens)

    def _respond(self, model: int, request: Request) -> Reply:
        earlier = [turn.content for turn in request.messages if turn.role == "assistant"]
        parent = tuple(mark == "+" for mark in earlier[-1][:TESTS]) if earlier else None
        state, score = self.tree.generate(parent, model)
        marks = "".join("+" if passes else "-" for passes in state)
        self._scores[marks] = score
        return Reply(text=marks + ANSWER, **self._spend)

    def _check(self, answer: str) -> CheckResult:
        marks = answer[:TESTS]
        outcome = "failed" if "-" in marks else "passed"
        return CheckResult(outcome=outcome, score=self._scores[marks], feedback=marks + FEEDBACK)


async def totals(world: str, strategy: str) -> Totals:
    played = World(world)
    runs = [await played.solve(number, strategy) for number in range(PROBLEMS)]
    return Totals(*map(sum, zip(*runs, strict=True)))


async def main() -> int:
    rows, targets = [], {}
    for world in (world for world in WORLDS if Tree(world, 0).models == 1):
        ours, retry = await totals(world, "tree_search"), await totals(world, "retry")
        extra = ours.tokens / retry.tokens - 1
        for_a_pass = (ours.tokens / ours.solved) / (retry.tokens / retry.solved) - 1
        rows.append((world, ours.solved, retry.solved, f"{extra:+.1%}", f"{for_a_pass:+.1%}"))
        if world.startswith("repairs help"):
            targets[f"{world}: more solved than by retry"] = ours.solved > retry.solved
        else:
            targets[f"{world}: within 5% of retry's tokens"] = extra <= MAX_EXTRA_TOKENS
    heads = [f"world, {PROBLEMS} problems", "solved", "by `retry`", "tokens", "tokens for a pass"]
    print_table(heads, rows)
    return exit_code(targets)


if __name__ == "__main__":
    sys.exit(anyio.run(main))
