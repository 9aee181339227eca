"""`ctx.state`: what each strategy keeps from one turn of a conversation to the next."""

import json
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from mullwork.core.effects.branch import Branch, StrategyState
from mullwork.core.journal import Entry
from mullwork.core.types import ids
from mullwork.core.types.job import Job, States

_NOT_JSON = (
    "The ctx.state of {name} was not kept for a follow-up. It must be a dict of JSON values: text, "
    "numbers, booleans, None, lists, and dicts with text keys."
)


def opening_state(parent: Branch, name: str, kept: States) -> StrategyState:
    """Each use of a strategy gets its own copy, so that parallel branches share nothing."""
    outer = parent.config.strategy.place or f"{parent.config.log.name}:"
    place = f"{outer}/{name}"
    return StrategyState(parent.next_id(), place=place, state=deepcopy(kept.get(place, {})))


def keep_state(branch: Branch, kept: States) -> None:
    """Journal the state that the branch's strategy ends with, unless it has none and had none."""
    own = branch.config.strategy
    if not (own.state or kept.get(own.place)):
        return
    journal, entry_id = branch.run.journal, f"{own.id}.{ids.STATE}"
    if isinstance(own.state, dict) and _is_json(own.state):
        journal.record(entry_id, "record", deepcopy(own.state), own.place)
    else:
        journal.record(entry_id, "note", _NOT_JSON.format(name=own.place.rpartition("/")[2]))


def state_after(job: Job, entries: Sequence[Entry]) -> States:
    """Of a strategy that ran several times, the use that gave the answer counts, else the last."""
    marks = (entry.response for entry in entries if entry.kind == "mark")
    winners = [f"{mark['target']}." for mark in marks if mark.get("won")]

    def rank(entry: Entry) -> tuple[bool, tuple[tuple[int, str], ...]]:
        inside = entry.id.removesuffix(ids.STATE)
        return any(winner.startswith(inside) for winner in winners), ids.position(entry.id)

    states = (e for e in entries if e.kind == "record" and e.id.endswith(f".{ids.STATE}"))
    return job.state | {entry.label: entry.response for entry in sorted(states, key=rank)}


def _is_json(value: Any) -> bool:
    """Whether it would come back from the store as it is, which a tuple or a number key won't."""
    try:
        return bool(json.loads(json.dumps(value, allow_nan=False)) == value)
    except (TypeError, ValueError):
        return False
