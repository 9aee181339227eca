"""Counting the samples that give the same final answer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from mullwork.core.contest import Contest
from mullwork.core.types.attempt import Attempt
from mullwork.parsing import final_answer, group_answers


@dataclass(frozen=True)
class Camp:
    """The samples that agree on one answer."""

    answer: str
    attempts: list[Attempt]


def count_votes(
    contest: Contest, attempts: Iterable[Attempt], choices: Sequence[str]
) -> list[Camp]:
    """The camps, largest first. A sample with no readable answer has no vote."""
    distinct = {each.id: each for each in attempts}.values()
    samples = [each for each in distinct if each.id in contest.sampled and contest.own(each)]
    votes = [(each, _vote_of(contest, each, tuple(choices))) for each in samples]
    # The caller has said that its choices differ, though they be "3.1" and "3.10".
    groups = {} if choices else group_answers(answer for _, answer in votes if answer is not None)
    camps: dict[str, Camp] = {}
    for sample, answer in votes:
        if answer is not None:
            first = groups.get(answer, answer)
            camps.setdefault(first, Camp(first, [])).attempts.append(sample)
    return sorted(camps.values(), key=lambda camp: -len(camp.attempts))


def _vote_of(contest: Contest, sample: Attempt, choices: tuple[str, ...]) -> str | None:
    """Read once, since the votes are counted again after every sample."""
    if (sample.id, choices) not in contest.votes:
        contest.votes[sample.id, choices] = final_answer(sample.answer, choices)
    return contest.votes[sample.id, choices]


def elect(
    contest: Contest, attempt_id: str, attempts: Iterable[Attempt], choices: Sequence[str]
) -> Attempt | None:
    samples = {each.id: each for each in attempts if each.id in contest.sampled}.values()
    camps = count_votes(contest, samples, choices)
    if not camps:
        return None
    agreement = _agreement(camps, len(samples))
    sample = contest.attempts[camps[0].attempts[0].id]
    if sample.check_due:
        # A check speaks only for the very text that it saw.
        return contest.amend(sample, agreement=agreement)
    # The samples agree on the final answer, and not on the reasoning around it.
    agreed = {"id": attempt_id, "branch": sample.id, "answer": camps[0].answer, "rating": None}
    data = sample.data | {"tally": {camp.answer: len(camp.attempts) for camp in camps}}
    return contest.enter(sample.model_copy(update=agreed | {"agreement": agreement, "data": data}))


def _agreement(camps: Sequence[Camp], samples: int) -> str | None:
    """Words for the leader's support, if it has a majority or is two votes clear."""
    first, second = [*(len(camp.attempts) for camp in camps), 0, 0][:2]
    votes = sum(len(camp.attempts) for camp in camps)
    abstained = samples - votes
    if first >= max(2, abstained) and (first * 2 > votes or first - second >= 2):
        return f"{first} of {samples} samples agreed"
    return None
