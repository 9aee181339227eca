"""Synthetic problems for searches that choose between a fresh attempt and a repair.

An answer passes some of 8 tests, and solves its problem if it passes all. A fresh one passes each
test with a chance that is drawn for the problem. The worlds differ in what a repair does.
"""

from collections import Counter
from random import Random

TESTS = 8
MAX_CALLS = 16
WORLDS = (
    "repairs help",
    "repairs are as good as fresh attempts",
    "repairs mostly change nothing",
    "repairs help, and the score is pass or fail",
    "a weak and a strong model",
)
State = tuple[bool, ...]


class Tree:
    """One problem. Every search gets the same random draws for its nth attempt and nth repair."""

    def __init__(self, world: str, number: int) -> None:
        self.models = 2 if world == WORLDS[4] else 1
        self.calls = 0
        self.solved_by: int | None = None
        """The number of the first call that solved it."""
        self._world = world
        self._number = number
        self._chance = Random(number).uniform(0.45, 0.85)
        self._made = Counter[tuple[bool, int]]()

    def generate(self, parent: State | None, model: int = 0) -> tuple[State, float]:
        kind = parent is None, model
        self._made[kind] += 1
        random = Random(f"{self._number} {kind} {self._made[kind]}")
        skill = 0.6 if self.models == 2 and model == self._number % 2 else 1
        state = tuple(random.random() < self._chance * skill for _ in range(TESTS))
        if parent and self._world == WORLDS[2]:
            state = parent if random.random() < 2 / 3 else state
        elif parent and self._world != WORLDS[1]:
            state = tuple(random.random() < (0.95 if ok else 0.4 * skill) for ok in parent)
        self.calls += 1
        if all(state) and self.solved_by is None:
            self.solved_by = self.calls
        return state, float(all(state)) if self._world == WORLDS[3] else sum(state) / TESTS
