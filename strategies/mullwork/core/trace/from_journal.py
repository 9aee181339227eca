"""Reading the steps from a journal."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from mullwork.core.journal import BUDGET_LEFT, Entry
from mullwork.core.text import one_line
from mullwork.core.trace.error_line import error_line
from mullwork.core.trace.plans import with_plans
from mullwork.core.trace.step import Step, read_mark
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.ids import position

BEING_CHECKED = "the check is running"


def steps_of(entries: Sequence[Entry], status: str = "completed") -> list[Step]:
    """The steps in program order, so that a parent comes before its children.

    The run's `status` says whether what is unfinished is still to come.
    """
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
    if status == "waiting":
        _show_waiting(facts)
    begun = (step["id"] for step in facts.values() if step["state"] in ("started", "pending"))
    going_on = {None, *begun} if status in ("running", "waiting") else set()
    _show_fatal_errors(entries, facts)
    _show_command_errors(facts)
    if status == "running":
        _show_running_checks(attempts, facts, going_on)
    return [Step(**fields) for fields in with_plans(_without_idle(list(facts.values())), going_on)]


def only_items(entries: Sequence[Entry], names: Iterable[str]) -> list[Entry]:
    """Of a batch's entries, those of these items, of any under way, and of the batch itself."""
    wanted = set(names)
    tops = (e for e in entries if e.kind == "branch" and e.id.count(".") == 2)
    kept = {e.id.split(".")[1] for e in tops if e.label in wanted or e.state == "started"}
    return [e for e in entries if (place := e.id.split(".")[1]) in kept or not place.isdigit()]


def _only_rates(step: dict[str, Any], parent: dict[str, Any]) -> bool:
    """A branch that did nothing but give its parent's score, and so needs no line of its own."""
    scored = step.get("score") is not None and step["score"] == parent.get("score")
    return step["kind"] == "branch" and scored and not {"answer", "outcome"} & step.keys()


def _show_fatal_errors(entries: Sequence[Entry], facts: dict[str, dict[str, Any]]) -> None:
    """Every branch that a request's error ended has failed, and says why."""
    requests = sorted((e for e in entries if e.kind == "model"), key=lambda entry: entry.repeat)
    answered: dict[str, float] = {}
    for request in (each for each in requests if each.finished):
        for branch in _ancestors(request.id):
            answered[branch] = max(answered.get(branch, 0), request.started)
    for request in {each.id: each for each in requests}.values():
        if request.state != "dropped" or not (error := (request.response or {}).get("error")):
            continue
        for step in (facts[branch] for branch in _ancestors(request.id) if branch in facts):
            if step["state"] != "dropped" or answered.get(step["id"], 0) > (request.ended or 0):
                break  # It got over the error, such as by asking another model.
            if not step.get("summary"):
                summary = f"no answer: {one_line(error)}"
                step |= {"state": "failed", "outcome": "failed", "summary": summary}


def _show_waiting(facts: dict[str, dict[str, Any]]) -> None:
    """To wait for a person, a run closes its open branches. They go on when it is resumed."""
    for call in [step for step in facts.values() if step["kind"] == "approval"]:
        call |= {"state": "pending", "summary": "waiting for approval"}
        for step in (facts[branch] for branch in _ancestors(call["id"]) if branch in facts):
            if step["state"] == "dropped":
                step |= {"state": "pending", "summary": step.get("summary") or "waiting"}


def _show_command_errors(facts: dict[str, dict[str, Any]]) -> None:
    """For a branch that only ran a check, such as the holdout."""
    for check in (step for step in facts.values() if step["kind"] == "check" and step["error"]):
        branch = facts.get(check["parent"], {})
        if branch.get("outcome") == check["outcome"]:
            branch.setdefault("error", check["error"])


def _show_running_checks(
    attempts: dict[str, Entry], facts: dict[str, dict[str, Any]], going_on: set[str | None]
) -> None:
    for entry in attempts.values():
        step, attempt = facts[entry.id], entry.response
        is_due = attempt["check_due"] and not (attempt["check"] or attempt["error"])
        if is_due and step["parent"] in going_on:
            step |= {"state": "started", "ended": None, "summary": BEING_CHECKED}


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
            # The journal calls a refused request dropped, so that a resume sends it again.
            is_fatal = entry.state == "dropped" and response.get("error") and entry.spend is None
            failed = {"state": "failed", "fatal": True} if is_fatal else {}
            return failed | {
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
        case "approval" if entry.state == "started":
            unanswered = {"state": "dropped", "summary": "not approved, and not made"}
            return unanswered | {"arguments": entry.request["arguments"]}
        case "check":
            wanted = ("outcome", "score", "summary", "feedback")
            said = {key: response[key] for key in wanted if key in response}
            return said | {"error": _error_in(response)}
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
        "error": _error_in(entry.response["check"] or {}),
    }


def _error_in(check: dict[str, Any]) -> str | None:
    """Other checks' summaries say what went wrong. A command's only counts the tests."""
    line = error_line(check["feedback"]) if check.get("error_type") == "command" else None
    return line if line and line[:100] not in check["summary"] else None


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
    return next((each for each in _ancestors(step_id) if each in facts), None)


def _ancestors(entry_id: str) -> Iterator[str]:
    while entry_id := entry_id.rpartition(".")[0]:
        yield entry_id


def _mark_path(target: str, facts: dict[str, dict[str, Any]]) -> None:
    current: str | None = target if target in facts else None
    while current:
        facts[current]["won"] = True
        current = facts[current]["parent"]
