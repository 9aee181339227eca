"""A model's context window. A local server is asked for it, since it is often small."""

import math
import re
import time
from contextlib import suppress
from typing import Any

import anyio

from mullwork.core.types.errors import ContextOverflow
from mullwork.core.types.model import Request, estimate_input
from mullwork.models.http.endpoint import Endpoint
from mullwork.models.http.failures import Failure
from mullwork.models.lenient_json import as_count, as_dict, as_list
from mullwork.models.profile import Profile

UNREPORTED_WINDOW = 32_768
"""For a local server that does not say. Those that cut a prompt in silence do say."""
LM_STUDIO_WINDOW = 4_096
"""What it gives, by default, to a model that it loads on demand."""
FRESH_SECONDS = 30.0
"""After this the server is asked again: it may have been restarted with a larger window."""


class Window:
    """One model's window: the profile's, else what its server reports, else a default."""

    def __init__(self, profile: Profile, endpoint: Endpoint) -> None:
        self.reported: int | None = None
        self.is_asked = endpoint.address.is_private and not profile.is_local
        self._profile, self._endpoint = profile, endpoint
        self._is_ollama = False
        self._asked_at = -math.inf
        self._lock = anyio.Lock()

    @property
    def tokens(self) -> int:
        given = self._profile.context_tokens
        if self._is_ollama and self.reported:
            return min(self.reported, given or self.reported)
        default = UNREPORTED_WINDOW if self.is_asked else self._profile.window
        return given or self.reported or default

    async def refresh(self) -> None:
        if not self._is_stale():
            return
        async with self._lock:
            if self._is_stale():
                try:
                    with suppress(TimeoutError):  # A busy server keeps its last figure.
                        self.reported = await self._ask() or self.reported
                except Failure:  # The request that follows reports it, and retries.
                    return
                self._asked_at = time.monotonic()

    def require_fit(self, request: Request) -> None:
        """Ollama would drop the oldest turns, the task first, and answer what is left."""
        if self._is_ollama and self.reported and (size := _tokens_of(request)) > self.reported:
            raise ContextOverflow(
                f"The prompt of about {size:,} tokens does not fit in the {self.reported:,} that "
                f"Ollama gives {self._profile.model}, and Ollama would cut it in silence. "
                "Raise OLLAMA_CONTEXT_LENGTH and restart Ollama, or send less."
            )

    def _is_stale(self) -> bool:
        return self.is_asked and time.monotonic() - self._asked_at > FRESH_SECONDS

    async def _ask(self) -> int | None:
        for ask in (self._of_listing, self._of_ollama, self._of_lm_studio, self._of_llama_cpp):
            if tokens := await ask():
                return tokens
        return None

    async def _of_listing(self) -> int:
        """vLLM and SGLang, llama.cpp, and gateways, in the order of the fields."""
        rows = _rows(await self._endpoint.look_up("v1/models"), "data")
        named = [row for row in rows if row.get("id") == self._profile.model]
        row = named[0] if named else rows[0] if len(rows) == 1 else {}
        served = row.get("max_model_len") or as_dict(row.get("meta")).get("n_ctx")
        return as_count(served or row.get("max_input_tokens") or row.get("context_length"))

    async def _of_ollama(self) -> int:
        running = await self._endpoint.look_up("api/ps")
        self._is_ollama = "models" in running
        if self._is_ollama and not self._running_window(running):
            # The window is chosen when the model loads, which a request with no prompt does.
            load = {"model": self._profile.model}
            await self._endpoint.look_up("api/generate", load, self._profile.timeout)
            running = await self._endpoint.look_up("api/ps")
        return self._running_window(running)

    def _running_window(self, running: dict[str, Any]) -> int:
        name = self._profile.model.lower()
        for row in _rows(running, "models"):
            if str(row.get("name")).lower() in (name, f"{name}:latest"):
                return as_count(row.get("context_length"))
        return 0

    async def _of_lm_studio(self) -> int:
        for row in _rows(await self._endpoint.look_up("api/v1/models"), "models"):
            loaded = _rows(row, "loaded_instances")
            named = [each for each in loaded if each.get("id") == self._profile.model]
            if named or row.get("key") == self._profile.model:
                config = as_dict((named or loaded or [{}])[0].get("config"))
                return as_count(config.get("context_length")) or LM_STUDIO_WINDOW
        return 0

    async def _of_llama_cpp(self) -> int:
        """Its older releases give the window only here."""
        settings = (await self._endpoint.look_up("props")).get("default_generation_settings")
        return as_count(as_dict(settings).get("n_ctx"))


def _tokens_of(request: Request) -> int:
    """Many open models spend a whole token on each digit, and on what follows a number."""
    numeric = sum(map(len, re.findall(r"\d+\D?", request.text)))
    return estimate_input(request) + numeric * 2 // 3


def _rows(body: dict[str, Any], key: str) -> list[dict[str, Any]]:
    return list(map(as_dict, as_list(body.get(key))))
