"""Adaptive branching, after AB-MCTS: Thompson sampling on scores chooses to go wider or deeper.

It serves `optimize`, which goes on past a pass, and resumes the searches of store format 1.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Generic

from mullwork.core.context import Context
from mullwork.tree_search.algorithms.problem import MAX_GIVE_UPS, Move, S, Sample

_PRIOR = 0.5
_UNCHANGED_WEIGHT = 8
"""A model that ignores one failure's feedback mostly ignores the next too."""
_MAX_FAILURES_BEFORE_REPAIR = 3
"""Once this many moves have failed, a repair is tried whatever the sampling says."""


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
class _Repairable(Generic[S]):
    sample: Sample[S]
    depth: int
    repairs: int = 0


class _SampleTree(Generic[S]):
    """The samples so far, and how fresh attempts, repairs and each model have fared.

    The whole tree shares one record of repairs: a few moves are too few to learn one for each node.
    """

    def __init__(self, random: Random, depth: int, models: int) -> None:
        self.started = self.failed = 0
        self._random = random
        self._depth = depth
        self._repairable: list[_Repairable[S]] = []
        self._states: list[S] = []
        self._fresh_moves = 0
        self._fresh, self._repair = _Beta(), _Beta()
        self._models = {model: _Beta() for model in range(models)}

    def next_move(self) -> tuple[_Repairable[S] | None, Move[S]]:
        number, self.started = self.started, self.started + 1
        draws = {model: record.draw(self._random) for model, record in self._models.items()}
        model = number if number in draws else max(draws, key=draws.__getitem__)
        move = partial(Move[S], number=number, model=model, has_stand_in=len(draws) > 1)
        best = max(reversed(self._repairable), key=lambda node: node.sample.score, default=None)
        if best and self._worth_repairing(best.sample, tried=self._fresh_moves < number):
            best.repairs += 1
            return best, move(parent=best.sample.state, sibling=best.repairs - 1)
        self._fresh_moves += 1
        return None, move(parent=None, sibling=self._fresh_moves - 1, earlier=tuple(self._states))

    def drop(self, model: int) -> None:
        """The last one stays, and its next error ends the run."""
        if len(self._models) > 1:
            self._models.pop(model, None)

    def back_up(self, parent: _Repairable[S] | None, move: Move[S], sample: Sample[S]) -> None:
        self.failed += 1
        self._states.append(sample.state)
        self._models.get(move.model, _Beta()).add(sample.score)
        if sample.unchanged:
            self._repair.add(0, _UNCHANGED_WEIGHT)
            return
        (self._repair if parent else self._fresh).add(sample.score)
        depth = parent.depth + 1 if parent else 1
        if sample.repairable and depth < self._depth:
            self._repairable.append(_Repairable(sample, depth))

    def _worth_repairing(self, best: Sample[S], tried: bool) -> bool:
        if not tried and self.failed >= _MAX_FAILURES_BEFORE_REPAIR:
            return True
        gain = self._repair.draw(self._random, hint=best.score) / best.repair_cost
        return gain > self._fresh.draw(self._random)


async def adaptive_search(
    ctx: Context,
    generate: Callable[[Context, Move[S]], Awaitable[Sample[S] | None]],
    *,
    moves: float,
    width: int,
    depth: int,
    models: int = 1,
) -> bool:
    """Whether a sample solved the problem. `depth` counts an attempt and its repairs.

    `generate` gives None for a model that is down.
    """
    tree, give_ups = _SampleTree[S](ctx.random, depth, models), 0

    async def play(
        parent: _Repairable[S] | None, move: Move[S], branch: Context
    ) -> tuple[_Repairable[S] | None, Move[S], Sample[S] | None]:
        return parent, move, await generate(branch, move)

    async with ctx.pool() as pool:
        while pool or tree.started < moves:
            # Every move in flight at the first pass is wasted, so widen only as failures mount.
            while tree.started < moves and len(pool) < min(width, 1 + tree.failed // 2):
                pool.start(partial(play, *tree.next_move()))
            parent, move, sample = await anext(pool)
            if sample is None:
                tree.drop(move.model)
                moves += 1
                continue
            if sample.solved:
                return True
            tree.back_up(parent, move, sample)
            give_ups += sample.gave_up
            if give_ups >= MAX_GIVE_UPS * models:
                moves = 0
    return False
