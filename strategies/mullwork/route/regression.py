"""Multinomial logistic regression with an L2 penalty, fitted by L-BFGS."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Labels = NDArray[np.integer[Any]]
_Objective = Callable[[Floats], tuple[float, Floats]]

PENALTY = 1 / 30
"""On vectors that are centred and of unit spread, so that it suits every embedding model."""
_MAX_STEPS = 60
_STEPS_REMEMBERED = 6
_MIN_GAIN = 1e-3
"""A step that lowers the loss by less than this share of it is the last."""


@dataclass(frozen=True)
class Regression:
    """A fitted model."""

    centre: Floats
    weights: Floats

    def logits(self, vectors: Floats) -> Floats:
        return (vectors - self.centre) @ self.weights


def regress(vectors: Floats, labels: Labels, checkpoint: Callable[[], None]) -> Regression:
    """Every label counts alike, however many vectors it has. `checkpoint` may raise to stop."""
    counts = np.bincount(labels)
    shares = (len(labels) / len(counts) / counts[labels]).astype(np.float32)
    centre = np.average(vectors, axis=0, weights=shares)
    features = vectors - centre
    spread = max(float(np.sqrt(np.average((features**2).sum(axis=1), weights=shares))), 1e-3)
    features /= spread
    rows = np.arange(len(labels))

    def objective(weights: Floats) -> tuple[float, Floats]:
        checkpoint()
        logits = features @ weights
        logits -= logits.max(axis=1, keepdims=True)
        errors = np.exp(logits)
        totals = errors.sum(axis=1)
        loss = shares @ (np.log(totals) - logits[rows, labels])
        errors *= (shares / totals)[:, None]
        errors[rows, labels] -= shares
        size = _dot(weights, weights)
        return float(loss) + PENALTY * size / 2, features.T @ errors + PENALTY * weights

    start = np.zeros((vectors.shape[1], len(counts)), np.float32)
    return Regression(centre, _minimise(objective, start) / spread)


def _minimise(objective: _Objective, point: Floats) -> Floats:
    history = deque[tuple[Floats, Floats]](maxlen=_STEPS_REMEMBERED)
    loss, gradient = objective(point)
    for _ in range(_MAX_STEPS):
        step = -_newton_step(gradient, history)
        for _ in range(20):
            new_loss, new_gradient = objective(point + step)
            if new_loss <= loss + 1e-4 * _dot(gradient, step):
                break
            step /= 2
        else:
            break
        point, gradient_change = point + step, new_gradient - gradient
        if loss - new_loss <= _MIN_GAIN * loss or _dot(step, gradient_change) <= 0:
            break
        history.append((step, gradient_change))
        loss, gradient = new_loss, new_gradient
    return point


def _newton_step(gradient: Floats, history: Sequence[tuple[Floats, Floats]]) -> Floats:
    """The gradient divided by the curvature that the last steps showed: the two-loop recursion."""
    direction, parts = gradient.copy(), []
    for step, gradient_change in reversed(history):
        parts.append(_dot(step, direction) / _dot(step, gradient_change))
        direction -= parts[-1] * gradient_change
    if history:
        step, gradient_change = history[-1]
        direction *= _dot(step, gradient_change) / _dot(gradient_change, gradient_change)
    for (step, gradient_change), part in zip(history, reversed(parts), strict=True):
        direction += (part - _dot(gradient_change, direction) / _dot(step, gradient_change)) * step
    return direction


def _dot(a: Floats, b: Floats) -> float:
    return float(np.vdot(a, b))
