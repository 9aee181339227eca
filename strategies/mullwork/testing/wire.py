"""The server's side of the chat completions format."""

import json
from collections.abc import Sequence
from typing import Any

from pydantic import Field

from mullwork.core.types.messages import Message, ToolCall
from mullwork.core.types.model import Reply, Request, ToolSpec


class Received(Request):
    """A request as a FakeEndpoint got it."""

    model: str = ""
    path: str = ""
    headers: dict[str, str] = Field(default_factory=dict)
    """With names in lower case."""
    body: dict[str, Any] = Field(default_factory=dict)


def read_request(path: str, headers: dict[str, str], body: dict[str, Any]) -> Received:
    shape = (body.get("response_format") or {}).get("json_schema") or {}
    functions = [tool["function"] for tool in body.get("tools") or ()]
    return Received(
        messages=tuple(map(_read_message, body["messages"])),
        tools=tuple(
            ToolSpec(**{key: f[key] for key in ToolSpec.model_fields if f.get(key) is not None})
            for f in functions
        ),
        json_schema=shape.get("schema"),
        max_tokens=body.get("max_tokens") or body.get("max_completion_tokens"),
        model=body.get("model", ""),
        path=path,
        headers=headers,
        body=body,
    )


def _read_message(message: dict[str, Any]) -> Message:
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    return Message(
        role="system" if message["role"] == "developer" else message["role"],
        content=content,
        tool_call_id=message.get("tool_call_id"),
        tool_calls=tuple(
            ToolCall(
                id=call["id"],
                name=call["function"]["name"],
                arguments=json.loads(call["function"]["arguments"]),
            )
            for call in message.get("tool_calls") or ()
        ),
    )


def completion(replies: Sequence[Reply]) -> dict[str, Any]:
    """A body with one choice for each reply."""
    first = replies[0]
    written = sum(reply.spend.output_tokens for reply in replies)
    usage: dict[str, Any] = {
        "prompt_tokens": first.spend.input_tokens,
        "completion_tokens": written,
        "total_tokens": first.spend.input_tokens + written,
        "prompt_tokens_details": {"cached_tokens": first.spend.cached_tokens},
    }
    if first.spend.usd is not None:
        usage["cost"] = sum(reply.spend.usd or 0 for reply in replies)
    return {
        "id": "chatcmpl-fake",
        "object": "chat.completion",
        "created": 0,
        "model": first.model,
        "choices": [_choice(index, reply) for index, reply in enumerate(replies)],
        "usage": usage,
    }


def event_stream(body: dict[str, Any]) -> str:
    """The same completion, for a client that asked for a stream."""
    choices = [
        {"index": c["index"], "delta": c["message"], "finish_reason": c["finish_reason"]}
        for c in body["choices"]
    ]
    chunk = {**body, "object": "chat.completion.chunk", "choices": choices}
    return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"


def _choice(index: int, reply: Reply) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": reply.text}
    if reply.reasoning:
        message["reasoning_content"] = reply.reasoning
    if reply.tool_calls:
        message["tool_calls"] = [
            {
                "index": position,
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.arguments)},
            }
            for position, call in enumerate(reply.tool_calls)
        ]
    finish = "length" if reply.cut_off else "tool_calls" if reply.tool_calls else "stop"
    return {"index": index, "message": message, "finish_reason": finish}
