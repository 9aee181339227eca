"""A model that lives in the test's own process."""

from collections.abc import Awaitable, Callable

import anyio

from mullwork.core.types.model import Reply, Request
from mullwork.testing.answers import Answer, complete


class FakeModel:
    """Answers each request with `respond`: a fixed text, or a sync or async function of it.

    Usage is a token for every four characters, unless a Reply states its own `spend`.
    """

    def __init__(
        self,
        respond: str | Callable[[Request], Answer | Awaitable[Answer]],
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
        return complete(answer, capped, self.name, self._usd_per_token)
