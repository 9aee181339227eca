"""The journal as a tree of steps, for people and for the viewer."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from mullwork.core.attempt import Attempt
from mullwork.core.clipping import one_line
from mullwork.core.journal import Entry, State, position
from mullwork.core.model import Spend
from mullwork.core.record import Record

TRACE_FORMAT = 1
_MOST_LINES = 24
_MARKS = ("summary", "score", "fate", "revises", "after")


class Step(Record):
    id: str
    parent: str | None = None
    kind: str
    """branch, model, tool, check, effect, attempt or message."""
    label: str = ""
    state: State = "done"
    started: float = 0
    ended: float | None = None
    summary: str = ""
    outcome: str | None = None
    """passed, failed or inconclusive."""
    score: float | None = None
    fate: str | None = None
    """Why a search kept or left this branch."""
    revises: str | None = None
    after: list[str] = []
    model: str | None = None
    prompt: list[dict[str, Any]] = []
    arguments: dict[str, Any] | None = None
    reply: str = ""
    reasoning: str = ""
    answer: str | None = None
    feedback: str = ""
    spend: Spend | None = None
    won: bool = False
    """It is on the path to the answer that was returned."""


def steps_of(entries: Sequence[Entry]) -> list[Step]:
    """The steps in program order, so that a parent comes before its children."""
    facts: dict[str, dict[str, Any]] = {}
    attempts = {entry.id: entry for entry in entries if entry.kind == "attempt"}
    for entry in sorted(entries, key=lambda entry: (position(entry.id), entry.repeat)):
        if fields := _fields(entry):
            step_id = f"{entry.id}~{entry.repeat}" if entry.id in facts else entry.id
            common = entry.model_dump(include={"kind", "label", "state", "started", "ended"})
            place = {"id": step_id, "parent": _nearest(entry.id, facts), "spend": entry.spend}
            facts[step_id] = common | place | fields
    marks = sorted((e for e in entries if e.kind == "mark"), key=lambda e: position(e.id))
    for mark in marks:
        _apply(mark.response, facts, attempts)
    for mark in marks:
        if mark.response.get("won"):
            _mark_path(mark.response["target"], facts)
    parents = {fields["parent"] for fields in facts.values()}
    return [Step(**fields) for fields in facts.values() if not _is_idle(fields, parents)]


def outline(steps: Sequence[Step]) -> list[str]:
    """A line for each branch and tool call, with the middle left out if there are many."""
    children: dict[str | None, list[Step]] = {}
    for step in steps:
        children.setdefault(step.parent, []).append(step)

    def under(parent: str | None, depth: int) -> Iterator[str]:
        for step in children.get(parent, ()):
            shown = step.kind in ("branch", "tool", "message")
            if shown:
                yield "  " * min(depth, 6) + describe(step)
            yield from under(step.id, depth + shown)

    lines = list(under(None, 0))
    if len(lines) <= _MOST_LINES:
        return lines
    half = _MOST_LINES // 2
    return [*lines[:half], f"… {len(lines) - 2 * half} more steps …", *lines[-half:]]


def describe(step: Step) -> str:
    unfinished = {"started": "under way", "dropped": "cut short"}.get(step.state, "")
    words = ": ".join(filter(None, [step.label, one_line(step.summary) or unfinished]))
    return one_line(words + (f" ({step.fate})" if step.fate else ""), 160)


def progress_of(entry: Entry) -> str | None:
    """A line for a caller who is watching, if this entry is worth one."""
    if entry.kind == "message":
        return str(entry.response)
    if entry.kind in ("branch", "tool") and entry.state == "started":
        return one_line(entry.label)
    if entry.kind == "attempt" and entry.response["check"]:
        attempt = Attempt.model_validate(entry.response)
        return one_line(f"{attempt.label or 'answer'}: {attempt.summary}")
    return None


def _is_idle(step: dict[str, Any], parents: set[str]) -> bool:
    """A branch that ended with nothing done, such as one that the budget refused."""
    empty = step["id"] not in parents and not step.get("summary")
    return step["kind"] == "branch" and step["state"] != "started" and empty


def _fields(entry: Entry) -> dict[str, Any] | None:
    response = entry.response if isinstance(entry.response, dict) else {}
    match entry.kind:
        case "model":
            calls = (f"{c['name']}({c['arguments']})" for c in response.get("tool_calls", ()))
            reply = "\n".join(filter(None, [response.get("text"), *calls]))
            return {
                "model": response.get("model") or entry.request["model"],
                "prompt": entry.request["messages"],
                "reply": reply,
                "reasoning": response.get("reasoning", ""),
                "summary": one_line(response.get("error") or reply),
            }
        case "tool":
            text = response.get("text", "")
            outcome = "failed" if response.get("failed") else None
            arguments = entry.request["arguments"]
            return {"arguments": arguments, "reply": text, "summary": one_line(text)} | {
                "outcome": outcome
            }
        case "check":
            wanted = ("outcome", "score", "summary", "feedback")
            return {"kind": "check"} | {key: response[key] for key in wanted if key in response}
        case "attempt":
            return {"label": "answer"} | _evidence(entry)
        case "message":
            return {"summary": str(entry.response)}
        case "effect":
            return {"reply": "" if entry.response is None else str(entry.response)}
        case "branch":
            return {"kind": "branch"}
    return None


def _evidence(entry: Entry) -> dict[str, Any]:
    attempt = Attempt.model_validate(entry.response)
    return {
        "answer": attempt.answer,
        "summary": attempt.summary,
        "score": attempt.score,
        "feedback": attempt.feedback,
        "outcome": "failed" if attempt.error else attempt.check and attempt.check.outcome,
    }


def _apply(
    mark: dict[str, Any], facts: dict[str, dict[str, Any]], attempts: dict[str, Entry]
) -> None:
    step = facts.get(mark["target"])
    if step is None:
        return
    if mark.get("attempt") in attempts:
        step.update(_evidence(attempts[mark["attempt"]]))
    step.update({key: mark[key] for key in _MARKS if key in mark})
    under = mark.get("under")
    if under in facts and position(under) < position(step["id"]):
        step["parent"] = under


def _ancestors(step_id: str) -> Iterable[str]:
    while "." in step_id:
        step_id = step_id.rpartition(".")[0]
        yield step_id


def _nearest(step_id: str, facts: dict[str, dict[str, Any]]) -> str | None:
    return next((each for each in _ancestors(step_id) if each in facts), None)


def _mark_path(target: str, facts: dict[str, dict[str, Any]]) -> None:
    current: str | None = target if target in facts else None
    while current:
        facts[current]["won"] = True
        current = facts[current]["parent"]
