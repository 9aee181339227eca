"""The chance that an attempt passes, by Bayesian logistic regression on the track record.

A model's plain pass rate would mislead: one that is kept for last only ever meets hard tasks. So
the log-odds are a sum of terms, for the failures so far, the move and the model.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from mullwork.core.types.track_record import MAX_FAILURES, ModelRecord, MoveKind

_SWEEPS = 25
_SKILL_FOR_PRICE = 0.3
"""The prior: ten times the price doubles the odds."""
_MAX_PRICE_RATIO = 100
_SPREAD = 0.7
"""The prior's standard deviation for a model or a move: a factor of two in the odds."""


class _Term(NamedTuple):
    """One parameter, with its normal prior."""

    about: tuple[object, ...]
    mean: float
    spread: float


class Chances:
    """Fitted to faded records. `usd` is each model's list price for the same request."""

    def __init__(self, records: Mapping[str, ModelRecord], usd: Mapping[str, float]) -> None:
        floor = max(usd.values()) / _MAX_PRICE_RATIO or 1
        logs = {model: math.log(max(cost, floor)) for model, cost in usd.items()}
        middle = sum(logs.values()) / len(logs)
        self._skill = {model: _SKILL_FOR_PRICE * (log - middle) for model, log in logs.items()}
        self._fitted: dict[_Term, float] = {}
        self._evidence = defaultdict[tuple[str, MoveKind], float](float)
        self._fit(records)

    def log_odds(self, model: str, move: MoveKind, failures: int) -> float:
        terms = self._terms(model, move, min(failures, MAX_FAILURES))
        return sum(self._fitted.get(term, term.mean) for term in terms)

    def doubt(self, model: str, move: MoveKind) -> float:
        """The standard deviation of `log_odds`, beside another model's or another move's."""
        return 1 / math.sqrt(1 + self._evidence[model, move])

    def _terms(self, model: str, move: MoveKind, failures: int) -> list[_Term]:
        return [
            _Term((), 0, 2 * _SPREAD),
            _Term(("failures", failures), -math.log(1 + failures), _SPREAD),
            _Term(("move", move), 0 if move == "first" else -_SPREAD, _SPREAD),
            _Term(("model", model), self._skill[model], _SPREAD),
            _Term(("model at move", model, move), 0, _SPREAD),
            _Term(("model at hard tasks", model, failures > 0), 0, _SPREAD / 2),
        ]

    def _fit(self, records: Mapping[str, ModelRecord]) -> None:
        """The posterior's mode, by Newton steps on one term at a time."""
        cells = [(model, *cell) for model, record in records.items() for cell in record.cells()]
        cells_of = defaultdict[_Term, list[int]](list)
        for index, (model, move, failures, _) in enumerate(cells):
            for term in self._terms(model, move, failures):
                cells_of[term].append(index)
        odds = [self.log_odds(model, move, failures) for model, move, failures, _ in cells]
        counts = [(tally.attempts, tally.passes) for *_, tally in cells]
        for _ in range(_SWEEPS):
            for term, indexes in cells_of.items():
                value, curvature = self._fitted.get(term, term.mean), term.spread**-2
                slope = (term.mean - value) * curvature
                for index in indexes:
                    (attempts, passes), chance = counts[index], chance_of(odds[index])
                    slope += passes - attempts * chance
                    curvature += attempts * chance * (1 - chance)
                step = max(-1, min(1, slope / curvature))  # A full step overshoots in the tails.
                self._fitted[term] = value + step
                for index in indexes:
                    odds[index] += step
        for (model, move, _, tally), fitted in zip(cells, map(chance_of, odds), strict=True):
            self._evidence[model, move] += tally.attempts * fitted * (1 - fitted)


def chance_of(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
