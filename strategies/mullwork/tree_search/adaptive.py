"""Adaptive branching, after AB-MCTS: Thompson sampling chooses to go wider or deeper."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import Generic

from mullwork.core.context import Context
from mullwork.tree_search.problem import S

_PRIOR = 0.5
_ECHO_WEIGHT = 8
"""A model that ignores one failure's feedback mostly ignores the next too."""
_LATEST_FIRST_REPAIR = 3
"""Luck may put off the first repair only until this many moves have failed."""


@dataclass(frozen=True)
class Sample(Generic[S]):
    state: S
    score: float
    """From 0 to 1."""
    solved: bool = False
    repairable: bool = True
    echo: bool = False
    """It fails just as the sample that it was to repair did."""
    repair_cost: float = 1
    """What repairing it costs, where a fresh attempt costs 1."""


@dataclass(frozen=True)
class Move(Generic[S]):
    number: int
    parent: S | None
    """The state to repair, or None for a fresh attempt."""
    sibling: int
    """How many moves were made from the same parent before."""
    model: int


@dataclass
class _Beta:
    wins: float = _PRIOR
    losses: float = _PRIOR

    def add(self, reward: float, weight: float = 1) -> None:
        self.wins += reward * weight
        self.losses += (1 - reward) * weight

    def draw(self, random: Random, hint: float | None = None) -> float:
        """`hint` counts as one more observation."""
        wins, losses = (0, 0) if hint is None else (hint, 1 - hint)
        return random.betavariate(self.wins + wins, self.losses + losses)


@dataclass
class _Node(Generic[S]):
    sample: Sample[S] | None
    children: list["_Node[S]"] = field(default_factory=list)
    moves: int = 0
    wider: _Beta = field(default_factory=_Beta)
    """The rewards of its own children."""
    deeper: _Beta = field(default_factory=_Beta)
    """The rewards of everything under its children."""
    whole: _Beta = field(default_factory=_Beta)
    """Both."""

    @property
    def score(self) -> float:
        return self.sample.score if self.sample else 0

    @property
    def cost(self) -> float:
        return self.sample.repair_cost if self.sample else 1


async def adaptive_search(
    ctx: Context,
    generate: Callable[[Context, Move[S]], Awaitable[Sample[S]]],
    *,
    moves: float,
    width: int,
    depth: int,
    models: int = 1,
) -> bool:
    """Whether a sample solved the problem. `depth` counts an attempt and its repairs."""
    root = _Node[S](None)
    records = [_Beta() for _ in range(models)]
    started = failed = 0

    async def play(
        path: list[_Node[S]], move: Move[S], branch: Context
    ) -> tuple[list[_Node[S]], Move[S], Sample[S]]:
        return path, move, await generate(branch, move)

    async with ctx.pool() as pool:
        while pool or started < moves:
            # Every move in flight at the first pass is wasted, so widen only as failures mount.
            while started < moves and len(pool) < min(width, 1 + failed // 2):
                path = _descend(root, ctx.random, depth)
                if failed >= _LATEST_FIRST_REPAIR and root.moves == started and depth > 1:
                    path = [root, *sorted(root.children, key=lambda child: -child.score)[:1]]
                node = path[-1]
                model = started if started < models else _best_draw(records, ctx.random)
                move = Move(started, node.sample.state if node.sample else None, node.moves, model)
                pool.start(partial(play, path, move))
                node.moves += 1
                started += 1
            path, move, sample = await anext(pool)
            if sample.solved:
                return True
            failed += 1
            records[move.model].add(sample.score)
            _back_up(path, sample)
    return False


def _best_draw(records: list[_Beta], random: Random) -> int:
    return max(range(len(records)), key=lambda index: records[index].draw(random))


def _descend(root: _Node[S], random: Random, depth: int) -> list[_Node[S]]:
    """The path to the node that gets a new child. Draws are weighed by what a move costs."""
    path = [root]
    while (node := path[-1]).children and len(path) < depth:
        child = max(node.children, key=lambda each: each.whole.draw(random, each.score))
        hint = node.score if node.sample else None
        wider = node.wider.draw(random, hint) / node.cost
        if wider >= node.deeper.draw(random, child.score) / child.cost:
            break
        path.append(child)
    return path


def _back_up(path: list[_Node[S]], sample: Sample[S]) -> None:
    *above, parent = path
    # A repair earns nothing for keeping what its parent already had.
    reward = sample.score if parent.sample is None or sample.score > parent.score else 0
    weight = _ECHO_WEIGHT if sample.echo else 1
    if sample.repairable and not sample.echo:
        parent.children.append(_Node(sample))
    parent.wider.add(reward, weight)
    for node in above:
        node.deeper.add(reward, weight)
    for node in path:
        node.whole.add(reward, weight)
