"""The result of a run from its stored journal alone, for when no process has it in hand."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from mullwork.core.attempt import Attempt, best_of
from mullwork.core.job import Item, Job
from mullwork.core.journal import Entry
from mullwork.core.result import Result, Status, detail_of, result_of

_WEAKEST_FIRST = ("rejected", "unchecked", "agreed", "judged", "verified")


def result_so_far(
    run_id: str, job: Job, journal: Sequence[Entry], status: Status, reason: str
) -> Result:
    result = result_of(run_id, job, journal, status, reason=reason)
    if not job.each:
        return result
    attempts: dict[str, list[Attempt]] = {item.path: [] for item in job.each}
    for entry in journal:
        if entry.kind == "attempt" and entry.label in attempts:
            attempts[entry.label].append(Attempt.model_validate(entry.response))
    rows = [_row(item, best_of(attempts[item.path])) for item in job.each]
    counts = Counter(row["verdict"] for row in rows)
    tally = ", ".join(f"{counts[v]} {v}" for v in reversed(_WEAKEST_FIRST) if counts[v])
    return result.model_copy(
        update={
            "verdict": next(verdict for verdict in _WEAKEST_FIRST if counts[verdict]),
            "checked_by": list(dict.fromkeys(n for r in rows for n in r.get("checked_by", ()))),
            "answer": "\n".join(json.dumps(row, ensure_ascii=False) for row in rows),
            "detail": "; ".join(filter(None, [reason, f"{len(rows)} files: {tally}"])),
            "data": {"counts": dict(counts), "items": rows},
        }
    )


def _row(item: Item, attempt: Attempt | None) -> dict[str, Any]:
    row: dict[str, Any] = {"file": item.path, "verdict": "unchecked", "answer": ""}
    if attempt is None or attempt.error:
        return row | {"detail": item.error or (attempt.summary if attempt else "not finished")}
    return row | {
        "verdict": attempt.verdict,
        "answer": attempt.answer,
        "detail": detail_of(attempt),
        "checked_by": list(attempt.checked_by),
    }
