"""Listening on a port until told to stop, and then draining."""

import ipaddress
import socket
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager

import anyio
import uvicorn

from mullwork.core.types.errors import Refused
from mullwork_server.http.app import App, allowing
from mullwork_server.http.tokens import OWN_TOKEN, Tokens
from mullwork_server.protocol.server import build_server
from mullwork_server.protocol.signals import stop_signals
from mullwork_server.runs.service import Runs, open_runs
from mullwork_server.services import open_services

_LAST_REPLIES_SECONDS = 3
_KEEP_ALIVE_SECONDS = 75
"""Longer than clients and proxies keep an idle connection, so that they are the ones to close."""


class _Web(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Uvicorn would stop listening at once, but a caller must be able to fetch a result."""
        yield


async def serve_http(host: str, port: int) -> None:
    async with open_services() as services:
        tokens, config = Tokens(services), services.config.http
        host = host.strip("[]")
        with _listening(host, port, guarded=bool(tokens)) as listener, stop_signals() as signals:
            async with anyio.create_task_group() as group:
                async with open_runs(services) as runs:
                    server = build_server(services, runs, tokens.grant_of)
                    app = App(server, runs, tokens, allowing(config, host))
                    web = _web(app)
                    group.start_soon(_serve, web, app, listener)
                    _announce(listener)
                    await anext(signals)
                    app.draining = True
                    await _drain(runs, config.drain_seconds, signals)
                app.closing.set()
                web.should_exit = True


def _listening(host: str, port: int, *, guarded: bool) -> socket.socket:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, _, _, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        if not (guarded or ipaddress.ip_address(address[0]).is_loopback):
            raise Refused(
                f"Serving on {host} lets other machines in, so it needs a token. Set {OWN_TOKEN} "
                "to a long random value, or add [http.tokens.NAME] to the config."
            )
        listener = socket.create_server(address, family=family, backlog=2_048)
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise Refused(
            f"Cannot listen on {host}, port {port}: {reason}. Choose another --host or --port."
        ) from None
    # asyncio sets this only on sockets of its own making, and without it each reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _web(app: App) -> _Web:
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_LAST_REPLIES_SECONDS,
    )
    return _Web(config)


async def _serve(web: _Web, app: App, listener: socket.socket) -> None:
    async with app.sessions.run():
        await web.serve([listener])


def _announce(listener: socket.socket) -> None:
    address, port = listener.getsockname()[:2]
    host = f"[{address}]" if ":" in address else address
    print(f"mullwork: serving at http://{host}:{port}/mcp", file=sys.stderr, flush=True)


async def _drain(runs: Runs, seconds: float, signals: AsyncIterator[object]) -> None:
    """A second signal cuts it short."""

    async def drain() -> None:
        await runs.drain(seconds)
        group.cancel_scope.cancel()

    async with anyio.create_task_group() as group:
        group.start_soon(drain)
        await anext(signals)
        group.cancel_scope.cancel()
