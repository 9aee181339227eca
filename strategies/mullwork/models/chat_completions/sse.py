"""Reassemble a completion from server-sent events, for servers that stream unasked."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from mullwork.models.http.failures import Cause, Failure
from mullwork.models.lenient_json import as_dict, as_list, as_str, load_json

_TEXTS = ("content", "reasoning", "reasoning_content", "refusal")


def join_stream(text: str) -> str:
    """The body that the request would have had with no streaming. Other text is left as it is."""
    is_stream = text.lstrip().startswith(("data:", "event:", "id:", "retry:", ":"))
    return json.dumps(_join_events(text)) if is_stream else text


def _join_events(text: str) -> dict[str, Any]:
    body: dict[str, Any] = {}
    deltas: list[dict[str, Any]] = []
    finish = None
    for event in _events(text):
        body |= {key: event[key] for key in ("model", "usage") if event.get(key)}
        if event.get("error"):
            # Keep the text before the error: it shows that the request may be billed.
            return body | {"choices": [{"error": event["error"], "message": _texts(deltas)}]}
        for choice in map(as_dict, as_list(event.get("choices"))[:1]):
            deltas.append(as_dict(choice.get("delta") or choice.get("message")))
            finish = choice.get("finish_reason") or finish
    if not finish:
        reason, usage = "the stream ended before the reply was finished", as_dict(body.get("usage"))
        raise Failure(Cause.TRANSIENT, reason, 200, usage=usage, may_be_billed=True)
    message = _texts(deltas)
    message["reasoning_details"] = _gather(deltas, "reasoning_details")
    message["tool_calls"] = _join_calls(_gather(deltas, "tool_calls"))
    return {**body, "choices": [{"message": message, "finish_reason": finish}]}


def _texts(deltas: list[dict[str, Any]]) -> dict[str, Any]:
    return {key: "".join(as_str(delta.get(key)) for delta in deltas) for key in _TEXTS}


def _events(text: str) -> Iterator[dict[str, Any]]:
    """Splits on CR and LF alone: `splitlines` would also split at U+2028, inside JSON."""
    pending: list[str] = []
    for line in [*re.split(r"\r\n|\r|\n", text), ""]:
        if line.startswith("data:"):
            pending.append(line[5:].strip())
        elif not line and pending:
            yield from _decode([data for data in pending if data not in ("", "[DONE]")])
            pending = []


def _decode(lines: list[str]) -> list[dict[str, Any]]:
    """An event may span lines, but some servers leave no blank line between events."""
    for texts in (lines, ["\n".join(lines)]):
        try:
            return [as_dict(load_json(text)) for text in texts]
        except ValueError:
            continue
    reason = "the stream has an event that is not JSON"
    raise Failure(Cause.TRANSIENT, reason, 200, may_be_billed=True)


def _gather(deltas: list[dict[str, Any]], key: str) -> list[dict[str, Any]]:
    return [as_dict(item) for delta in deltas for item in as_list(delta.get(key))]


def _join_calls(pieces: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Group by index, else by id, else with the latest call, unless a new name opens another."""
    groups: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
    latest = ""
    for piece in pieces:
        if piece.get("index") is not None:
            latest = f"index {piece['index']}"
        elif piece.get("id"):
            latest = f"id {piece['id']}"
        elif as_dict(piece.get("function")).get("name"):
            latest = f"position {len(groups)}"
        groups[latest].append(piece)
    return list(map(_join_call, groups.values()))


def _join_call(pieces: list[dict[str, Any]]) -> dict[str, Any]:
    functions = [as_dict(piece.get("function")) for piece in pieces]
    parts = [function.get("arguments") or "" for function in functions]
    return {
        **{key: value for piece in pieces for key, value in piece.items() if value},
        "function": {
            "name": next((f["name"] for f in functions if f.get("name")), ""),
            "arguments": "".join(p if isinstance(p, str) else json.dumps(p) for p in parts),
        },
    }
