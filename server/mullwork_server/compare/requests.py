"""A stored run's model requests, for telling its own cost and faults from those of a stop."""

from dataclasses import dataclass

from mullwork.core.ledger import Amount
from mullwork.core.result import Usage
from mullwork.core.trace import Step
from mullwork.core.types.budget import Budget
from mullwork_server.runs.service import Runs
from mullwork_server.runs.settings import Caller


@dataclass(frozen=True)
class Requests:
    latest: list[Step]
    replaced: list[Step]
    """Those that were sent again when the run was resumed."""

    def lost_budget(self) -> Budget | None:
        """What the requests in flight at a stop took from the run's budget."""
        cut = (step for step in self.latest if step.state in ("started", "dropped") and step.spend)
        lost = sum((Amount.of(step.spend, calls=1) for step in cut), Amount())
        if not lost.calls:
            return None
        return Budget(calls=int(lost.calls), tokens=int(lost.tokens) or None, usd=lost.usd or None)

    def own_part_of(self, usage: Usage) -> Usage:
        """The usage without the requests that a stop wasted."""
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


async def requests_of(runs: Runs, run_id: str) -> Requests:
    latest, replaced = dict[str, Step](), []
    for fields in (await runs.trace(run_id, Caller()))["steps"]:
        if fields["kind"] == "model":
            step = Step.model_validate(fields)
            first_id = step.id.partition("~")[0]
            replaced += [latest[first_id]] if first_id in latest else []
            latest[first_id] = step
    return Requests(list(latest.values()), replaced)
