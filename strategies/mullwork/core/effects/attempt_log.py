"""The attempts at one task as the engine recorded them, and the votes among them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from mullwork.core.journal import Journal
from mullwork.core.types.attempt import Attempt, best_of
from mullwork.core.types.check import CheckResult
from mullwork.core.types.errors import Refused
from mullwork.parsing import final_answer, group_answers

_REJECTED_SHARE = 0.99
"""A failure never scores in full."""


@dataclass(frozen=True)
class VoteGroup:
    """The samples that agree on one answer."""

    answer: str
    attempts: list[Attempt]
    by_meaning: bool = False
    """Whether their words differ, and a model said that they mean the same."""
    position: str | None = None
    """That model's name for what they say."""


@dataclass
class AttemptLog:
    """Holds the evidence on each attempt. Strategies get copies, and so cannot forge any."""

    journal: Journal
    name: str
    """Empty for the run's own task; else the subtask's branch, or the file's path."""
    attempts: dict[str, Attempt] = field(default_factory=dict)
    sampled: set[str] = field(default_factory=set)
    """The attempts that a model wrote, which alone may vote."""
    branches: dict[str, str] = field(default_factory=dict)
    """The branch that was opened for each attempt."""
    preferred: Attempt | None = None
    """What a strategy would return if the run ended now."""
    positions: dict[str, str] = field(default_factory=dict)
    """A model's name for the position that a free-form answer takes, by the answer's `wording`."""
    _votes: dict[tuple[str, tuple[str, ...]], str | None] = field(default_factory=dict)

    def add(self, attempt: Attempt) -> Attempt:
        self.attempts[attempt.id] = attempt
        self.journal.record(attempt.id, "attempt", attempt.model_dump(mode="json"), self.name)
        return attempt.model_copy(deep=True)

    def record_of(self, attempt: Attempt) -> Attempt | None:
        """The record behind a copy, or None if a strategy has altered the copy's answer."""
        record = self.attempts.get(attempt.id)
        return record if record and record.answer == attempt.answer else None

    def amend(self, attempt: Attempt, **evidence: Any) -> Attempt:
        return self.add(self._require(attempt).model_copy(update=evidence))

    def reject(self, attempt: Attempt, why: str) -> Attempt:
        """An attempt that has failed already keeps its first reason."""
        record = self._require(attempt)
        if record.check and record.check.outcome == "failed":
            return record.model_copy(deep=True)
        check = CheckResult(
            outcome="failed",
            score=(record.score or 0) * _REJECTED_SHARE,
            summary=f"{record.summary}, but {why}" if record.passed else why,
            feedback=f"That does not count: {why}.",
            data=record.check.data if record.check else {},
        )
        return self.amend(attempt, check_due=True, check=check)

    def under(self, branch: str) -> list[Attempt]:
        return [each for each in self.attempts.values() if each.id.startswith(f"{branch}.")]

    def best(self) -> Attempt | None:
        best = best_of(self.attempts.values())
        chosen = self.preferred and self.record_of(self.preferred)
        if best and chosen and chosen.standing >= best.standing and chosen.standing > 1:
            return chosen
        return best

    def samples_among(self, attempts: Iterable[Attempt]) -> list[Attempt]:
        distinct = {each.id: each for each in attempts}.values()
        return [each for each in distinct if each.id in self.sampled and self.record_of(each)]

    def wording(self, sample: Attempt) -> str:
        """Its final answer, or the whole of it if it states none."""
        return self._vote_of(sample, ()) or sample.answer

    def count_votes(self, attempts: Iterable[Attempt], choices: Sequence[str]) -> list[VoteGroup]:
        """The groups, largest first. A sample with no readable answer has no vote."""
        samples = self.samples_among(attempts)
        votes = [(each, self._vote_of(each, tuple(choices))) for each in samples]
        # Choices are never merged, even "3.1" and "3.10": the caller has said that they differ.
        same = {} if choices else group_answers(vote for _, vote in votes if vote is not None)
        camps = defaultdict[tuple[bool, str], list[tuple[Attempt, str | None]]](list)
        for sample, vote in votes:
            answer = None if vote is None else same.get(vote, vote)
            if not choices and (position := self.positions.get(answer or sample.answer)):
                camps[True, position].append((sample, answer))
            elif answer is not None:
                camps[False, answer].append((sample, answer))
        groups = [
            _group(members, name if named else None) for (named, name), members in camps.items()
        ]
        return sorted(groups, key=lambda group: -len(group.attempts))

    def elect(
        self, attempt_id: str, attempts: Iterable[Attempt], choices: Sequence[str]
    ) -> Attempt | None:
        samples = {each.id: each for each in attempts if each.id in self.sampled}.values()
        groups = self.count_votes(samples, choices)
        if not groups:
            return None
        votes = {
            "agreement": _agreement(groups, len(samples)),
            "by_meaning": groups[0].by_meaning,
            "tie": _tie(groups),
        }
        sample = self.attempts[groups[0].attempts[0].id]
        if sample.check_due:
            # A check holds only for the exact text that it saw.
            return self.amend(sample, **votes)
        # The samples agree on the final answer, and not on the reasoning around it.
        answer = groups[0].answer if self._vote_of(sample, tuple(choices)) else sample.answer
        agreed = {"id": attempt_id, "branch": sample.id, "answer": answer, "rating": None}
        data = sample.data | {"tally": {group.answer: len(group.attempts) for group in groups}}
        return self.add(sample.model_copy(update=agreed | votes | {"data": data}))

    def _require(self, attempt: Attempt) -> Attempt:
        if record := self.record_of(attempt):
            return record
        raise Refused("That attempt did not come from ctx.attempt or ctx.submit on this task.")

    def _vote_of(self, sample: Attempt, choices: tuple[str, ...]) -> str | None:
        """Cached, since the votes are counted again after every sample."""
        if (sample.id, choices) not in self._votes:
            self._votes[sample.id, choices] = final_answer(sample.answer, choices)
        return self._votes[sample.id, choices]


def _group(members: Sequence[tuple[Attempt, str | None]], position: str | None) -> VoteGroup:
    """It goes by a member's own final answer, or by the `position` if none stated one.

    The answer nearest to the position is taken, since a small model also lets in some that hedge.
    """
    named = _words(position or "")

    def nearness(member: tuple[Attempt, str | None]) -> float:
        words = _words(member[1] or "")
        return -1 if member[1] is None else len(words & named) / (len(words | named) or 1)

    ordered = sorted(members, key=nearness, reverse=True)
    wordings = {answer or sample.answer for sample, answer in ordered}
    samples = [sample for sample, _ in ordered]
    return VoteGroup(ordered[0][1] or position or "", samples, len(wordings) > 1, position)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _tie(groups: Sequence[VoteGroup]) -> str | None:
    votes = len(groups[0].attempts)
    if (level := sum(len(group.attempts) == votes for group in groups)) < 2:
        return None
    return f"a tie: {level} answers have {votes} vote{'s' * (votes > 1)} each; this is the first"


def _agreement(groups: Sequence[VoteGroup], samples: int) -> str | None:
    """Describe the leader's support, if it has a majority or leads by two votes."""
    first, second = [*(len(group.attempts) for group in groups), 0, 0][:2]
    votes = sum(len(group.attempts) for group in groups)
    abstained = samples - votes
    if first >= max(2, abstained) and (first * 2 > votes or first - second >= 2):
        how = ", in words that a model judged to mean the same" if groups[0].by_meaning else ""
        return f"{first} of {samples} samples agreed{how}"
    return None
