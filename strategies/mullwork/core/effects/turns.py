"""A model's turn at a task: what it took, and whether it says anything of the model."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from mullwork.core.effects.branch import Branch
from mullwork.core.effects.replay import OPINIONS
from mullwork.core.effects.turn_log import ShareSpent, TurnLog
from mullwork.core.journal import Entry, Journal
from mullwork.core.ledger import Amount
from mullwork.core.types import ids
from mullwork.core.types.attempt import Attempt, best_of
from mullwork.core.types.errors import BudgetExhausted, FatalModelError, GaveUp
from mullwork.core.types.track_record import Tally

_UNFINISHED = (
    "It had not finished in its share of budget.{part}, and the rest was kept for another."
)


class Turn(NamedTuple):
    """How a turn went."""

    attempt: Attempt | None
    tally: Tally | None = None
    """None if it says nothing of the model."""
    down: bool = False
    """Whether the model is to be passed over from now on."""
    stop: BudgetExhausted | None = None
    """For the strategy to raise, once it has recorded the tally."""


async def take_turn(
    branch: Branch,
    model: str | None,
    work: Callable[[], Awaitable[Attempt]],
    has_stand_in: bool,
    share: Amount | None,
) -> Turn:
    journal, note_id = branch.run.journal, f"{branch.id}.{ids.PASSED_OVER}"
    earlier = journal.find(note_id)
    # If the run got no further, the model is asked again: it may be what the user has fixed.
    if earlier and earlier.response and _answered_since(journal, earlier):
        return Turn(None, down=True)
    name, log = model or branch.config.model, TurnLog(journal, share)
    branch.config = replace(branch.config, turn=log)
    try:
        turn, fault = _judged(await work(), log)
    except BudgetExhausted as stop:
        turn = _cut_short(branch, log, stop)
        fault = "" if turn.stop else _UNFINISHED.format(part=stop.part)
    except (FatalModelError, GaveUp) as error:
        spoils_a_comparison = branch.run.isolated and isinstance(error, FatalModelError)
        is_the_judges = log.last_model != name
        if spoils_a_comparison or is_the_judges or not has_stand_in:
            raise
        turn, fault = Turn(None), str(error)
    down = bool(fault and has_stand_in and not (turn.attempt and turn.attempt.accepted))
    if down or earlier:
        note = f"{branch.run.model(name).name} was passed over. {fault}" if down else ""
        journal.record(note_id, "note", note)
    return turn._replace(down=down)


def _judged(attempt: Attempt, log: TurnLog) -> tuple[Turn, str]:
    """The turn, and the endpoint's error if that ended it.

    An empty or cut-off reply is the model's doing. An inconclusive check shows no failure.
    """
    own = [entry.response for entry in log.entries if entry.label not in OPINIONS]
    fault = own[-1]["error"] if own and "type" in own[-1] else ""
    if attempt.check:
        failed = attempt.check.outcome == "failed"
    else:
        failed = attempt.error is not None or attempt.rating is not None
    counts = attempt.accepted or (failed and not fault)
    tally = Tally(attempts=1, passes=attempt.accepted, seconds=log.seconds)
    return Turn(attempt, _with_cost(tally, log.entries) if counts else None), fault


def _cut_short(branch: Branch, log: TurnLog, stop: BudgetExhausted) -> Turn:
    """Its edits so far have been checked. Unless they pass, it tells only of the cost."""
    attempt = best_of(branch.config.log.under(branch.id))
    if attempt and attempt.accepted:
        if opened := log.journal.find(f"{branch.id}.0"):  # Credit the attempt, not its wrap-up.
            attempt = branch.config.log.amend(attempt, label=opened.label)
        turn = _judged(attempt, log)[0]
    elif stop.part == "seconds":  # The endpoint may have hung.
        turn = Turn(None)
    else:
        own = [entry for entry in log.journal.under(branch.id) if entry.spend]
        turn = Turn(None, _with_cost(Tally(cut_short=1, seconds=log.seconds), own))
    return turn if isinstance(stop, ShareSpent) else turn._replace(stop=stop)


def _answered_since(journal: Journal, then: Entry) -> bool:
    replies = (e for e in journal.entries if e.kind == "model" and e.state == "done")
    return any(reply.started >= then.started for reply in replies)


def _with_cost(tally: Tally, requests: Sequence[Entry]) -> Tally | None:
    if any((entry.response or {}).get("fallback") for entry in requests):
        return None
    spends = [entry.spend for entry in requests if entry.spend]
    return tally + Tally(
        calls=len(spends),
        tokens=sum(spend.input_tokens + spend.output_tokens for spend in spends),
        usd=sum(spend.usd or 0 for spend in spends),
        unpriced=tally.work * all(spend.usd is None for spend in spends),
    )
