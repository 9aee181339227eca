"""Requests and raw replies for tests of the model client."""

import json

from mullwork.core.types.messages import user
from mullwork.core.types.model import Request, ToolSpec
from mullwork.testing import HttpReply

NUMBERS = {"type": "object", "properties": {"a": {"type": "number"}, "b": {"type": "number"}}}
TOOLS = (ToolSpec(name="add", parameters=NUMBERS), ToolSpec(name="ping"))
SCORE = {"type": "object", "properties": {"score": {"type": "number"}}, "required": ["score"]}
USAGE = {"prompt_tokens": 30, "completion_tokens": 10}


def ask(text="What is 40 + 2? JSON is fine.", **fields):
    return Request(messages=(user(text),), **fields)


def said(content, finish="stop", usage=USAGE, **fields):
    choice = {"message": {"content": content, **fields}, "finish_reason": finish}
    return HttpReply(body={"choices": [choice], "usage": usage})


def refusal(status, message, headers=None, **fields):
    return HttpReply(status, headers or {}, {"error": {"message": message, **fields}})


def streamed(*events, headers=None, done=True):
    lines = [f"data: {json.dumps(event)}\n\n" for event in events] + ["data: [DONE]\n\n"] * done
    return HttpReply(200, {"content-type": "text/event-stream", **(headers or {})}, "".join(lines))


def once(first, then="42"):
    """Fail the first request alone, as a passing fault does."""
    waiting = [first]
    return lambda request: waiting.pop() if waiting else then
