"""What a step-wise search needs to know of its problem."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from mullwork.core.context import Context

S = TypeVar("S")


@dataclass(frozen=True)
class Rollout:
    """How the answer from one path fared."""

    solved: bool
    reward: float | None = None
    """From 0 to 1. None is unscored."""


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
