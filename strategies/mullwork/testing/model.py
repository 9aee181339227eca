"""A fake model that lives in the test's own process."""

import json
from collections.abc import Awaitable, Callable, Sequence

import anyio

from mullwork.core.types.messages import ToolCall
from mullwork.core.types.model import Reply, Request, Spend

FakeAnswer = str | ToolCall | Sequence[ToolCall] | Reply

CHARACTERS_PER_TOKEN = 4


class FakeModel:
    """A model for tests. `respond` is a fixed text, or a sync or async function of the request.

    The function returns a text, a ToolCall, a list of them or a Reply. `requests` records what was
    asked. Usage is a token for every four characters, unless a Reply states its own `spend`.
    """

    def __init__(
        self,
        respond: str | Callable[[Request], FakeAnswer | Awaitable[FakeAnswer]],
        *,
        name: str = "fake",
        delay: float = 0,
        usd_per_token: float | None = None,
        max_output_tokens: int = 8192,
        context_tokens: int = 100_000,
    ) -> None:
        self.name = name
        self.max_output_tokens = max_output_tokens
        self.context_tokens = context_tokens
        self.requests: list[Request] = []
        self._respond = respond
        self._delay = delay
        self._usd_per_token = usd_per_token

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        if self._usd_per_token is None:
            return None
        return (input_tokens + output_tokens) * self._usd_per_token

    async def chat(self, request: Request) -> Reply:
        self.requests.append(request)
        await anyio.sleep(self._delay)
        answer = self._respond(request) if callable(self._respond) else self._respond
        if isinstance(answer, Awaitable):
            answer = await answer
        cap = min(request.max_tokens or self.max_output_tokens, self.max_output_tokens)
        capped = request.model_copy(update={"max_tokens": cap})
        return build_reply(answer, capped, self.name, self._usd_per_token)


def count_tokens(text: str) -> int:
    return -(-len(text) // CHARACTERS_PER_TOKEN)


def build_reply(
    answer: FakeAnswer, request: Request, model: str, usd_per_token: float | None
) -> Reply:
    """Cut the answer to the request's cap, and fill in the ids and usage that it lacks."""
    reply = _as_reply(answer)
    cap = request.max_tokens
    if cap is not None and count_tokens(_output_text(reply)) > cap:
        text = _output_text(reply)[: cap * CHARACTERS_PER_TOKEN]
        reply = reply.model_copy(update={"text": text, "tool_calls": (), "cut_off": True})
    calls = tuple(
        call.model_copy(update={"id": call.id or f"c{len(request.messages):04}{index:04}"})
        for index, call in enumerate(reply.tool_calls)
    )
    spend = reply.spend
    if "spend" not in reply.model_fields_set:
        read, written = count_tokens(request.text), count_tokens(_output_text(reply))
        usd = None if usd_per_token is None else (read + written) * usd_per_token
        spend = Spend(input_tokens=read, output_tokens=written, usd=usd)
    return reply.model_copy(
        update={"tool_calls": calls, "spend": spend, "model": reply.model or model}
    )


def _as_reply(answer: FakeAnswer) -> Reply:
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


def _output_text(reply: Reply) -> str:
    return reply.text + "".join(call.name + json.dumps(call.arguments) for call in reply.tool_calls)
