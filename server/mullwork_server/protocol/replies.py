"""A tool's replies, and paging a result, answer or trace that is too long for one.

Each reply is both text and structured content, since hosts differ in which the model sees.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

from mcp.types import CallToolResult, TextContent

from mullwork.core.journal import digest
from mullwork.core.text import one_line
from mullwork.core.trace import Step, depth_first, describe
from mullwork.core.types.errors import Refused
from mullwork.follow_up import rows_of

Payload = dict[str, Any]

MAX_REPLY_CHARS = 8_000
_ENVELOPE_CHARS = 100
"""For the JSON around the text."""
_LISTS = ("trace", "notes", "runs")
_CURSOR_FORMAT = re.compile(r"(result|answer|trace)-([0-9]{1,12})-([0-9a-f]{8})")
_NEXT = {
    "running": "Call get_run with this run_id to wait for the result, or cancel_run to stop it.",
    "waiting": (
        "Show the user each call in data.waiting, which has not been made. Then call resume_run "
        "with this run_id, the call's id as `call`, and their answer as `approve`."
    ),
    "interrupted": "Call resume_run with this run_id to finish it.",
    "stopped": "To go on, call resume_run with this run_id and more `budget`.",
}
_APPLY = (
    "Nothing is applied yet. Run `git apply` on data.patch_path in the workspace, or have the user "
    "run `mullwork apply {run_id}`."
)
_MORE = "For the rest, call get_run with this run_id and next_cursor as `cursor`."
_IN_THE_TABLE = (
    "Rejected and unfinished items come first. All are in the CSV file at data.table_path, so "
    "page on only if you must: call get_run with this run_id and next_cursor as `cursor`."
)
_ELSEWHERE = "Only what is beside the answer was cut. All of it is at mullwork://runs/{run_id}."
_ONLY_CALLS = "The calls are whole. The rest of the result is at mullwork://runs/{run_id}."
_CALLS_IN_PARTS = "data.waiting is too long for one reply: its JSON is in `waiting`, in parts."
_BESIDE_ANSWER = {"data": 4, "notes": 2, "detail": 2, "trace": 1, "checked_by": 1}
"""Each field's share of the room, when not everything fits."""
_CHARS_PER_SHARE = (3_000, 1_200, 600, 250)
_MAX_ROW_CHARS = 2_500
_MAX_ROWS_PER_PAGE = 100
_START_OF_ROWS = 60
_ROWS_ARE_CUT = 'The rows are in data.items, with long ones cut. The view "answer" has them whole.'
_MAX_INDENT = 12
_SHRINK_STEPS = (
    (4_000, 200),
    (1_000, 50),
    (400, 24),
    (200, 12),
    (100, 8),
    (60, 4),
    (30, 2),
    (10, 1),
)
"""Characters of a text and items of a list, from mild to harsh."""
_MIN_KEYS = 8
_MAX_DEPTH = 12


def reply(payload: Payload) -> CallToolResult:
    return CallToolResult(
        content=[TextContent(text=as_text(payload))],
        structured_content=payload,
        is_error=payload.get("status") == "failed",
    )


def refusal(message: str) -> CallToolResult:
    most = _longest_prefix(
        lambda n: len(json.dumps(message[:n])) < MAX_REPLY_CHARS - _ENVELOPE_CHARS, message
    )
    text = message if most == len(message) else f"{message[:most]}…"
    return CallToolResult(content=[TextContent(text=text)], is_error=True)


def as_text(payload: Payload) -> str:
    """The answer comes last and as it is, so that it cannot pass for another field."""
    lines = []
    for name, value in payload.items():
        if name == "answer" or value in (None, "", [], {}) or value is False:
            continue
        if name in _LISTS:
            lines += [f"{name}:", *(f"- {_in_line(item)}" for item in value)]
        else:
            lines.append(f"{name}: {_in_line(value)}")
    if "answer" in payload:
        lines += ["answer:", payload["answer"]]
    return "\n".join(lines)


def _in_line(value: object) -> str:
    if isinstance(value, str):
        return value.replace("\n", "\n  ")
    return json.dumps(value, ensure_ascii=False)


def size(value: object) -> int:
    """Its length in the longest of the usual ways to serialise it."""
    return len(json.dumps(value, indent=2))


def fits(payload: Payload) -> bool:
    return (
        size(payload) < MAX_REPLY_CHARS
        and size(as_text(payload)) < MAX_REPLY_CHARS - _ENVELOPE_CHARS
    )


def _longest_prefix(holds: Callable[[int], bool], parts: str | list[Any]) -> int:
    """The greatest number of leading parts for which `holds` is true, or 0."""
    counts = range(1, min(len(parts), MAX_REPLY_CHARS) + 1)
    return bisect_right(counts, False, key=lambda count: not holds(count))


@dataclass(frozen=True)
class Cursor:
    """A position in a paged view. `of` is a hash of the whole, so pages never mix two answers."""

    view: str
    offset: int
    of: str

    @classmethod
    def first(cls, view: str, whole: object) -> Self:
        return cls(view, 0, digest(whole)[:8])

    @classmethod
    def read(cls, text: str) -> Self:
        match = _CURSOR_FORMAT.fullmatch(text.strip())
        if match is None:
            raise Refused(
                "`cursor` must be a reply's `next_cursor`. Leave it out for the first page."
            )
        return cls(match[1], int(match[2]), match[3])

    @classmethod
    def into(cls, view: str, whole: object, given: Self | None) -> Self:
        first = cls.first(view, whole)
        if given and given.of != first.of:
            raise Refused(
                f"That cursor is for another run, or the {view} has changed since. Wait until "
                "the run has ended, then start again without `cursor`."
            )
        return given or first

    def after(self, count: int) -> str:
        return f"{self.view}-{self.offset + count}-{self.of}"


def result_page(result: Payload, cursor: Cursor | None = None) -> Payload:
    """The result if it fits. Else the answer keeps the most room, and `truncated` is set."""
    whole = _with_advice(result)
    if cursor is None and len(result["answer"]) < MAX_REPLY_CHARS and fits(whole):
        return whole
    if result["status"] == "waiting":
        return _waiting_page(result, cursor)
    if rows := rows_of(result["data"]):
        return _row_page(result, rows, Cursor.into("result", rows, cursor))
    Cursor.into("result", None, cursor)
    answer = result["answer"]
    for room in _CHARS_PER_SHARE if len(answer) < MAX_REPLY_CHARS else ():
        page = _with_advice(_smaller(result, room), _ELSEWHERE.format(run_id=result["run_id"]))
        if fits(page):
            return page
    frame = _smaller(result, _CHARS_PER_SHARE[-1])
    return _page(frame, answer, Cursor.first("answer", answer), lambda text: {"answer": text})


def answer_page(result: Payload, cursor: Cursor | None) -> Payload:
    answer = result["answer"]
    place = Cursor.into("answer", answer, cursor)
    # Each row of `each` is a line of JSON, and is kept whole where it can be.
    by_lines = bool(rows_of(result["data"]))
    return _page(_head(result), answer, place, lambda text: {"answer": text}, by_lines=by_lines)


def trace_page(result: Payload, steps: Sequence[Payload], cursor: Cursor | None) -> Payload:
    lines = _trace_lines([Step.model_validate(step) for step in steps])
    frame = _head(result) | {"trace_uri": result["trace_uri"]}
    return _page(frame, lines, Cursor.into("trace", lines, cursor), lambda part: {"trace": part})


def recent_page(runs: list[Payload]) -> Payload:
    count = _longest_prefix(lambda count: fits({"runs": runs[:count]}), runs)
    return {"runs": runs[:count]} if runs else {"runs": [], "detail": "There are no runs yet."}


def _waiting_page(result: Payload, cursor: Cursor | None) -> Payload:
    """The calls that need approval come before all else, and are paged rather than cut."""
    calls = result["data"]["waiting"]
    frame = _head(result) | {"detail": result["detail"], "usage": result["usage"]}
    page = frame | {"truncated": True, "data": {"waiting": calls}}
    page = _with_advice(page, _ONLY_CALLS.format(run_id=result["run_id"]))
    if cursor is None and fits(page):
        return page
    text, frame = json.dumps(calls, ensure_ascii=False), _head(result) | {"detail": _CALLS_IN_PARTS}
    return _page(frame, text, Cursor.into("result", text, cursor), lambda part: {"waiting": part})


def _row_page(result: Payload, rows: list[Any], place: Cursor) -> Payload:
    """The rows of a batch. `answer` would only repeat them, so just its start is given."""
    frame = _head(result)
    if place.offset == 0:
        start = result["answer"][:_START_OF_ROWS]
        frame = _smaller(result | {"data": {}, "answer": start}, _CHARS_PER_SHARE[-1])

    def shown(part: list[Any]) -> Payload:
        items = [_shrunk(row, _MAX_ROW_CHARS) for row in part]
        data = {
            key: result["data"][key] for key in ("counts", "table_path") if key in result["data"]
        }
        if place.offset == 0 and "problems" in result["data"]:
            data["problems"] = _shrunk_rows(result["data"]["problems"])
        data["items"] = items
        if place.offset == 0 and (merged := result["data"].get("merged")):
            data["merged"] = {"verdict": merged["verdict"]}
            data |= {key: path for key, path in result["data"].items() if key == "patch_path"}
        is_cut = items != part or place.offset == 0
        notes = [*frame.get("notes", ()), *[_ROWS_ARE_CUT] * is_cut]
        return {"data": data, "truncated": is_cut, "notes": notes}

    more = _IN_THE_TABLE if "table_path" in result["data"] else _MORE
    return _page(frame, rows, place, shown, most=_MAX_ROWS_PER_PAGE, more=more)


def _shrunk_rows(rows: list[Any]) -> list[Any]:
    """As many of the first as fit in the room of one row."""
    short = [_cut(row, 200, 0, 1) for row in rows[:_MAX_ROWS_PER_PAGE]]
    return short[: _longest_prefix(lambda count: size(short[:count]) < _MAX_ROW_CHARS, short)]


def _page(
    frame: Payload,
    whole: str | list[Any],
    place: Cursor,
    shown: Callable[[Any], Payload],
    *,
    by_lines: bool = False,
    most: int = MAX_REPLY_CHARS,
    more: str = _MORE,
) -> Payload:
    part = whole[place.offset : place.offset + most]

    def with_first(count: int) -> Payload:
        page = frame | {"truncated": False} | shown(part[:count])
        if place.offset + count >= len(whole):
            return _with_advice(page)
        return _with_advice(page | {"truncated": True, "next_cursor": place.after(count)}, more)

    if fits(all_of_it := with_first(len(part))):
        return all_of_it
    count = max(1, _longest_prefix(lambda count: fits(with_first(count)), part))
    if by_lines and isinstance(part, str):
        count = part.rfind("\n", 0, count) + 1 or count
    return with_first(count)


def _head(result: Payload) -> Payload:
    return {name: result[name] for name in ("run_id", "status", "verdict")}


def _smaller(result: Payload, room: int) -> Payload:
    cut = {name: _shrunk(result[name], room * share) for name, share in _BESIDE_ANSWER.items()}
    cut["data"] |= {key: path for key, path in result["data"].items() if key == "patch_path"}
    if _plan_in(cut["data"]) != _plan_in(result["data"]):
        cut["data"].pop("steps", None)  # Passed back to `plan`, a cut one would run as if whole.
    return result | cut | {"truncated": True}


def _plan_in(data: Payload) -> list[object]:
    steps = data.get("steps")
    rows = (row for row in steps if isinstance(row, dict)) if isinstance(steps, list) else ()
    return [(row["do"], row.get("depends_on")) for row in rows if "do" in row]


def _with_advice(page: Payload, advice: str = "") -> Payload:
    data = page.get("data", {})
    can_apply = "patch_path" in data and _verdict_on_patch(page) != "rejected"
    apply = _APPLY.format(run_id=page["run_id"]) if can_apply else ""
    advice = " ".join(filter(None, [apply, _NEXT.get(page["status"]), advice]))
    return page | {"next": advice} if advice else page


def _verdict_on_patch(page: Payload) -> object:
    merged = page["data"].get("merged")
    return (merged if isinstance(merged, dict) else page).get("verdict")


def _trace_lines(steps: Sequence[Step]) -> list[str]:
    """Every step, where the result has only an outline. Prompts are left to the resource."""
    lines = []
    for step, depth in depth_first(steps):
        kind = "" if step.kind == "branch" else f"[{step.kind}] "
        feedback = f" | {one_line(step.feedback, 300)}" if step.kind == "check" else ""
        words = f"{kind}{describe(step)}{feedback if step.feedback else ''}"
        lines.append("  " * min(depth, _MAX_INDENT) + words)
    return lines


def _shrunk(value: Any, room: int) -> Any:
    """Any JSON value, cut to fit in `room` characters while keeping its shape."""
    if isinstance(value, str):
        steps = [(room // share, 0) for share in (1, 2, 4, 8, 16)]
    else:
        steps = [(room, room), *_SHRINK_STEPS]
    for characters, items in steps:
        smaller = _cut(value, characters, items, _MAX_DEPTH)
        if size(smaller) <= room:
            return smaller
    return type(value)()


def _cut(value: Any, characters: int, items: int, depth: int) -> Any:
    if isinstance(value, str):
        return value if len(value) <= characters else f"{value[:characters]}…"
    if isinstance(value, list):
        return [_cut(item, characters, items, depth - 1) for item in value[: items if depth else 0]]
    if isinstance(value, dict):
        kept = islice(value.items(), max(items, _MIN_KEYS) if depth else 0)
        return {
            _cut(key, max(characters, 100), 0, 0): _cut(item, characters, items, depth - 1)
            for key, item in kept
        }
    return value
