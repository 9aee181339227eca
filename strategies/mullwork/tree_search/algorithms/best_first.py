"""Best-first search that rates a state only when its turn comes."""

import heapq
from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import count
from typing import Generic

from mullwork.core.context import Context
from mullwork.tree_search.algorithms.problem import Problem, S, best_first_order

SURE = 0.8
"""A state is assumed to be this good until it is rated. One that beats it is expanded at once."""


@dataclass(order=True)
class _Waiting(Generic[S]):
    rank: tuple[float, int, int]
    state: S = field(compare=False)
    depth: int = field(compare=False)
    rated: bool = field(compare=False)


async def best_first_search(
    ctx: Context, problem: Problem[S], root: S, depth: int, effort: int
) -> bool:
    """Whether the problem was solved within `effort` expansions, ratings and answers."""
    queue: list[_Waiting[S]] = []
    arrival, seen = count(), set[Hashable]()

    def push(state: S, level: int, score: float | None, rated: bool) -> None:
        rank = (best_first_order(score), -level, next(arrival))
        heapq.heappush(queue, _Waiting(rank, state, level, rated))

    push(root, 0, 1, rated=True)
    for _ in range(effort):
        if not queue:
            break
        turn = heapq.heappop(queue)
        if not turn.rated:
            push(turn.state, turn.depth, await problem.evaluate(ctx, turn.state), rated=True)
        elif turn.depth == depth:
            if (await problem.finish(ctx, turn.state)).solved:
                return True
        else:
            problem.explain(ctx, turn.state, "expanded")
            children = problem.unseen(ctx, await problem.expand(ctx, turn.state), seen)
            if await problem.any_solves(ctx, filter(problem.is_final, children)):
                return True
            for child in children:
                if not problem.is_final(child):
                    push(child, turn.depth + 1, SURE, rated=False)
    return False
