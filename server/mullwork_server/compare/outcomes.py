"""What a run that has ended says of its contender: solved, unsolved, or nothing at all."""

from dataclasses import dataclass

from mullwork.core.result import Result
from mullwork.core.types.errors import FatalModelError
from mullwork_server.compare.expected import matches
from mullwork_server.compare.requests import requests_of
from mullwork_server.compare.trials import Trial
from mullwork_server.runs.service import Runs


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    result: Result
    solved: bool | None
    """None if the run did not get its chance, as when the endpoint was down."""
    unanswered: bool = False
    """It is unsolved, and the endpoint failed some of its requests."""


async def outcome_of(trial: Trial, result: Result, runs: Runs) -> Outcome:
    """Raises FatalModelError if the run met one: every other run would too."""
    if result.status not in ("completed", "stopped", "failed"):
        return Outcome(trial, result, None)
    requests = await requests_of(runs, result.run_id)
    result = result.model_copy(update={"usage": requests.own_part_of(result.usage)})
    if _solves(trial, result):
        return Outcome(trial, result, True)
    faults = [step for step in requests.latest if step.feedback]
    if result.status != "failed":
        return Outcome(trial, result, False, any(step.spend is None for step in faults))
    causes = [step for step in faults if step.feedback.rstrip(".") in result.detail]
    for step in causes:
        if step.state == "dropped" and step.spend is None:
            raise FatalModelError(step.feedback)
    # An empty or cut-off reply, which is paid for, is the model's own failure.
    return Outcome(trial, result, False if any(step.spend for step in causes) else None)


def _solves(trial: Trial, result: Result) -> bool:
    passed = result.verdict in ("verified", "judged") and bool(result.checked_by)
    if result.verdict == "rejected" or (trial.checks and not passed):
        return False
    expected, choices = trial.case.expected, trial.case.arguments.get("choices")
    named = list(map(str, choices)) if isinstance(choices, list) else []
    return expected is None or matches(result.answer, expected, named, trial.job.task.text)
