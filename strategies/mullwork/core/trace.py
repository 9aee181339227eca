"""The journal as a tree of steps, for people and for the viewer."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from pydantic import Field, ValidationError

from mullwork.core.journal import BUDGET_LEFT, Entry, State
from mullwork.core.text import one_line
from mullwork.core.types import Record
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.ids import position
from mullwork.core.types.model import Spend

TRACE_FORMAT = 1
_MAX_LINES = 24


class Mark(Record):
    """What `ctx.mark` may say of the branch `target`."""

    target: str
    summary: str = ""
    score: float | None = None
    why: str | None = None
    fate: str | None = None
    revises: str | None = None
    after: list[str] = []
    outcome: str | None = None
    feedback: str = ""
    under: str | None = None
    attempt: str | None = None
    won: bool = False


def read_mark(entry: Entry) -> tuple[dict[str, Any], list[str]]:
    """A mark's valid facts, and the names of the rest. A plug-in's slip must not spoil a run."""
    try:
        Mark.model_validate(entry.response)
    except ValidationError as error:
        wrong = [str(problem["loc"][0]) for problem in error.errors()]
        return {key: fact for key, fact in entry.response.items() if key not in wrong}, wrong
    return entry.response, []


class Step(Record):
    """One node of the trace."""

    id: str
    parent: str | None = None
    kind: str
    """branch, rating, model, tool, check, effect, attempt or message."""
    label: str = ""
    state: State = "done"
    started: float = 0
    ended: float | None = None
    summary: str = ""
    outcome: str | None = None
    """passed, failed or inconclusive."""
    score: float | None = None
    why: str | None = Field(None, exclude_if=lambda why: why is None)
    """Why a search chose this model and this move."""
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
    in_order = sorted((e for e in entries if e.kind == "mark"), key=lambda e: position(e.id))
    marks = [mark for mark, _ in map(read_mark, in_order) if "target" in mark]
    for mark in marks:
        _apply(mark, facts, attempts)
    for mark in marks:
        if mark.get("won"):
            _mark_path(mark["target"], facts)
    for fields in facts.values():
        if _only_rates(fields, facts.get(fields["parent"], {})):
            fields["kind"] = "rating"
    _show_fatal_errors(facts)
    return [Step(**fields) for fields in _without_idle(list(facts.values()))]


def depth_first(steps: Sequence[Step], kinds: Sequence[str] = ()) -> Iterator[tuple[Step, int]]:
    """Each step and its depth, in the order of the tree. With `kinds`, only those steps count."""
    children: dict[str | None, list[Step]] = {}
    for step in reversed(steps):
        children.setdefault(step.parent, []).append(step)
    waiting = [(step, 0) for step in children.get(None, ())]
    while waiting:
        step, depth = waiting.pop()
        if counts := not kinds or step.kind in kinds:
            yield step, depth
        waiting += [(child, depth + counts) for child in children.get(step.id, ())]


def outline(steps: Sequence[Step]) -> list[str]:
    """A line for each branch and tool call. Of many, the ends and the winning path are kept."""
    rows = list(depth_first(steps, ("branch", "tool", "message")))
    kept = _worth_a_line([step for step, _ in rows])
    lines: list[str] = []
    for shown, group in groupby(range(len(rows)), key=kept.__contains__):
        part = [rows[at] for at in group]
        if shown or len(part) == 1:
            lines += ["  " * min(depth, 6) + describe(step) for step, depth in part]
        else:
            lines.append(f"… {len(part)} more steps …")
    return lines


def describe(step: Step) -> str:
    unfinished = {"started": "under way", "dropped": "cut short"}.get(step.state, "")
    command = (step.arguments or {}).get("command") if step.label == "shell" else None
    label = f"$ {one_line(str(command), 70)}" if command else step.label
    words = ": ".join(filter(None, [label, one_line(step.summary) or unfinished]))
    # A check's or a critique's summary already says how it went; a thought's does not.
    rated = step.score is not None and step.summary == one_line(step.answer or "")
    remarks = ", ".join(filter(None, [f"score {step.score:.2g}" if rated else "", step.fate]))
    remarks = "; ".join(filter(None, [one_line(remarks, 50), one_line(step.why or "", 80)]))
    return one_line(words, 130) + (f" ({remarks})" if remarks else "")


def progress_of(entry: Entry) -> str | None:
    """A line for a caller who is watching, if this entry is worth one."""
    if entry.kind == "message":
        return str(entry.response)
    if entry.kind in ("branch", "tool") and entry.state == "started":
        return one_line(entry.label)
    if entry.kind != "attempt" or not any(entry.response[k] for k in ("check", "holdout", "error")):
        return None
    attempt = Attempt.model_validate(entry.response)
    # The entry's label is a file of `each`, or else the path of a subtask, which has no check.
    file = f"{entry.label}, " if entry.label and (attempt.check or attempt.holdout) else ""
    if attempt.holdout:
        return one_line(f"{file}holdout: {attempt.holdout.summary or attempt.holdout.outcome}", 160)
    return one_line(f"{file}{attempt.label or 'answer'}: {attempt.summary}", 160)


def _worth_a_line(steps: Sequence[Step]) -> set[int]:
    if len(steps) <= _MAX_LINES:
        return set(range(len(steps)))
    won = [at for at, step in enumerate(steps) if step.won]
    # Under `each` every file has a winner, and there is no one path to keep.
    path = won if len(won) <= _MAX_LINES // 4 else []
    ends = _MAX_LINES // 2 - len(path)
    return {*range(ends), *path, *range(len(steps) - ends, len(steps))}


def _only_rates(step: dict[str, Any], parent: dict[str, Any]) -> bool:
    """A branch that did nothing but give its parent's score, and so needs no line of its own."""
    scored = step.get("score") is not None and step["score"] == parent.get("score")
    return step["kind"] == "branch" and scored and not {"answer", "outcome"} & step.keys()


def _show_fatal_errors(facts: dict[str, dict[str, Any]]) -> None:
    """A branch that ended with its request's error says so."""
    last_children = {step["parent"]: step for step in facts.values() if step["parent"]}
    for parent, last in last_children.items():
        refused = last["kind"] == "model" and last["feedback"] and not last["spend"]
        if refused and facts[parent]["state"] == "dropped" and not facts[parent].get("summary"):
            facts[parent] |= {"summary": f"no answer: {last['summary']}", "outcome": "failed"}


def _without_idle(steps: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Leave out the branches that ended with nothing done, such as one that the budget refused."""
    kept, parents = [], set()
    for step in reversed(steps):
        ended = step["kind"] == "branch" and step["state"] != "started"
        if not ended or step["id"] in parents or step.get("summary"):
            kept.append(step)
            parents.add(step["parent"])
    return kept[::-1]


def _fields(entry: Entry) -> dict[str, Any] | None:
    response = entry.response if isinstance(entry.response, dict) else {}
    match entry.kind:
        case "model":
            calls = (
                f"{c['name']}({_text(c['arguments'])})" for c in response.get("tool_calls", ())
            )
            reply = "\n".join(filter(None, [response.get("text"), *calls]))
            return {
                "model": response.get("model") or entry.request["model"],
                "prompt": entry.request["messages"],
                "reply": reply,
                "reasoning": response.get("reasoning", ""),
                "summary": one_line(response.get("error") or reply),
                "feedback": response.get("error", ""),
            }
        case "tool":
            text = response.get("text", "")
            outcome = "failed" if response.get("failed") else None
            said = {"reply": text, "summary": one_line(text)}
            if changed := response.get("changed", {}).get("files"):
                said["fate"] = f"changed {one_line(', '.join(changed), 200)}"
            return said | {"arguments": entry.request["arguments"], "outcome": outcome}
        case "check":
            wanted = ("outcome", "score", "summary", "feedback")
            return {"kind": "check"} | {key: response[key] for key in wanted if key in response}
        case "attempt":
            return {"label": "answer"} | _evidence(entry)
        case "message":
            return {"summary": str(entry.response)}
        case "effect" if entry.label != BUDGET_LEFT:
            lines = (f"{name}: {_text(value)}" for name, value in response.items())
            reply = "\n".join(lines) or ("" if entry.response is None else _text(entry.response))
            return {"reply": reply, "summary": one_line(reply)}
        case "branch":
            return {"kind": "branch"}
    return None


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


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
    step.update({key: mark[key] for key in mark.keys() - {"target", "under", "attempt", "won"}})
    under = mark.get("under")
    if under in facts and position(under) < position(step["id"]):
        step["parent"] = under


def _nearest(step_id: str, facts: dict[str, dict[str, Any]]) -> str | None:
    """The closest ancestor that is a step."""
    while step_id := step_id.rpartition(".")[0]:
        if step_id in facts:
            return step_id
    return None


def _mark_path(target: str, facts: dict[str, dict[str, Any]]) -> None:
    current: str | None = target if target in facts else None
    while current:
        facts[current]["won"] = True
        current = facts[current]["parent"]
