"""Reassemble a completion from the chunks of its stream."""

import json
from itertools import groupby
from typing import Any

from mullwork.models.http.sse import events_in, is_stream, unreadable
from mullwork.models.lenient_json import as_dict, as_list, as_str

_TEXTS = ("reasoning", "reasoning_content", "refusal")


def join_stream(text: str) -> str:
    """The body that the request would have had with no streaming. Other text is left as it is."""
    return json.dumps(_join_chunks(text)) if is_stream(text) else text


def _join_chunks(text: str) -> dict[str, Any]:
    body: dict[str, Any] = {}
    deltas: list[dict[str, Any]] = []
    finish = None
    for chunk in events_in(text):
        choice = as_dict(next(iter(as_list(chunk.get("choices"))), None))
        for holder in (choice, as_dict(chunk.get("x_groq")), chunk):  # Kimi, Groq, and the rest
            body |= {key: holder[key] for key in ("usage", "timings") if holder.get(key)}
        if error := chunk.get("error") or choice.get("error"):
            # Keep the text before the error: it shows that the request may be billed.
            return body | {"choices": [{"error": error, "message": _message(deltas)}]}
        deltas.append(as_dict(choice.get("delta") or choice.get("message")))
        finish = choice.get("finish_reason") or finish
    if not finish:
        reason = "the stream ended before the reply was finished"
        raise unreadable(reason, text, as_dict(body.get("usage")))
    return body | {"choices": [{"message": _message(deltas), "finish_reason": finish}]}


def _message(deltas: list[dict[str, Any]]) -> dict[str, Any]:
    legacy = [{"function": d["function_call"]} for d in deltas if d.get("function_call")]
    return {
        **_latest(deltas),
        **{key: "".join(as_str(delta.get(key)) for delta in deltas) for key in _TEXTS},
        "content": _join_content([delta.get("content") for delta in deltas]),
        "reasoning_details": _join_details(_gather(deltas, "reasoning_details")),
        "tool_calls": _join_calls(_gather(deltas, "tool_calls") or legacy),
    }


def _latest(pieces: list[dict[str, Any]]) -> dict[str, Any]:
    """Each field's last value that is not empty."""
    return {key: value for piece in pieces for key, value in piece.items() if value or value == 0}


def _gather(deltas: list[dict[str, Any]], key: str) -> list[dict[str, Any]]:
    return [as_dict(item) for delta in deltas for item in as_list(delta.get(key))]


def _join_content(pieces: list[Any]) -> str | list[Any]:
    """Mistral sends thinking as lists of parts, and then the answer as text."""
    if not any(map(as_list, pieces)):
        return "".join(map(as_str, pieces))
    return [part for p in pieces for part in as_list(p) or [{"type": "text", "text": as_str(p)}]]


def _join_details(pieces: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """OpenRouter splits a block of reasoning, whose signature holds only for the whole."""
    blocks = []
    for (kind, _), group in groupby(pieces, lambda piece: (piece.get("type"), piece.get("index"))):
        parts = list(group)
        if kind in ("reasoning.text", "reasoning.summary"):
            key = kind.removeprefix("reasoning.")
            blocks.append(_latest(parts) | {key: "".join(as_str(p.get(key)) for p in parts)})
        else:
            blocks += parts
    return blocks


def _join_calls(pieces: list[dict[str, Any]]) -> list[dict[str, Any]]:
    calls: list[list[dict[str, Any]]] = []
    for piece in pieces:
        if call := _continued_by(piece, calls):
            call.append(piece)
        else:
            calls.append([piece])
    return list(map(_join_call, calls))


def _continued_by(
    piece: dict[str, Any], calls: list[list[dict[str, Any]]]
) -> list[dict[str, Any]] | None:
    """Found by index, else by id, else the latest. Gemini gives all calls one index, or none."""
    key = "index" if piece.get("index") is not None else "id" if piece.get("id") else None
    call = next((c for c in reversed(calls) if not key or c[0].get(key) == piece[key]), None)
    if call and as_dict(piece.get("function")).get("name"):
        is_another = not key or (piece.get("id") and piece["id"] != call[0].get("id"))
        return None if is_another else call
    return call


def _join_call(pieces: list[dict[str, Any]]) -> dict[str, Any]:
    functions = [as_dict(piece.get("function")) for piece in pieces]
    parts = [function.get("arguments") or "" for function in functions]
    return {
        **_latest(pieces),
        "function": {
            "name": next((f["name"] for f in functions if f.get("name")), ""),
            "arguments": "".join(p if isinstance(p, str) else json.dumps(p) for p in parts),
        },
    }
