"""A tool's reply in both of its forms, since hosts differ in which one the model sees."""

import json
from bisect import bisect_right
from collections.abc import Callable
from typing import Any

from mcp.types import CallToolResult, TextContent

Payload = dict[str, Any]

MAX_REPLY_CHARS = 8_000
_WRAPPING = 100
"""For the JSON around the text."""
_LISTS = ("trace", "notes", "runs")


def reply(payload: Payload) -> CallToolResult:
    return CallToolResult(
        content=[TextContent(text=as_text(payload))],
        structured_content=payload,
        is_error=payload.get("status") == "failed",
    )


def refusal(message: str) -> CallToolResult:
    most = longest(lambda n: len(json.dumps(message[:n])) < MAX_REPLY_CHARS - _WRAPPING, message)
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
    return size(payload) < MAX_REPLY_CHARS and size(as_text(payload)) < MAX_REPLY_CHARS - _WRAPPING


def longest(holds: Callable[[int], bool], parts: str | list[Any]) -> int:
    """The greatest number of leading parts for which `holds` is true, or 0."""
    counts = range(1, min(len(parts), MAX_REPLY_CHARS) + 1)
    return bisect_right(counts, False, key=lambda count: not holds(count))
