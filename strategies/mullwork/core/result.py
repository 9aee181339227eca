"""What a run returns, read from its journal."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, get_args

from pydantic import Field

from mullwork.core.approval import as_shown, waiting_calls
from mullwork.core.journal import Entry, seconds_run
from mullwork.core.text import one_line
from mullwork.core.trace import only_items, outline, read_mark, steps_of
from mullwork.core.types import Record, ids
from mullwork.core.types.attempt import UNREAD, Attempt, Verdict, best_of
from mullwork.core.types.job import Item, Job
from mullwork.core.types.model import Spend

Status = Literal["running", "waiting", "completed", "stopped", "interrupted", "cancelled", "failed"]
_MAX_OUTLINED_ITEMS = 200
_OF_A_PROBLEM = ("file", "verdict", "detail")
_MAX_CALL_CHARS = 300
"""Of a waiting call in `detail`. A longer one is only named, since a cut one could mislead."""


class ModelUsage(Record):
    """One model's share of what a run has spent."""

    calls: int
    input_tokens: int
    output_tokens: int
    usd: float | None


class Usage(Record):
    """What a run has spent."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float | None = None
    """None if a model's price is not known."""
    seconds: float = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    estimated: bool = False
    """Some of it is our estimate: the endpoint gave no count, or a request was cut short."""
    by_model: dict[str, ModelUsage] = Field({}, exclude_if=lambda shares: not shares)
    """Only if several models were used."""


class Result(Record):
    """The answer, the verdict on it, the cost, and an outline of the trace."""

    run_id: str
    status: Status
    verdict: Verdict = "unchecked"
    checked_by: list[str] = []
    answer: str = ""
    truncated: bool = False
    detail: str = ""
    workspace: str = Field("", exclude_if=lambda folder: not folder)
    usage: Usage = Usage()
    trace: list[str] = []
    trace_uri: str = ""
    notes: list[str] = []
    data: dict[str, Any] = {}


def usage_of(entries: Sequence[Entry], *, running: bool = False) -> Usage:
    """A request in flight is left out while the run goes on, and later counts as reserved."""
    paid = [e for e in entries if e.spend and not (running and e.state == "started")]
    spends = [entry.spend for entry in paid if entry.spend]
    by_model = defaultdict[str, list[Spend]](list)
    for entry in paid:
        if entry.kind == "model" and entry.spend:
            model = (entry.response or {}).get("fallback") or entry.request["model"]
            by_model[model].append(entry.spend)
    return Usage(
        calls=sum(entry.kind == "model" for entry in paid),
        input_tokens=sum(spend.input_tokens for spend in spends),
        output_tokens=sum(spend.output_tokens for spend in spends),
        usd=_usd(spends),
        seconds=round(seconds_run(entries), 2),
        cached_tokens=sum(spend.cached_tokens for spend in spends),
        cache_write_tokens=sum(spend.cache_write_tokens for spend in spends),
        estimated=any(spend.estimated for spend in spends),
        by_model={m: _share(own) for m, own in by_model.items()} if len(by_model) > 1 else {},
    )


def _share(spends: Sequence[Spend]) -> ModelUsage:
    return ModelUsage(
        calls=len(spends),
        input_tokens=sum(spend.input_tokens for spend in spends),
        output_tokens=sum(spend.output_tokens for spend in spends),
        usd=_usd(spends),
    )


def _usd(spends: Sequence[Spend]) -> float | None:
    prices = [spend.usd for spend in spends if spend.usd is not None]
    return round(sum(prices), 8) if prices and len(prices) == len(spends) else None


class Ending(NamedTuple):
    """How the work on the task, or on one file of `each`, stands."""

    attempt: Attempt | None = None
    reason: str = ""


def result_of(
    run_id: str,
    job: Job,
    entries: Sequence[Entry],
    status: Status,
    *,
    reason: str = "",
    endings: Mapping[str, Ending] = {},
) -> Result:
    """`endings` are by file, or under "" for the task. Without one, the best attempt is used."""
    attempts = defaultdict[str, list[Attempt]](list)
    for entry in entries:
        if entry.kind == "attempt":
            attempts[entry.label].append(Attempt.model_validate(entry.response))

    def ending(name: str) -> Ending:
        return endings.get(name) or Ending(best_of(attempts[name]))

    # Steps are slow to read, and an outline has room for only a few items.
    is_large = len(job.each) > _MAX_OUTLINED_ITEMS
    outlined = only_items(entries, [item.path for item in job.each[:3]]) if is_large else entries
    steps = steps_of(outlined, status)
    being_checked = {step.id: step.summary for step in steps if step.state == "started"}

    def as_it_stands(fields: dict[str, Any], attempt: Attempt | None) -> dict[str, Any]:
        if attempt and attempt.id in being_checked:
            return fields | {"detail": being_checked[attempt.id]}
        return fields

    attempt = ending("").attempt
    if job.each:
        ends = [(item, ending(item.path)) for item in job.each]
        rows = [as_it_stands(row_of(item, end), end.attempt) for item, end in ends]
        fields = _of_batch(job.each, rows)
    else:
        fields = as_it_stands(_of_answer(attempt), attempt) if attempt and not attempt.error else {}
        if attempt and "changed_files" in attempt.data and not attempt.passed:
            reasons = [one_line(each.reply, 600) for each in attempts[""] if each.gave_up]
            fields["detail"] += f"; the model gave up, and said: {reasons[-1]}" if reasons else ""
    doubts = [*_doubts(attempt, attempts[""]), *_about_the_diff(attempt)] if attempt else []
    return Result(
        run_id=run_id,
        status=status,
        workspace=job.workspace,
        usage=usage_of(entries, running=status == "running"),
        trace=[*outline(steps), *["… the other items …"] * is_large],
        trace_uri=f"mullwork://runs/{run_id}/trace",
        notes=list(dict.fromkeys([*job.notes, *_notes(entries, len(job.top_ups)), *doubts])),
        **fields | {"detail": _joined(reason, fields.get("detail", ""))},
    )


def with_merged(result: Result, merged: Mapping[str, Any], needless: Sequence[str]) -> Result:
    """A batch of edits is no better than they are together. `needless` files wanted no edit."""
    merged = merged or {"verdict": "unchecked", "detail": "not checked"}
    rows = (row for row in result.data["items"] if row["file"] not in needless)
    verdicts = [merged["verdict"], *(row["verdict"] for row in rows)]
    update = {
        "verdict": max(verdicts, key=get_args(Verdict).index),
        "detail": f"{result.detail}; together: {merged['detail']}",
        "data": result.data | {"merged": dict(merged)},
    }
    return result.model_copy(update=update)


def with_waiting(result: Result, entries: Sequence[Entry]) -> Result:
    """The result with the calls that wait for approval."""
    calls = waiting_calls(entries)
    what = f"{calls[0]['tool']} {as_shown(calls[0]['arguments'])}"
    if len(calls) > 1:
        what = f"the {len(calls)} tool calls in data.waiting"
    elif len(what) > _MAX_CALL_CHARS:
        what = f"the call to {calls[0]['tool']} in data.waiting"
    detail = _joined(f"needs approval of {what}", result.detail)
    return result.model_copy(update={"detail": detail, "data": result.data | {"waiting": calls}})


def row_of(item: Item, ending: Ending) -> dict[str, Any]:
    attempt, reason = ending
    if attempt is None or attempt.error:
        why = item.error or reason or (attempt.summary if attempt else "not finished")
        return {"file": item.path, "verdict": "unchecked", "answer": "", "detail": why}
    row: dict[str, Any] = {"file": item.path} | _of_answer(attempt)
    data = row.pop("data")
    row |= {key: data[key] for key in ("route", "citations", UNREAD) if key in data}
    return row | {"detail": _joined(reason, row["detail"])}


def _of_answer(attempt: Attempt) -> dict[str, Any]:
    return {
        "verdict": attempt.verdict,
        "answer": attempt.answer,
        "detail": "; ".join(filter(None, [_detail_of(attempt), attempt.data.get(UNREAD)])),
        "checked_by": list(attempt.checked_by),
        "data": (attempt.check.data if attempt.check else {}) | attempt.data,
    }


def _of_batch(items: Sequence[Item], rows: list[dict[str, Any]]) -> dict[str, Any]:
    """A batch has the weakest of its items' verdicts."""
    counts = Counter(row["verdict"] for row in rows)
    found = [verdict for verdict in get_args(Verdict) if counts[verdict]]
    data: dict[str, Any] = {"counts": dict(counts)}
    if is_table := items[0].row is not None:
        pairs = enumerate(zip(items, rows, strict=True))
        whole = (row | {"index": index, "row": item.row} for index, (item, row) in pairs)
        data["items"] = sorted(whole, key=_urgency)
    else:  # Programs count on the files being in order, so the bad ones are listed apart.
        if bad := sorted((row for row in rows if _urgency(row) < 2), key=_urgency):
            data["problems"] = [{key: row[key] for key in _OF_A_PROBLEM} for row in bad]
        data["items"] = rows
    counted = ", ".join(f"{counts[each]} {each}" for each in found)
    if partly := sum(UNREAD in row for row in rows):
        counted += f"; {partly} only partly read"
    return {
        "verdict": found[-1],
        "answer": as_json_lines(rows),
        "detail": f"{len(rows)} {'rows' if is_table else 'files'}: {counted}",
        "checked_by": list(dict.fromkeys(n for row in rows for n in row.get("checked_by", ()))),
        "data": data,
    }


def _urgency(row: Mapping[str, Any]) -> int:
    """0 if rejected, 1 if unanswered, inconclusive or only partly read, and otherwise 2."""
    is_open = row["verdict"] == "unchecked" and (row.get("checked_by") or not row["answer"])
    return 0 if row["verdict"] == "rejected" else 1 if is_open or UNREAD in row else 2


def as_json_lines(rows: Iterable[Mapping[str, Any]]) -> str:
    """A batch's `answer`."""
    return "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)


def _joined(reason: str, detail: str) -> str:
    return f"{reason.rstrip('.')}; {detail}" if reason and detail else reason or detail


def _detail_of(attempt: Attempt) -> str:
    detail = attempt.summary
    if attempt.check and attempt.label:
        detail += f" on {attempt.label}"
    if attempt.holdout:
        holdout = f"holdout: {attempt.holdout.summary or attempt.holdout.outcome}"
        return f"{detail}; {holdout}" if attempt.check_due else holdout
    if attempt.holdout_due and attempt.verdict != "rejected":
        return f"{detail}; the holdout has not run"
    return detail


def _notes(entries: Iterable[Entry], top_ups: int) -> Iterable[str]:
    left_behind = {ids.WRAP_UP.format(top_ups=earlier) for earlier in range(top_ups)}
    for entry in entries:
        if entry.kind == "note":
            if entry.response != "" and left_behind.isdisjoint(entry.id.split(".")):
                yield str(entry.response)
        elif entry.kind == "mark" and (wrong := read_mark(entry)[1]):
            yield (
                f"The strategy gave an unknown or invalid mark, which was ignored: {wrong[0]}. "
                "A model or options for an inner strategy go in a Setup."
            )
        elif entry.kind in ("model", "tool") and entry.response:
            yield from entry.response.get("notes", ())


def _about_the_diff(chosen: Attempt) -> Iterable[str]:
    notes = {
        "new_files": "The diff adds files, which may be the model's scratch work",
        "left_out": "The model's changes to these files are not in the diff",
    }
    for key in (key for key in notes if key in chosen.data and "based_on" in chosen.data):
        yield f"{notes[key]}: {one_line(', '.join(chosen.data[key]), 300)}"


def _doubts(chosen: Attempt, attempts: Sequence[Attempt]) -> list[str]:
    """Reasons to distrust the check itself."""
    if not chosen.passed:
        return _disputed_asserts(attempts)
    twins = (each.check for each in attempts if each.answer == chosen.answer and each.check)
    if any(c.outcome == "failed" and c.error_type in chosen.checked_by for c in twins):
        return ["This same answer also failed the check once, so the check may be unreliable."]
    return []


def _disputed_asserts(attempts: Sequence[Attempt]) -> list[str]:
    """Asserts that different candidates failed with the same value."""
    by_answer = {each.answer: each.check for each in attempts if each.check}
    counts = Counter(pair for check in by_answer.values() for pair in check.disputes.items())
    several = max(2, min(3, len(by_answer)))
    return [
        f"This assert may be wrong: `{source}`. {count} different candidates failed it alike: "
        f"{values}"
        for (source, values), count in counts.most_common(2)
        if count >= several
    ]
