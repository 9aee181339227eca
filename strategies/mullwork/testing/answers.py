"""Turn what a test's `respond` function returned into a whole reply."""

import json
from collections.abc import Sequence

from mullwork.core.types.messages import ToolCall
from mullwork.core.types.model import Reply, Request, Spend

Answer = str | ToolCall | Sequence[ToolCall] | Reply

CHARACTERS_PER_TOKEN = 4


def count_tokens(text: str) -> int:
    return -(-len(text) // CHARACTERS_PER_TOKEN)


def complete(answer: Answer, request: Request, model: str, usd_per_token: float | None) -> Reply:
    """Cut the answer to the request's cap, and fill in the ids and usage that it lacks."""
    reply = _as_reply(answer)
    cap = request.max_tokens
    if cap is not None and count_tokens(_written(reply)) > cap:
        text = _written(reply)[: cap * CHARACTERS_PER_TOKEN]
        reply = reply.model_copy(update={"text": text, "tool_calls": (), "cut_off": True})
    calls = tuple(
        call.model_copy(update={"id": call.id or f"c{len(request.messages):04}{index:04}"})
        for index, call in enumerate(reply.tool_calls)
    )
    spend = reply.spend
    if "spend" not in reply.model_fields_set:
        read, written = count_tokens(request.text), count_tokens(_written(reply))
        usd = None if usd_per_token is None else (read + written) * usd_per_token
        spend = Spend(input_tokens=read, output_tokens=written, usd=usd)
    return reply.model_copy(
        update={"tool_calls": calls, "spend": spend, "model": reply.model or model}
    )


def _as_reply(answer: Answer) -> Reply:
    if isinstance(answer, Reply):
        return answer
    if isinstance(answer, str):
        return Reply(text=answer)
    if isinstance(answer, ToolCall):
        return Reply(tool_calls=(answer,))
    if isinstance(answer, Sequence):
        return Reply(tool_calls=tuple(answer))
    raise TypeError(
        f"respond returned {answer!r}. Return a str, a ToolCall, a list of ToolCalls or a Reply."
    )


def _written(reply: Reply) -> str:
    return reply.text + "".join(call.name + json.dumps(call.arguments) for call in reply.tool_calls)
