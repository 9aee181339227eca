"""A `local:` chat model: llama.cpp's server, started on first use, behind the ordinary client."""

import json
import secrets
import subprocess
import sys
import tempfile
import weakref
from contextlib import nullcontext
from pathlib import Path
from typing import IO

import anyio

from mullwork.core.types.errors import Refused
from mullwork.core.types.model import Reply, Request, estimate_input
from mullwork.models.client import Client
from mullwork.models.embedded.loading import BackgroundLoader, require_extra
from mullwork.models.http.address import Address
from mullwork.models.http.endpoint import Endpoint, Throttle
from mullwork.models.http.redaction import Redactor
from mullwork.models.profile import LOCAL, ConfiguredModel, Prices, Profile

SLOTS = 4


class EmbeddedModel(ConfiguredModel):
    """Owns the server's process, and restarts it if it has died."""

    def __init__(self, name: str, profile: Profile) -> None:
        require_extra(profile.model, "embedded", "xllamacpp", "huggingface_hub", "gguf")
        super().__init__(name, profile.model_copy(update={"prices": Prices(input=0, output=0)}))
        self._slots = profile.concurrency or SLOTS
        self.loader = BackgroundLoader(profile.model, self._start)
        self._server: _ServerProcess | None = None
        self._long_request = anyio.Semaphore(1)

    def price(self, input_tokens: int, output_tokens: int) -> float:
        return 0.0

    async def chat(self, request: Request) -> Reply:
        if self.loader.loaded and not (self._server and self._server.is_running):
            await self.aclose()
        client = await self.loader.result()
        if request.tools:
            await client.detect_ignored_tools()
        # The slots share one window, so requests that need more than their share take turns.
        size = estimate_input(request) + (request.max_tokens or self.max_output_tokens)
        is_long = size > self.context_tokens / self._slots
        async with self._long_request if is_long else nullcontext():
            return await client.chat(request)

    async def aclose(self) -> None:
        client, server, self._server = self.loader.loaded, self._server, None
        self.loader.forget()
        if server:
            server.stop()
        if client:
            await client.endpoint.aclose()

    def _start(self) -> Client:
        from mullwork.models.embedded.weights import find_weights

        weights = find_weights(self.profile.model.removeprefix(LOCAL))
        key = secrets.token_urlsafe(24)
        self._server = server = _ServerProcess()
        endpoint = Endpoint(
            Address.parse(server.load(weights, key, self.context_tokens, self._slots)),
            key=key,
            key_name="the embedded server",
            throttle=Throttle(self._slots),
            redactor=Redactor([key]),
        )
        extra = {"stream": False} | self.profile.extra_body  # No gateway is between.
        return Client(self.name, self.profile.model_copy(update={"extra_body": extra}), endpoint)


class _ServerProcess:
    """The child ends when its stdin closes, so it cannot outlive us, even after kill -9."""

    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (closed by stop)
        self._process = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("serve.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            bufsize=0,
        )
        self.stop = weakref.finalize(self, _stop, self._process, self._log)

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def load(self, weights: Path, key: str, window: int, slots: int) -> str:
        """Wait for the model to load, and return the server's URL."""
        assert self._process.stdin and self._process.stdout
        settings = {"path": str(weights), "key": key, "window": window, "slots": slots}
        self._process.stdin.write(f"{json.dumps(settings)}\n".encode())
        if url := self._process.stdout.readline().decode().strip():
            return url
        self._log.seek(0)
        log = " ".join(self._log.read(500).decode(errors="replace").split())
        self.stop()
        raise Refused(f"llama.cpp could not load {weights}: {log}. If it is damaged, delete it.")


def _stop(process: "subprocess.Popen[bytes]", log: IO[bytes]) -> None:
    with process, log:
        process.kill()
