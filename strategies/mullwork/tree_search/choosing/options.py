"""The moves that are open to each model on a task, with the chance and the cost of each."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from mullwork.core.ledger import Amount
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.track_record import ModelRecord, MoveKind, Quote, total
from mullwork.tree_search.algorithms.problem import Sample
from mullwork.tree_search.choosing.chances import Chances, chance_of
from mullwork.tree_search.choosing.costs import Costs

_MIN_REPAIRS = 4
"""Until a model has this many on record, its second attempt at a task is a repair."""
_IMPROVED, _UNCHANGED = 1, -2
"""What a repair that raised the score, or changed nothing, says of the next: in standard
deviations of the log-odds, so that it counts for less as the record grows."""
_FREE_TOKEN_USD = 1e-12
"""Tokens then decide among models that have no price, and never outweigh a price."""


class Repairable(NamedTuple):
    """A failed attempt."""

    sample: Sample[Attempt]
    depth: int
    """It counts the fresh attempt and its repairs."""
    improved: bool


@dataclass(frozen=True)
class Option:
    """A model and a move. Each `doubt` is a standard deviation, in logarithms."""

    quote: Quote
    move: MoveKind
    parent: Repairable | None
    sibling: int
    """How many moves the model has made from the same parent."""
    log_odds: float
    doubt: float
    cost: Amount
    cost_doubt: float
    why: str = ""
    share: Amount | None = None
    """The most that it may spend."""

    @property
    def chance(self) -> float:
        return chance_of(self.log_odds)

    @property
    def price(self) -> float:
        return self.cost.usd + _FREE_TOKEN_USD * max(self.cost.tokens, 1)

    def because(self, reason: str) -> Self:
        cost = f"${self.cost.usd:.2g}" if self.cost.usd else f"{self.cost.tokens:,.0f} tokens"
        return replace(self, why=f"{reason}: about {self.chance:.0%} for {cost}")


@dataclass
class Progress:
    """What one model has done on this task. It repairs only its own attempts."""

    quote: Quote
    max_depth: int
    last_turn: Amount = field(default_factory=Amount)
    _moves: Counter[str | None] = field(default_factory=Counter)
    """By the id of the attempt that they repaired."""
    _unchanged: int = 0
    _repairable: list[Repairable] = field(default_factory=list)

    @property
    def turns(self) -> int:
        return self._moves.total()

    def failed(self, parent: Repairable | None, sample: Sample[Attempt]) -> None:
        self._moves[parent.sample.state.id if parent else None] += 1
        self._unchanged += sample.unchanged
        depth = parent.depth + 1 if parent else 1
        if sample.repairable and not sample.unchanged and depth < self.max_depth:
            improved = parent is not None and sample.score > parent.sample.score
            self._repairable.append(Repairable(sample, depth, improved))

    def options(
        self, record: ModelRecord, chances: Chances, costs: Costs, failures: int
    ) -> list[Option]:
        quote = self.quote

        def option(move: MoveKind, parent: Repairable | None = None, signs: float = 0) -> Option:
            doubt = chances.doubt(quote.key, move)
            # The record does not tell a model's second failure on a task from its fifth.
            hint = signs * doubt - math.log(self.turns or 1)
            log_odds = chances.log_odds(quote.key, move, failures) + hint
            cost = costs.of(quote, move, parent.sample.repair_cost if parent else 1)
            sibling = self._moves[parent.sample.state.id if parent else None]
            return Option(quote, move, parent, sibling, log_odds, doubt, cost, costs.doubt(quote))

        fresh = option("retry" if self.turns else "first")
        best = max(reversed(self._repairable), key=lambda each: each.sample.score, default=None)
        if best is None or quote.repairs is False:
            return [fresh]
        repair = option("repair", best, _IMPROVED * best.improved + _UNCHANGED * self._unchanged)
        if quote.repairs and not self._unchanged:
            return [replace(repair, why="its profile sets repairs_code")]
        on_record = total(record.recent.get("repair", {}).values()).attempts
        if round(on_record) < _MIN_REPAIRS and self.turns == self._moves[None]:
            return [replace(repair, why="few of its repairs are on record")]
        return [fresh, repair]
