"""The tree of Language Agent Tree Search, for an agent that acts: each node is one action.

Every step of a rollout joins the tree. A simulation goes down it by UCB1, where "try another
action here" competes with the actions already tried. Steps that only look are not branched at,
since a later simulation can look again without losing what they found.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic

from mullwork.tree_search.algorithms.problem import S


@dataclass(eq=False)
class Node(Generic[S]):
    """The state after an action and its observation."""

    state: S
    parent: "Node[S] | None" = None
    is_choice: bool = False
    """Whether an action taken from here changed something."""
    is_end: bool = False
    children: list["Node[S]"] = field(default_factory=list)
    rewards: list[float] = field(default_factory=list)
    forks: list[float] = field(default_factory=list)
    """The rewards of the simulations that began here."""

    @property
    def path(self) -> list["Node[S]"]:
        nodes = [self]
        while nodes[-1].parent:
            nodes.append(nodes[-1].parent)
        return nodes[::-1]


def select(root: Node[S], width: int, weight: float) -> Node[S]:
    """The node to go on from. With none left, the root."""
    node = root
    while options := _options(node, width):
        visits = math.log(max(1, len(node.rewards)))

        def ucb1(rewards: list[float], visits: float = visits) -> float:
            return sum(rewards) / len(rewards) + weight * math.sqrt(visits / len(rewards))

        # Of equals the first is taken, which is the one that keeps the most work.
        chosen = max(options, key=lambda option: ucb1(option[1]))[0]
        if chosen is node:
            break
        node = chosen
    return node


def back_up(start: Node[S], steps: Sequence[tuple[S, bool]], reward: float) -> None:
    """Add a rollout: each later state, and whether the action that led to it changed something."""
    node = start
    for state, changed in steps:
        node.is_choice |= changed
        node.children.append(Node(state, node))
        node = node.children[-1]
    node.is_end |= node is not start
    if start.rewards:
        start.forks.append(reward)
    for each in node.path:
        each.rewards.append(reward)


def _options(node: Node[S], width: int) -> list[tuple[Node[S], list[float]]]:
    """The children worth entering, and the node itself if it can take another action."""
    options = [(child, child.rewards) for child in node.children if _is_open(child, width)]
    if _can_fork(node, width):
        # Until it is tried, another action is taken to be as good as the first one was.
        options.append((node, node.forks or node.rewards[:1]))
    return options


def _can_fork(node: Node[S], width: int) -> bool:
    return (node.is_choice or node.is_end) and max(len(node.children), len(node.forks)) < width


def _is_open(node: Node[S], width: int) -> bool:
    pending = [node]
    while pending:
        if _can_fork(each := pending.pop(), width):
            return True
        pending += each.children
    return False
