"""Write a Chat Completions body as a request to the Responses API."""

from collections.abc import Iterator
from typing import Any

from mullwork.models.chat_completions.history import OUTPUT_ITEMS
from mullwork.models.chat_completions.max_tokens import CAP_FIELDS
from mullwork.models.lenient_json import as_dict

MIN_OUTPUT_TOKENS = 16
"""OpenAI refuses a lower cap."""
OPTIONS = {"store": False, "include": ["reasoning.encrypted_content"]}
"""The provider keeps nothing, so it returns its reasoning for us to send back."""
RENAMED = {
    "max_output_tokens": "max_tokens",
    "text.format": "response_format",
    "text.verbosity": "verbosity",
    "reasoning.effort": "reasoning_effort",
}
"""The fields that this API's errors name, and what Chat Completions calls each."""


def write_request(chat: dict[str, Any]) -> dict[str, Any]:
    body = {key: value for key, value in chat.items() if key != "stream_options"}
    body["input"] = [item for turn in body.pop("messages") for item in _items(turn)]
    for name in body.keys() & CAP_FIELDS:
        body["max_output_tokens"] = max(body.pop(name), MIN_OUTPUT_TOKENS)
    if "tools" in body:  # Unless told not to, it makes every optional parameter required.
        body["tools"] = [
            {"type": "function", **tool["function"], "strict": False} for tool in body["tools"]
        ]
    if shape := body.get("response_format"):
        body["response_format"] = {"type": shape["type"], **shape.get("json_schema", {})}
    for path, name in RENAMED.items():
        if name in body:
            outer, inner = path.split(".")
            body[outer] = as_dict(body.get(outer)) | {inner: body.pop(name)}
    return body


def _content(content: str | list[dict[str, Any]]) -> str | list[dict[str, Any]]:
    if isinstance(content, str):
        return content
    return [
        {"type": "input_image", "image_url": part["image_url"]["url"], "detail": "auto"}
        if "image_url" in part
        else part | {"type": "input_text"}
        for part in content
    ]


def _items(turn: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if turn["role"] == "tool":
        call = turn["tool_call_id"]
        yield {"type": "function_call_output", "call_id": call, "output": turn["content"]}
        return
    said = [{"role": turn["role"], "content": _content(turn["content"])}] if turn["content"] else []
    calls = [
        {"type": "function_call", "call_id": call["id"], **call["function"]}
        for call in turn.get("tool_calls", ())
    ]
    # Reasoning goes back where it came, before the text or the call that it led to.
    for item in turn.get(OUTPUT_ITEMS, ()):
        if item["type"] == "function_call" and calls:
            yield calls.pop(0)
        elif item["type"] == "message" and said:
            yield said.pop() | item
        elif item["type"] == "reasoning" and (said or calls):
            yield item
    yield from (*said, *calls)
