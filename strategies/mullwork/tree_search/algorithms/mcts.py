"""Monte Carlo tree search, as in Language Agent Tree Search.

A simulation goes down by UCB1, expanding as it goes, until the path is final or at its greatest
depth. That path is tested, and its reward is backed up.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Generic

from mullwork.core.context import Context
from mullwork.tree_search.algorithms.problem import Problem, S


@dataclass
class Node(Generic[S]):
    state: S
    rating: float | None = None
    children: list["Node[S]"] = field(default_factory=list)
    visits: int = 0
    rewards: list[float] = field(default_factory=list)
    """An unscored rollout counts as a visit, and adds nothing here."""
    finished: bool = False

    def ucb1(self, parent_visits: int, weight: float) -> float:
        """The rating counts as a first visit, so a poor step need never be tried."""
        value = ((self.rating or 0) + sum(self.rewards)) / (1 + len(self.rewards))
        return value + weight * math.sqrt(math.log(1 + parent_visits) / (1 + self.visits))


async def mcts(
    ctx: Context, problem: Problem[S], root: S, simulations: int, depth: int, weight: float
) -> bool:
    """Whether the problem was solved."""
    tree, seen = Node(root), set[Hashable]()
    for simulation in range(simulations):
        if simulation:
            await problem.learn(ctx)
        path = [node := tree]
        # If every path is finished, the root is rolled out, with the reflections.
        while len(path) <= depth and not (node.finished or problem.is_final(node.state)):
            node.children = node.children or await _expand(ctx, problem, node.state, seen)
            if not node.children:
                break
            path.append(node := _select(node, weight))
        rollout = await problem.finish(ctx, node.state)
        _back_up(path, rollout.reward)
        for each in path[1:]:
            problem.explain(ctx, each.state, _record_of(each))
        if rollout.solved:
            return True
    return False


def _select(node: Node[S], weight: float) -> Node[S]:
    going_on = (child for child in node.children if not child.finished)
    return max(going_on, key=lambda child: child.ucb1(node.visits, weight))


async def _expand(
    ctx: Context, problem: Problem[S], state: S, seen: set[Hashable]
) -> list[Node[S]]:
    children = problem.unseen(ctx, await problem.expand(ctx, state), seen)
    for child in children:
        problem.explain(ctx, child, "not tried")
    return list(map(Node, children, await ctx.map(problem.evaluate, children)))


def _back_up(path: list[Node[S]], reward: float | None) -> None:
    for node in reversed(path):
        node.visits += 1
        if reward is not None:
            node.rewards.append(reward)
        # A root that could not be expanded is asked again.
        is_bare_root = node is path[0] and not node.children
        node.finished = not is_bare_root and all(child.finished for child in node.children)


def _record_of(node: Node[S]) -> str:
    if not node.rewards:
        return f"visits {node.visits}, unscored"
    return f"visits {node.visits}, mean reward {sum(node.rewards) / len(node.rewards):.2f}"
