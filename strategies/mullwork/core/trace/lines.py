"""A trace as lines of text: a result's outline, and progress."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from mullwork.core.journal import Entry
from mullwork.core.text import one_line
from mullwork.core.trace.step import Step
from mullwork.core.types.attempt import Attempt

_MAX_LINES = 24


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
    rows = list(depth_first(steps, ("branch", "planned", "approval", "tool", "message")))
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
    error = f": {one_line(step.error, 100)}" if step.error else ""
    return one_line(words, 130) + error + (f" ({remarks})" if remarks else "")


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
