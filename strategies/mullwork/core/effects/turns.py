"""A model's turn at a task: what it took, and whether it says anything of the model."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from mullwork.core.effects.branch import Branch, RequestLog
from mullwork.core.effects.replay import OPINIONS
from mullwork.core.journal import Entry, Journal
from mullwork.core.types import ids
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.errors import FatalModelError, GaveUp
from mullwork.core.types.track_record import Tally


class Turn(NamedTuple):
    """How a turn went."""

    attempt: Attempt | None
    tally: Tally | None = None
    """None if the outcome was not the model's doing."""
    down: bool = False
    """Whether the model is to be passed over from now on."""


async def take_turn(
    branch: Branch, model: str | None, work: Callable[[], Awaitable[Attempt]], has_stand_in: bool
) -> Turn:
    journal, entry_id = branch.run.journal, f"{branch.id}.{ids.PASSED_OVER}"
    earlier = journal.find(entry_id)
    # If the run got no further, the model is asked again: it may be what the user has fixed.
    if earlier and earlier.response and _answered_since(journal, earlier):
        return Turn(None, down=True)
    requests, began = RequestLog(), journal.now()
    branch.config = replace(branch.config, requests=requests)
    name, attempt = model or branch.config.model, None
    try:
        attempt = await work()
        fault = _endpoint_fault(requests.entries)
    except (FatalModelError, GaveUp) as error:
        if not has_stand_in or requests.last_model != name:  # It may be the judge that is down.
            raise
        fault = str(error)
    passed = attempt is not None and (attempt.passed or attempt.approved)
    down = bool(fault and has_stand_in and not passed)
    if down or earlier:
        note = f"{branch.run.model(name).name} was passed over. {fault}" if down else ""
        journal.record(entry_id, "note", note)
    if attempt is None or not (passed or (_failed(attempt) and not fault)):
        return Turn(attempt, down=down)
    return Turn(attempt, _tally(requests.entries, passed, journal.now() - began))


def _answered_since(journal: Journal, then: Entry) -> bool:
    replies = (e for e in journal.entries if e.kind == "model" and e.state == "done")
    return any(reply.started >= then.started for reply in replies)


def _endpoint_fault(requests: Sequence[Entry]) -> str | None:
    """Why the last request got no reply. An empty reply, or one cut off, is the model's doing."""
    own = [entry.response for entry in requests if entry.label not in OPINIONS]
    return own[-1]["error"] if own and "type" in own[-1] else None


def _failed(attempt: Attempt) -> bool:
    """An inconclusive check, or a critique that could not be read, shows no failure."""
    if attempt.check:
        return attempt.check.outcome == "failed"
    return attempt.error is not None or attempt.rating is not None


def _tally(requests: Sequence[Entry], passed: bool, seconds: float) -> Tally | None:
    if any(entry.response.get("fallback") for entry in requests):
        return None
    spends = [entry.spend for entry in requests if entry.spend]
    return Tally(
        attempts=1,
        passes=passed,
        calls=len(spends),
        tokens=sum(spend.input_tokens + spend.output_tokens for spend in spends),
        usd=sum(spend.usd or 0 for spend in spends),
        seconds=seconds,
        unpriced=all(spend.usd is None for spend in spends),
    )
