"""Lines as git counts them, and which of them two texts share."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

# difflib is worse than quadratic, so it only gets the gaps between lines that are unique.
_MAX_COMPARISONS = 40_000


class Change(NamedTuple):
    """old[start:end] became new[new_start:new_end]."""

    start: int
    end: int
    new_start: int
    new_end: int


def split_lines(text: str) -> list[str]:
    """Split after each newline. str.splitlines would also split at form feeds and the like."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def changes(old: Sequence[str], new: Sequence[str]) -> list[Change]:
    found: list[Change] = []
    start = new_start = 0
    for end, new_end in [*_anchors(old, new), (len(old), len(new))]:
        found += _compare(old, new, Change(start, end, new_start, new_end))
        start, new_start = end + 1, new_end + 1
    return found


def _compare(old: Sequence[str], new: Sequence[str], gap: Change) -> Iterator[Change]:
    a, b, c, d = gap
    while a < b and c < d and old[a] == new[c]:
        a, c = a + 1, c + 1
    while a < b and c < d and old[b - 1] == new[d - 1]:
        b, d = b - 1, d - 1
    if 1 < (b - a) * (d - c) <= _MAX_COMPARISONS:
        for tag, i, j, k, m in SequenceMatcher(None, old[a:b], new[c:d], False).get_opcodes():
            if tag != "equal":
                yield Change(a + i, a + j, c + k, c + m)
    elif a < b or c < d:
        yield Change(a, b, c, d)


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The longest run of lines that occur once in each text and in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    where = {line: at for at, line in enumerate(new) if in_new[line] == 1 == in_old[line]}
    pairs = [(at, where[line]) for at, line in enumerate(old) if line in where]
    tails: list[int] = []
    depths = []
    for _, at in pairs:
        depths.append(bisect_left(tails, at))
        tails[depths[-1] : depths[-1] + 1] = [at]
    run: list[tuple[int, int]] = []
    for pair, depth in zip(reversed(pairs), reversed(depths), strict=True):
        if depth == len(tails) - len(run) - 1:
            run.append(pair)
    return run[::-1]
