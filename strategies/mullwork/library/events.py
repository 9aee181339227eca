"""What a run's stream gives, read from its journal's entries as they are added."""

from copy import deepcopy
from typing import Any, Literal

from mullwork.core.journal import Entry
from mullwork.core.result import Result
from mullwork.core.trace import read_mark
from mullwork.core.types import Record
from mullwork.core.types.attempt import Attempt, Verdict
from mullwork.core.types.job import Job


class BranchEvent(Record):
    """A line of the trace has begun, such as an attempt or a plan's step.

    An event's `id` is its path, such as "0.2.1", and so begins with the id of its branch.
    """

    kind: Literal["branch"] = "branch"
    id: str
    label: str


class MarkEvent(Record):
    """The strategy has said more of the branch `id`, such as which route it chose, and why."""

    kind: Literal["mark"] = "mark"
    id: str
    summary: str = ""
    why: str | None = None
    score: float | None = None
    fate: str | None = None


class ReplyEvent(Record):
    """A model has replied, or has failed to, with an `error`."""

    kind: Literal["reply"] = "reply"
    id: str
    model: str
    text: str
    error: str | None = None


class ToolCallEvent(Record):
    """A tool has been called."""

    kind: Literal["tool_call"] = "tool_call"
    id: str
    name: str
    arguments: dict[str, Any]


class ToolResultEvent(Record):
    """The call with this `id` has returned."""

    kind: Literal["tool_result"] = "tool_result"
    id: str
    name: str
    text: str
    failed: bool


class AttemptEvent(Record):
    """A candidate answer and its evidence so far. It comes again if that changes."""

    kind: Literal["attempt"] = "attempt"
    id: str
    answer: str
    verdict: Verdict
    summary: str
    file: str | None = None
    """Under `each`."""


class MessageEvent(Record):
    """What the strategy gave to `ctx.say`."""

    kind: Literal["message"] = "message"
    id: str
    text: str


class ResultEvent(Record):
    """The last event."""

    kind: Literal["result"] = "result"
    result: Result


Event = (
    BranchEvent
    | MarkEvent
    | ReplyEvent
    | ToolCallEvent
    | ToolResultEvent
    | AttemptEvent
    | MessageEvent
    | ResultEvent
)


def event_of(entry: Entry, job: Job) -> Event | None:
    response = entry.response
    match entry.kind, entry.state:
        case "branch", "started":
            return BranchEvent(id=entry.id, label=entry.label)
        case "mark", _:
            return _mark(entry)
        case "model", state if state == "done" or "error" in (response or ()):
            model = response.get("fallback") or entry.request["model"]
            text, error = response.get("text", ""), response.get("error")
            return ReplyEvent(id=entry.id, model=model, text=text, error=error)
        case "tool", "started":
            arguments = deepcopy(entry.request["arguments"])  # The tool is yet to read its own.
            return ToolCallEvent(id=entry.id, name=entry.label, arguments=arguments)
        case "tool", "done" | "failed":
            text, failed = response["text"], response["failed"]
            return ToolResultEvent(id=entry.id, name=entry.label, text=text, failed=failed)
        case "attempt", _:
            return _attempt(entry, job)
        case "message", _:
            return MessageEvent(id=entry.id, text=str(response))
    return None


def _mark(entry: Entry) -> MarkEvent | None:
    facts, _ = read_mark(entry)
    shown = {name: facts[name] for name in ("summary", "why", "score", "fate") if name in facts}
    if not shown or "target" not in facts or "attempt" in facts:  # An attempt has its own event.
        return None
    return MarkEvent(id=facts["target"], **shown)


def _attempt(entry: Entry, job: Job) -> AttemptEvent | None:
    if entry.label and (not job.each or entry.id.startswith(f"{entry.label}.")):
        return None  # A subtask's answer, whose label is its branch, is no candidate.
    attempt = Attempt.model_validate(entry.response)
    is_checking = attempt.check_due and not (attempt.check or attempt.error)
    holdout = attempt.holdout and f"; holdout: {attempt.holdout.summary or attempt.holdout.outcome}"
    return AttemptEvent(
        id=entry.id,
        answer=attempt.answer,
        verdict=attempt.verdict,
        summary="the check is running" if is_checking else attempt.summary + (holdout or ""),
        file=entry.label or None,
    )
