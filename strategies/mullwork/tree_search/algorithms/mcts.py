"""Monte Carlo tree search with UCB1, as in Language Agent Tree Search."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Generic

from mullwork.core.context import Context
from mullwork.tree_search.algorithms.problem import Problem, S, best_first_order


@dataclass
class Node(Generic[S]):
    state: S
    children: list["Node[S]"] = field(default_factory=list)
    visits: int = 0
    rewards: list[float] = field(default_factory=list)
    """An unscored rollout counts as a visit, and adds nothing here."""
    finished: bool = False

    @property
    def mean(self) -> float:
        return sum(self.rewards) / len(self.rewards) if self.rewards else 0

    def ucb1(self, parent_visits: int, weight: float) -> float:
        if not self.visits:
            return math.inf
        return self.mean + weight * math.sqrt(math.log(parent_visits) / self.visits)


async def mcts(
    ctx: Context, problem: Problem[S], root: S, simulations: int, depth: int, weight: float
) -> bool:
    """Whether the problem was solved."""
    tree, seen = Node(root), set[Hashable]()
    for simulation in range(simulations):
        if simulation:
            await problem.learn(ctx)
        path = _select(tree, weight)
        leaf = path[-1]
        # A node is rolled out once before it is worth expanding.
        # If every path is finished, the root is rolled out again, with the reflections.
        if (leaf.visits or leaf is tree) and len(path) <= depth and not leaf.finished:
            leaf.children = await _expand(ctx, problem, leaf.state, seen)
            path += leaf.children[:1]
        rollout = await problem.finish(ctx, path[-1].state)
        if rollout.solved:
            return True
        path[-1].finished |= problem.is_final(path[-1].state)
        _back_up(path, rollout.reward)
        for node in path[1:]:
            problem.explain(ctx, node.state, f"visits {node.visits}, mean reward {node.mean:.2f}")
    return False


def _select(tree: Node[S], weight: float) -> list[Node[S]]:
    path = [tree]
    while going_on := [child for child in path[-1].children if not child.finished]:
        visits = path[-1].visits
        path.append(max(going_on, key=lambda child: child.ucb1(visits, weight)))
    return path


async def _expand(
    ctx: Context, problem: Problem[S], state: S, seen: set[Hashable]
) -> list[Node[S]]:
    """The children in the order in which to try them: answers, and then by their rating."""
    children = problem.unseen(ctx, await problem.expand(ctx, state), seen)
    for child in children:
        problem.explain(ctx, child, "not tried")
    going_on = [child for child in children if not problem.is_final(child)]
    scores = await ctx.map(problem.evaluate, going_on)
    ranked = sorted(zip(scores, going_on, strict=True), key=lambda p: best_first_order(p[0]))
    return [Node(each) for each in [*filter(problem.is_final, children), *(s for _, s in ranked)]]


def _back_up(path: list[Node[S]], reward: float | None) -> None:
    for node in reversed(path):
        node.visits += 1
        if reward is not None:
            node.rewards.append(reward)
        if node.children:
            node.finished = all(child.finished for child in node.children)
