"""95% intervals for a share of solved cases, and for the difference between two such shares."""

import math
from collections.abc import Sequence
from statistics import NormalDist

SIGNIFICANCE = 0.05
_Z = NormalDist().inv_cdf(1 - SIGNIFICANCE / 2)


def wilson(solved: int, n: int) -> tuple[float, float]:
    """Wilson's score interval, which stays accurate with few cases, or none or all solved."""
    if n == 0:
        return 0.0, 1.0
    centre = (solved + _Z**2 / 2) / (n + _Z**2)
    half = _Z * math.sqrt(solved * (n - solved) / n + _Z**2 / 4) / (n + _Z**2)
    return (centre - half if solved else 0.0), (centre + half if solved < n else 1.0)


def disagreements(a: Sequence[bool], b: Sequence[bool]) -> tuple[int, int]:
    """How many cases only `a` solved, and how many only `b` did."""
    pairs = list(zip(a, b, strict=True))
    return sum(x and not y for x, y in pairs), sum(y and not x for x, y in pairs)


def paired_difference(a: Sequence[bool], b: Sequence[bool]) -> tuple[float, float, float]:
    """The share that `a` solved minus `b`'s on the same cases, and its interval.

    It is Bonett and Price's adjusted Wald interval, which adds a case to each kind of
    disagreement, so that two strategies that never disagree on a few cases still get a wide one.
    """
    only_a, only_b = disagreements(a, b)
    if not a:
        return 0.0, -1.0, 1.0
    n = len(a) + 2
    centre = (only_a - only_b) / n
    half = _Z * math.sqrt(((only_a + only_b + 2) / n - centre**2) / n)
    return (only_a - only_b) / len(a), max(-1.0, centre - half), min(1.0, centre + half)


def mcnemar(only_a: int, only_b: int) -> float:
    """McNemar's exact p-value: the chance of so uneven a split if neither strategy is better."""
    n = only_a + only_b
    tail, ways = 0, 1
    for k in range(min(only_a, only_b) + 1):
        tail += ways
        ways = ways * (n - k) // (k + 1)
    return min(1.0, 2 * tail / (1 << n))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction, so that comparing many strategies does not find one better by luck."""
    adjusted, floor = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = adjusted[index] = max(floor, min(1.0, p_values[index] * (len(p_values) - rank)))
    return adjusted
