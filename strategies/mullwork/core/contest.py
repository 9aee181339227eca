"""The attempts at one task, as the context recorded them."""

from dataclasses import dataclass, field
from typing import Any

from mullwork.core.journal import Journal
from mullwork.core.types.attempt import Attempt, best_of
from mullwork.core.types.errors import Refused


@dataclass
class Contest:
    journal: Journal
    name: str
    """Empty for the run's own task; else the branch of the subtask or file."""
    attempts: dict[str, Attempt] = field(default_factory=dict)
    sampled: set[str] = field(default_factory=set)
    """The attempts that a model wrote, which alone may vote."""
    votes: dict[tuple[str, tuple[str, ...]], str | None] = field(default_factory=dict)
    """Each sample's final answer, by its id and the choices."""
    preferred: Attempt | None = None
    """What a strategy would return if the run ended now."""

    def enter(self, attempt: Attempt) -> Attempt:
        self.attempts[attempt.id] = attempt
        self.journal.record(attempt.id, "attempt", attempt.model_dump(mode="json"), self.name)
        return attempt._copied()

    def own(self, attempt: Attempt) -> Attempt | None:
        """The record behind a copy, which a strategy may have altered."""
        record = self.attempts.get(attempt.id)
        return record if record and record.answer == attempt.answer else None

    def amend(self, attempt: Attempt, **evidence: Any) -> Attempt:
        record = self.own(attempt)
        if record is None:
            raise Refused("That attempt did not come from ctx.attempt or ctx.submit on this task.")
        return self.enter(record.model_copy(update=evidence))

    def under(self, branch: str) -> list[Attempt]:
        return [each for each in self.attempts.values() if each.id.startswith(f"{branch}.")]

    def best(self) -> Attempt | None:
        best = best_of(self.attempts.values())
        chosen = self.preferred and self.own(self.preferred)
        if best and chosen and chosen.standing >= best.standing and chosen.standing > 1:
            return chosen
        return best
