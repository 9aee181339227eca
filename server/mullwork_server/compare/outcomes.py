"""Scoring a finished run: solved, unsolved, or not counted because it could not run."""

from dataclasses import dataclass

from mullwork.core.ledger import Amount
from mullwork.core.result import Result, Usage
from mullwork.core.trace import Step
from mullwork.core.types.budget import Budget
from mullwork.core.types.errors import FatalModelError
from mullwork_server.compare.trials import Trial
from mullwork_server.runs.service import Runs
from mullwork_server.runs.settings import Caller


@dataclass(frozen=True)
class TrialOutcome:
    """A trial's result, and whether that solves its case."""

    trial: Trial
    result: Result
    solved: bool | None
    """None if the run does not count, as when the endpoint was down."""
    had_endpoint_errors: bool = False
    """It is unsolved, and the endpoint failed some of its requests."""

    @property
    def fields(self) -> dict[str, bool]:
        """Whether each expected field is right, whatever the verdict."""
        return self.trial.case.expected.field_scores(self.result.answer)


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
    return expected.is_met_by(result.answer, named, trial.job.task.text)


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
