"""What a search needs to know of its problem."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from mullwork.core.context import Context
from mullwork.core.ledger import Amount

S = TypeVar("S")
MAX_GIVE_UPS = 3
"""A model that has ended this many attempts with no change is not asked again."""


@dataclass(frozen=True)
class Rollout:
    """How the answer from one path fared."""

    solved: bool
    reward: float | None = None
    """From 0 to 1. None is unscored."""


@dataclass(frozen=True)
class Sample(Generic[S]):
    """What a move produced."""

    state: S
    score: float
    """From 0 to 1."""
    solved: bool = False
    repairable: bool = True
    unchanged: bool = False
    """It is a repair that fails exactly as its parent did."""
    repair_cost: float = 1
    """What repairing it costs, where a fresh attempt costs 1."""
    gave_up: bool = False


@dataclass(frozen=True)
class Move(Generic[S]):
    """A fresh attempt or a repair, and which of the models makes it."""

    number: int
    parent: S | None
    """The state to repair, or None for a fresh attempt."""
    sibling: int
    """How many moves were made from the same parent before."""
    model: int
    earlier: tuple[S, ...] = ()
    """The states that had failed when it was chosen."""
    has_stand_in: bool = False
    """Whether another model is left, should this one be down."""
    share: Amount | None = None
    """The most that it may spend, if another model is still due a turn."""
    why: str = ""


class Problem(Generic[S]):
    """The states of type `S`, and how to expand, rate and test them."""

    async def expand(self, ctx: Context, state: S) -> Sequence[S]:
        raise NotImplementedError

    async def evaluate(self, ctx: Context, state: S) -> float | None:
        """How promising a state is, from 0 to 1, or None if that is not known."""
        raise NotImplementedError

    async def finish(self, ctx: Context, state: S) -> Rollout:
        """Turn the path to a state into an answer, and test that."""
        raise NotImplementedError

    def is_final(self, state: S) -> bool:
        """A final state is tested, and neither rated nor expanded."""
        raise NotImplementedError

    def key(self, state: S) -> Hashable:
        """States with the same key are equal."""
        return state

    async def learn(self, ctx: Context) -> None:
        """Reflect on the last failure. Called only when another try will follow."""

    def explain(self, ctx: Context, state: S, fate: str) -> None:
        """Record why the search kept or dropped a state, for the trace."""

    def unseen(self, ctx: Context, states: Iterable[S], seen: set[Hashable]) -> list[S]:
        fresh = []
        for state in states:
            if self.key(state) in seen:
                self.explain(ctx, state, "same as another")
            else:
                seen.add(self.key(state))
                fresh.append(state)
        return fresh

    async def any_solves(self, ctx: Context, states: Iterable[S]) -> bool:
        return any(rollout.solved for rollout in await ctx.map(self.finish, states))


def best_first_order(score: float | None) -> float:
    """Sorts the best first, and the unscored after all that have a score."""
    return 1 if score is None else -score
