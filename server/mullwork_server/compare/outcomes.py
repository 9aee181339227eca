"""Scoring a finished run: solved, unsolved, or not counted because it could not run."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from mullwork.core.ledger import Amount
from mullwork.core.result import Result, Usage
from mullwork.core.trace import Step
from mullwork.core.types.budget import Budget
from mullwork.core.types.errors import FatalModelError
from mullwork.parsing import answer_key, final_answer, same_answer
from mullwork_server.compare.trials import Trial
from mullwork_server.runs.service import Runs
from mullwork_server.runs.settings import Caller

_MAX_CONCLUSION_CHARS = 500
_NUMBER = re.compile(r"(?<![\w.])[-−]?[$€£]?(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)(?:/\d+)?")
_HEDGE = re.compile(r"(?:\b(?:or|not|nor)|n['’]t)\W*\Z", re.IGNORECASE)
_INTRODUCTION = re.compile(r"\b(?:is|are|was|were)\b:?|:\s")
_FIRST_CLAUSE = re.compile(r"[^\n]{1,80}?(?=[,.!:;](?:\s|\Z)|\n)")


@dataclass(frozen=True)
class TrialOutcome:
    """A trial's result, and whether that solves its case."""

    trial: Trial
    result: Result
    solved: bool | None
    """None if the run does not count, as when the endpoint was down."""
    had_endpoint_errors: bool = False
    """It is unsolved, and the endpoint failed some of its requests."""


async def outcome_of(trial: Trial, result: Result, runs: Runs) -> TrialOutcome:
    """Raises FatalModelError if the run met one: every other run would too."""
    if result.status not in ("completed", "stopped", "failed"):
        return TrialOutcome(trial, result, None)
    requests = await requests_of(runs, result.run_id)
    result = result.model_copy(update={"usage": requests.without_wasted(result.usage)})
    if _solves(trial, result):
        return TrialOutcome(trial, result, True)
    errors = [step for step in requests.latest if step.feedback]
    if result.status != "failed":
        return TrialOutcome(trial, result, False, any(step.spend is None for step in errors))
    causes = [step for step in errors if step.feedback.rstrip(".") in result.detail]
    for step in causes:
        if step.fatal:
            raise FatalModelError(step.feedback)
    # An empty or cut-off reply, which is paid for, is the model's own failure.
    return TrialOutcome(trial, result, False if any(step.spend for step in causes) else None)


def _solves(trial: Trial, result: Result) -> bool:
    passed = result.verdict in ("verified", "judged") and bool(result.checked_by)
    if result.verdict == "rejected" or (trial.checks and not passed):
        return False
    expected, choices = trial.case.expected, trial.case.arguments.get("choices")
    named = list(map(str, choices)) if isinstance(choices, list) else []
    return expected is None or matches_expected(result.answer, expected, named, trial.job.task.text)


@dataclass(frozen=True)
class ModelRequests:
    """A run's model requests, to tell its own cost and errors from those of an interruption."""

    latest: list[Step]
    replaced: list[Step]
    """Those that were sent again when the run was resumed."""

    def lost_budget(self) -> Budget | None:
        """What the requests in flight at an interruption took from the run's budget."""
        cut = (step for step in self.latest if step.state in ("started", "dropped") and step.spend)
        lost = sum((Amount.of(step.spend, calls=1) for step in cut), Amount())
        if not lost.calls:
            return None
        return Budget(calls=int(lost.calls), tokens=int(lost.tokens) or None, usd=lost.usd or None)

    def without_wasted(self, usage: Usage) -> Usage:
        """The usage without the requests that had to be sent again."""
        wasted = [step.spend for step in self.replaced if step.spend]
        own = {
            "calls": usage.calls - len(wasted),
            "input_tokens": usage.input_tokens - sum(spend.input_tokens for spend in wasted),
            "output_tokens": usage.output_tokens - sum(spend.output_tokens for spend in wasted),
        }
        kept = [step.spend for step in self.latest if step.spend]
        if not wasted or not kept or any(spend.usd is None for spend in kept):
            usd = usage.usd
        elif usage.usd is None:  # Only the endpoint knows the price, and it gave none for these.
            usd = sum(spend.usd or 0 for spend in kept)
        else:
            usd = max(0, usage.usd - sum(spend.usd or 0 for spend in wasted))
        return usage.model_copy(update={**own, "usd": usd})


async def requests_of(runs: Runs, run_id: str) -> ModelRequests:
    latest, replaced = dict[str, Step](), []
    for fields in (await runs.trace(run_id, Caller()))["steps"]:
        if fields["kind"] == "model":
            step = Step.model_validate(fields)
            first_id = step.id.partition("~")[0]
            replaced += [latest[first_id]] if first_id in latest else []
            latest[first_id] = step
    return ModelRequests(list(latest.values()), replaced)


def matches_expected(
    answer: str, expected: str, choices: Sequence[str] = (), task: str = ""
) -> bool:
    """Whether the answer concludes with what is expected, whatever words surround it.

    `vote` asks for an "Answer:" label and one call does not. Unlabelled answers must be read too,
    or the comparison would measure formatting.
    """
    if same_answer(answer, expected):
        return True
    if choices:
        chosen = final_answer(answer, choices)
        return chosen is not None and answer_key(chosen) == answer_key(expected)
    stated = final_answer(answer)
    if stated is not None and same_answer(stated, expected):
        return True
    if stated is not None and stated.startswith(("{", "[")):
        return False
    conclusion = (stated or answer.strip().rpartition("\n")[2])[-_MAX_CONCLUSION_CHARS:]
    if _NUMBER.fullmatch(expected.strip()):
        given = set(_NUMBER.findall(task))
        last = _last_number(conclusion, set() if _among(expected, given) else given)
        return last is not None and same_answer(last, expected)
    return _among(expected, _candidate_answers(conclusion, stated or answer.strip()))


def _among(answer: str, others: Iterable[str]) -> bool:
    return any(same_answer(answer, other) for other in others)


def _last_number(conclusion: str, given: set[str]) -> str | None:
    """Numbers that only repeat the task are skipped, as in "It is $84 for 7 lamps"."""
    for number in reversed(list(_NUMBER.finditer(conclusion))):
        before = conclusion[: number.start()]
        if _HEDGE.search(before):
            return None
        if not _among(number[0], given) or before.rstrip(" *").endswith("="):
            return number[0]
    return None


def _candidate_answers(conclusion: str, whole: str) -> Iterator[str]:
    yield conclusion
    yield _INTRODUCTION.split(conclusion)[-1]
    if opening := _FIRST_CLAUSE.match(whole):  # "Yes, because…"
        word = answer_key(opening[0])
        if word in ("yes", "no", "true", "false"):
            yield word
