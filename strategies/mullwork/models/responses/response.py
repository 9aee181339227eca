"""Read a response of the Responses API, whole or streamed, as a chat completion."""

import json
from typing import Any

from mullwork.models.chat_completions.history import OUTPUT_ITEMS
from mullwork.models.http.failures import HAS_BEGUN
from mullwork.models.http.sse import events_in, is_stream, unreadable
from mullwork.models.lenient_json import as_count, as_dict, as_list, as_str

_ENDINGS = ("response.completed", "response.incomplete", "response.failed")


def join_stream(text: str) -> str:
    """The response that the stream's last event holds. Other text is left as it is."""
    return json.dumps(_final_response(text)) if is_stream(text) else text


def _final_response(text: str) -> dict[str, Any]:
    items, has_begun = [], False
    for event in events_in(text):
        kind = event.get("type")
        has_begun |= kind == "response.output_item.added"
        if kind == "response.output_item.done":
            items.append(event.get("item"))
        elif kind in _ENDINGS:  # Some servers do not repeat the items in it.
            response = as_dict(event.get("response"))
            return response | {"output": items or response.get("output"), HAS_BEGUN: has_begun}
        elif kind == "error" or event.get("error"):
            return {"error": event.get("error") or event, HAS_BEGUN: has_begun}
    raise unreadable("the stream ended before the reply was finished", text)


def as_completion(response: dict[str, Any], cap: int | None) -> dict[str, Any]:
    items = list(map(as_dict, as_list(response.get("output"))))
    said, thoughts, calls = (
        [item for item in items if item.get("type") == kind]
        for kind in ("message", "reasoning", "function_call")
    )
    answers = [item for item in said if item.get("phase") == "final_answer"] or said
    message = {
        "content": _text(answers, "content", "text"),
        "refusal": _text(said, "content", "refusal"),
        "reasoning": _text(thoughts, "content", "text") or _text(thoughts, "summary", "text"),
        "tool_calls": [{"id": call.get("call_id"), "function": call} for call in calls],
        OUTPUT_ITEMS: list(filter(None, map(_to_send_back, items))),
    }
    choices = [{"message": message, "finish_reason": _finish(response, cap)}]
    return {"choices": choices if "output" in response else [], "usage": response.get("usage")}


def _text(items: list[dict[str, Any]], parts: str, key: str) -> str:
    texts = ("".join(as_str(as_dict(p).get(key)) for p in as_list(i.get(parts))) for i in items)
    return "\n\n".join(filter(None, texts))


def _finish(response: dict[str, Any], cap: int | None) -> str:
    if response.get("status") == "incomplete":
        is_filtered = as_dict(response.get("incomplete_details")).get("reason") == "content_filter"
        return "content_filter" if is_filtered else "length"
    if response.get("status") not in (None, "completed"):
        return "error"
    # Ollama and llama.cpp call a reply complete when the cap has cut it off.
    written = as_count(as_dict(response.get("usage")).get("output_tokens"))
    return "length" if cap and written >= cap else "stop"


def _to_send_back(item: dict[str, Any]) -> dict[str, Any] | None:
    """A reasoning item whole, and of the others only their place: the turn holds the rest."""
    match item.get("type"):
        case "reasoning" if item.get("encrypted_content") or item.get("content"):
            # With neither, it is only the id of something that the provider has not stored.
            kept = ("type", "id", "encrypted_content", "content")
            summary = as_list(item.get("summary"))
            return {key: item[key] for key in kept if item.get(key)} | {"summary": summary}
        case "message" | "function_call":
            return {key: item[key] for key in ("type", "phase") if item.get(key)}
    return None
