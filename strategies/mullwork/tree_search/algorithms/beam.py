"""Breadth-first search that keeps the best few states of each level: Tree of Thoughts."""

from collections.abc import Hashable
from itertools import chain

from mullwork.core.context import Context
from mullwork.tree_search.algorithms.problem import Problem, S, best_first_order


async def beam_search(ctx: Context, problem: Problem[S], root: S, width: int, depth: int) -> bool:
    """Whether the problem was solved."""
    beam, seen = [root], set[Hashable]()
    for _ in range(depth):
        children = problem.unseen(ctx, chain(*await ctx.map(problem.expand, beam)), seen)
        if await problem.any_solves(ctx, filter(problem.is_final, children)):
            return True
        going_on = [child for child in children if not problem.is_final(child)]
        if not going_on:
            break
        scores = await ctx.map(problem.evaluate, going_on)
        ranked = sorted(zip(scores, going_on, strict=True), key=lambda p: best_first_order(p[0]))
        for place, (_, state) in enumerate(ranked):
            problem.explain(ctx, state, "kept" if place < width else "outside the beam")
        beam = [state for _, state in ranked[:width]]
    for state in beam:
        if (await problem.finish(ctx, state)).solved:
            return True
    return False
