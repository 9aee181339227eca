"""The policy: Thompson sampling on passes for a dollar, and a turn kept for the likeliest model."""

import math
from collections.abc import Sequence
from dataclasses import astuple, replace
from random import Random

from mullwork.core.ledger import Amount
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.track_record import ModelSet, Observation, Quote
from mullwork.tree_search.algorithms.problem import Sample
from mullwork.tree_search.choosing.chances import Chances, chance_of
from mullwork.tree_search.choosing.costs import Costs
from mullwork.tree_search.choosing.options import Option, Progress

_EXPLORATION = 0.5
"""Draws are this share of the posterior's width. Full draws keep paying to tell near ties apart."""
_MIN_CHANCE = 0.2
"""A model that has failed goes again only with this share of the best chance on offer: turns and
time are limited too."""
_MARGIN = 1.5
"""An attempt may well take this many times its estimate."""
_SHARE_MARGIN = 1.1
"""A turn is stopped only after the request that passes its share."""


class Chooser:
    """Chooses the moves of one search."""

    def __init__(self, models: ModelSet, random: Random, max_depth: int) -> None:
        self.in_play = {quote.key: Progress(quote, max_depth) for quote in models.quotes}
        self.failures = 0
        """Those that said something of a model."""
        self.too_dear: list[Option] = []
        """The first attempts that the budget did not allow at the last choice."""
        self._record = models.record
        self._has_record = bool(models.record.models)
        self._list_prices = {quote.key: quote.usd or 0 for quote in models.quotes}
        self._at_once = models.at_once
        self._random = random

    def choose(self, turns: float, left: Amount) -> Option:
        """The next move, given how many `turns` and how much of the budget are `left`."""
        records = {key: self._record.of(key) for key in self._list_prices}
        chances, costs = Chances(records, self._list_prices), Costs(records)
        options = [
            option
            for key, progress in self.in_play.items()
            for option in progress.options(records[key], chances, costs, self.failures)
        ]
        if len(self._list_prices) == 1:
            return options[0] if len(options) == 1 else self._best_value(options)
        options = self._affordable(options, left.usd)
        untried = [option for option in options if option.move == "first"]
        owed = self._owed_a_turn(untried, chances)
        calls = options[0].quote.calls
        if left.calls < calls:
            return replace(_cheapest(options), why="cheapest, since too few calls are left")
        if turns <= 1 or left.calls < 2 * calls:
            return (owed or _likeliest(options)).because("likeliest, for the last turn")
        if untried and not self._has_record:
            cheapest = min(untried, key=lambda option: option.quote.usd or 0)
            choice = replace(cheapest, why="no record yet, so by price, cheapest first")
        else:
            choice = self._best_value(options)
        if owed is None:
            return choice
        if owed.quote != choice.quote and not self._both_fit(choice, owed, left):
            return owed.because("likeliest, while the budget allows it")
        # An agent may wander, and an endpoint hang, whatever the estimate says.
        rivals = (each for each in untried if each.quote != choice.quote)
        if owed.quote != choice.quote or any(each.log_odds >= choice.log_odds for each in rivals):
            return replace(choice, share=self._share(left, owed.cost))
        return choice

    def failed(self, move: Option, sample: Sample[Attempt], seen: Observation | None) -> None:
        """`seen` is None if the failure says nothing of the model."""
        progress = self.in_play[move.quote.key]
        progress.failed(move.parent, sample)
        self.too_dear = [option for option in self.too_dear if option.quote != move.quote]
        if seen:
            spent = seen.tally
            progress.last_turn = Amount(spent.calls, spent.tokens, spent.usd, spent.seconds)
            self.failures += 1
            self._record = self._record.plus(seen)

    def drop(self, quote: Quote) -> None:
        del self.in_play[quote.key]

    def _affordable(self, options: Sequence[Option], usd: float) -> list[Option]:
        """If none is, the cheapest: it may cost less than its estimate, and the ledger guards."""
        dear = [each for each in options if max(each.cost.usd, each.quote.min_usd) > usd]
        self.too_dear = [each for each in dear if each.move == "first"]
        return [each for each in options if each not in dear] or [_cheapest(options)]

    def _best_value(self, options: Sequence[Option]) -> Option:
        floor = _MIN_CHANCE * max(option.chance for option in options)

        def value(option: Option, noise: float) -> tuple[bool, float]:
            chance = chance_of(self._random.gauss(option.log_odds, noise * option.doubt))
            price = option.price * self._random.lognormvariate(0, noise * option.cost_doubt)
            return option.move == "first" or chance >= floor, chance / price

        drawn = max(options, key=lambda option: value(option, _EXPLORATION))
        if drawn.why:
            return drawn
        if drawn is not max(options, key=lambda option: value(option, 0)):
            return drawn.because("tried to learn more")
        return drawn.because(f"most passes for a {'dollar' if drawn.cost.usd else 'token'}")

    def _owed_a_turn(self, untried: Sequence[Option], chances: Chances) -> Option | None:
        """The likeliest model, unless it is one that has had a turn."""
        tried = (key for key, progress in self.in_play.items() if progress.turns)
        odds = (chances.log_odds(key, "first", self.failures) for key in tried)
        to_beat = max(odds, default=-math.inf)
        return _likeliest(untried) if any(each.log_odds > to_beat for each in untried) else None

    def _share(self, left: Amount, kept: Amount) -> Amount:
        """Half of what is left, or less if the model that is due needs more than the rest."""
        calls, tokens, usd, seconds = (
            min(whole / 2, whole - part * _SHARE_MARGIN)
            for whole, part in zip(astuple(left), astuple(kept), strict=True)
        )
        tasks = self._at_once
        return Amount(calls / tasks, tokens / tasks, usd / tasks, max(seconds, left.seconds / 4))

    def _both_fit(self, first: Option, second: Option, left: Amount) -> bool:
        """Before any failure only calls count, so that a tight budget begins with a cheap model."""
        last_turn = self.in_play[first.quote.key].last_turn
        both = Amount(*map(max, astuple(first.cost), astuple(last_turn))) + second.cost
        certain = first.quote.calls + second.quote.calls
        calls = certain + (both.calls - certain) * _MARGIN
        rest = (
            getattr(both, p) * _MARGIN <= getattr(left, p) for p in ("usd", "tokens", "seconds")
        )
        return round(calls) <= left.calls and (not self.failures or all(rest))


def _cheapest(options: Sequence[Option]) -> Option:
    return min(options, key=lambda option: option.price)


def _likeliest(options: Sequence[Option]) -> Option:
    """Of those that the record cannot yet tell from the best, the cheapest.

    Else the first dear model to be lucky would keep every last turn. While the best is itself
    unknown there is no such allowance, and the prior decides.
    """
    best = max(options, key=lambda option: option.log_odds)
    known = 1 - best.doubt
    return _cheapest([o for o in options if o.log_odds + known * o.doubt >= best.log_odds])
