"""Tool calls that wait for a person, and the answers to them, as entries of the journal.

An entry is `started` while its call waits, `done` once it is answered, and `dropped` if the run no
longer needs the call. Its key covers the call's place, tool and arguments, so an answer holds for
that one call.
"""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from mullwork.core.journal import Entry, Journal, digest
from mullwork.core.types import ids
from mullwork.core.types.errors import AwaitingApproval, Refused

Approve = bool | Mapping[str, bool]
"""One answer for all the waiting calls, or answers for some of them by id."""
WaitingCall = dict[str, Any]
"""An item of `data.waiting`: `id`, `tool`, `arguments`, and under `each` its `file`."""


def answer_to(journal: Journal, call: Entry) -> bool | None:
    """Whether a person has approved or refused this tool call, if they have done either."""
    asked = journal.find(call.id, _digest_for(call))
    return bool(asked.response) if asked and asked.finished else None


def wait_for_answer(journal: Journal, call: Entry, file: str | None) -> AwaitingApproval:
    """Record that this tool call waits. The caller raises what is returned."""
    request = call.request | ({"file": file} if file else {})
    changes = {"kind": "approval", "digest": _digest_for(call), "repeat": 0, "request": request}
    journal.add(call.model_copy(update=changes))
    return AwaitingApproval()


def withdraw(journal: Journal, branches: Iterable[str] = (ids.ROOT,)) -> None:
    """The calls that wait in these branches are no longer to be asked about."""
    prefixes = tuple(f"{branch}." for branch in branches)
    for entry in _unanswered(journal.entries) if prefixes else ():
        if entry.id.startswith(prefixes):
            journal.end(entry, "dropped")


def waiting_calls(entries: Iterable[Entry]) -> list[WaitingCall]:
    return [{"id": _id_of(e), "tool": e.label, **e.request} for e in _unanswered(entries)]


def answered(entries: Iterable[Entry], approve: Approve) -> list[Entry]:
    """The entries that record these answers. Raises Refused for a call that is not waiting."""
    waiting = {_id_of(entry): entry for entry in _unanswered(entries)}
    answers = approve if isinstance(approve, Mapping) else dict.fromkeys(waiting, approve)
    for call_id, answer in answers.items():
        if call_id not in waiting:
            raise Refused(
                f"The call {call_id[:100]!r} is not waiting: it may have been answered already. "
                "Read the run again for the calls that are."
            )
        if not isinstance(answer, bool):  # Such as the text "no", which is true.
            raise Refused(f"`approve` must be true or false, not {answer!r:.100}.")
    return [
        waiting[call_id].model_copy(update={"state": "done", "response": answer})
        for call_id, answer in answers.items()
    ]


def as_shown(value: object, indent: int | None = None) -> str:
    """JSON for a person to approve, with characters that are invisible or reorder text escaped."""
    text = json.dumps(value, ensure_ascii=False, indent=indent, default=str)
    return "".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in text)


def _unanswered(entries: Iterable[Entry]) -> list[Entry]:
    waiting = (e for e in entries if e.kind == "approval" and e.state == "started")
    return sorted(waiting, key=lambda entry: ids.position(entry.id))


def _digest_for(call: Entry) -> str:
    return digest(["approval", call.digest])


def _id_of(asked: Entry) -> str:
    return f"call_{digest(asked.key)[:12]}"
