"""A model that turns to another when it fails."""

import time
from typing import NamedTuple

from mullwork.core.types.errors import (
    ContextOverflow,
    FatalModelError,
    ModelError,
    ToolsUnsupported,
)
from mullwork.core.types.model import Model, Reply, Request, estimate_input, repairs_code

REST_SECONDS = 30.0
"""How long a model that cannot work is left alone."""


class _Rest(NamedTuple):
    cause: FatalModelError | ContextOverflow
    from_tokens: int
    """Shorter prompts still go to the first model."""
    ends: float


class WithFallback:
    def __init__(self, first: Model, second: Model) -> None:
        self.name = first.name
        self.max_output_tokens = first.max_output_tokens
        self.context_tokens = first.context_tokens
        self.repairs_code = repairs_code(first)
        self._first = first
        self._second = second
        self._rest: _Rest | None = None

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        first = self._first.price(input_tokens, output_tokens)
        second = self._second.price(input_tokens, output_tokens)
        return None if first is None or second is None else max(first, second)

    async def chat(self, request: Request) -> Reply:
        rest = self._rest
        if rest and time.monotonic() < rest.ends and estimate_input(request) >= rest.from_tokens:
            return await self._fall_back(request, rest.cause)
        try:
            return await self._first.chat(request)
        except ToolsUnsupported:
            raise
        except (FatalModelError, ContextOverflow) as error:
            tokens = estimate_input(request) if isinstance(error, ContextOverflow) else 0
            self._rest = _Rest(error, tokens, time.monotonic() + REST_SECONDS)
            return await self._fall_back(request, error)
        except ModelError as error:
            return await self._fall_back(request, error)

    async def _fall_back(self, request: Request, cause: ModelError | FatalModelError) -> Reply:
        cap = min(request.max_tokens or self.max_output_tokens, self.max_output_tokens)
        try:
            reply = await self._second.chat(request.model_copy(update={"max_tokens": cap}))
        except ToolsUnsupported:
            raise
        except (ModelError, FatalModelError) as error:
            hopeless = isinstance(cause, FatalModelError) and isinstance(error, FatalModelError)
            kind = FatalModelError if hopeless else ModelError
            if isinstance(cause, ContextOverflow) or isinstance(error, ContextOverflow):
                kind = ContextOverflow  # a shorter prompt may yet succeed
            raise kind(f"{cause} Its fallback failed too: {error}") from None
        note = f"The fallback {self._second.name} answered for {self.name}. {cause}"
        return reply.model_copy(update={"notes": (note, *reply.notes)})
