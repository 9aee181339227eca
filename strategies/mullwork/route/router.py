"""A router fitted to embedded examples, which also knows when a text belongs to no route.

Embedding models differ widely in how alike they find unrelated texts, so no threshold here is a
similarity. A text's *fit* is measured on a scale from 0, for a typical unrelated text, to 1, for
the examples themselves, and is compared with the fit of examples that were held out of fitting.
"""

import math
from collections.abc import Callable, Sequence
from typing import NotRequired, TypedDict

import numpy as np

from mullwork.route.regression import Floats, Labels, regress

SURE_LOSS = 0.04
"""The share of rightly routed texts that the threshold for `sure` gives up."""
PLAUSIBLE_LOSS = 0.001
_CLEAR_ODDS = 3
_FOLDS = 5
_ENOUGH_HELD_OUT = 2_000
_DEFAULT_FIT = 0.2
"""What a new text of a route is taken to reach when no example can be held out."""
_FEW = 20
"""With fewer held-out examples than this, their mean says more than their lowest fits do."""
_MAX_THRESHOLD = 0.5
"""Examples that nearly repeat one another must not shut out every other wording."""


class Match(TypedDict):
    route: str
    """The likeliest route, whether or not the text belongs to any."""
    nearest: NotRequired[int]
    """Which of that route's examples is the most like the text. Older journals lack it."""
    plausible: bool
    """The text is at least as like the routes as their oddest examples are."""
    sure: bool
    """It is as like them as most examples are."""
    clear: bool
    """No other route is nearly as likely."""


class Router:
    """A classifier with two confidence thresholds, both set by cross-validation."""

    def __init__(
        self, vectors: Floats, labels: Labels, unrelated: Floats, checkpoint: Callable[[], None]
    ) -> None:
        self._vectors, self._labels = vectors, labels
        self._scorer = _Scorer(vectors, labels, unrelated, checkpoint)
        fits = _held_out_fits(vectors, labels, unrelated, checkpoint)
        self._sure, self._plausible = _threshold(fits, SURE_LOSS), _threshold(fits, PLAUSIBLE_LOSS)

    def choose(self, vector: Floats, routes: Sequence[str]) -> Match:
        (logits,), (fit,) = self._scorer.score(vector[None])
        best, second = [*np.sort(logits)[::-1][:2], -math.inf][:2]
        label = int(logits.argmax())
        return Match(
            route=routes[label],
            nearest=int((self._vectors[self._labels == label] @ vector).argmax()),
            plausible=bool(fit > self._plausible),
            sure=bool(fit > self._sure),
            clear=bool(best - second >= math.log(_CLEAR_ODDS)),
        )


class _Scorer:
    """A fit joins two signals: the best route's logit, which says most among many routes, and
    the similarity to that route's centroid, which says most among few."""

    def __init__(
        self, vectors: Floats, labels: Labels, unrelated: Floats, checkpoint: Callable[[], None]
    ) -> None:
        self._regression = regress(vectors, labels, checkpoint)
        sums = np.zeros((labels.max() + 1, vectors.shape[1]), np.float32)
        np.add.at(sums, labels, vectors)
        self._means = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
        self._zero = np.median(self._signals(unrelated)[1], axis=0)
        span = self._signals(vectors)[1].mean(axis=0) - self._zero
        informative = span > 1e-4  # With a single route the logit says nothing.
        self._weights = informative / np.maximum(span, 1e-4) / max(1, int(informative.sum()))

    def score(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Each vector's logits, and its fit."""
        logits, signals = self._signals(vectors)
        return logits, (signals - self._zero) @ self._weights

    def _signals(self, vectors: Floats) -> tuple[Floats, Floats]:
        logits = self._regression.logits(vectors)
        similarity = (vectors * self._means[logits.argmax(axis=1)]).sum(axis=1)
        return logits, np.stack([logits.max(axis=1), similarity], axis=1)


def _held_out_fits(
    vectors: Floats, labels: Labels, unrelated: Floats, checkpoint: Callable[[], None]
) -> list[float]:
    """Cross-validation: the fit of each example that the others route rightly.

    Labels come in order, so a route with two examples or more keeps one in every fold.
    """
    can_spare = np.bincount(labels)[labels] > 1
    fits: list[float] = []
    for fold in range(_FOLDS):
        out = can_spare & (np.arange(len(labels)) % _FOLDS == fold)
        if out.any() and fold * len(labels) / _FOLDS < _ENOUGH_HELD_OUT:
            scorer = _Scorer(vectors[~out], labels[~out], unrelated, checkpoint)
            logits, fit = scorer.score(vectors[out])
            fits += fit[logits.argmax(axis=1) == labels[out]].tolist()
    return fits


def _threshold(fits: list[float], loss: float) -> float:
    """From halfway to the usual fit, with few examples, to the fit that `loss` of them miss."""
    halfway = (sum(fits) + 2 * _DEFAULT_FIT) / (len(fits) + 2) / 2
    lowest = max(0.0, float(np.quantile(fits, loss))) if fits else 0
    return min(_MAX_THRESHOLD, (_FEW * halfway + len(fits) * lowest) / (_FEW + len(fits)))
