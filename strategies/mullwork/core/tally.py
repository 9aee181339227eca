"""Counting the samples that give the same final answer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from mullwork.core.attempt import Attempt
from mullwork.core.contest import Contest
from mullwork.core.parsing import answer_key, final_answer


@dataclass(frozen=True)
class Camp:
    """The samples that agree on one answer."""

    answer: str
    attempts: list[Attempt]


def count_votes(
    contest: Contest, attempts: Iterable[Attempt], choices: Sequence[str]
) -> list[Camp]:
    """The camps, largest first. A sample with no readable answer has no vote."""
    camps: dict[str, Camp] = {}
    for attempt in {each.id: each for each in attempts}.values():
        if attempt.id not in contest.sampled or not contest.own(attempt):
            continue
        answer = final_answer(attempt.answer, choices)
        if answer is not None:
            camps.setdefault(answer_key(answer), Camp(answer, [])).attempts.append(attempt)
    return sorted(camps.values(), key=lambda camp: -len(camp.attempts))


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
    return contest.enter(sample.model_copy(update=agreed | {"agreement": agreement}))


def _agreement(camps: Sequence[Camp], samples: int) -> str | None:
    """Words for the leader's support, if it has a majority or is two votes clear."""
    first, second = [*(len(camp.attempts) for camp in camps), 0, 0][:2]
    votes = sum(len(camp.attempts) for camp in camps)
    abstained = samples - votes
    if first >= max(2, abstained) and (first * 2 > votes or first - second >= 2):
        return f"{first} of {samples} samples agreed"
    return None
