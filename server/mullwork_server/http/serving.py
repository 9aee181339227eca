"""The HTTP server: its listener and shutdown, and the web application that guards MCP."""

import ipaddress
import json
import socket
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

import anyio
import uvicorn
from mcp.server import Server
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import (
    RequestBodyLimitMiddleware,
    TransportSecurityMiddleware,
    TransportSecuritySettings,
)
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mullwork.core.types.errors import MullworkError, Refused
from mullwork_server.http.settings import HttpConfig
from mullwork_server.http.tokens import OWN_TOKEN, Tokens
from mullwork_server.protocol.server import build_server, fix_surrogate_escapes, stop_signals
from mullwork_server.protocol.session import Session
from mullwork_server.runs.service import Runs, open_runs
from mullwork_server.services import open_services

_LAST_REPLIES_SECONDS = 3
_KEEP_ALIVE_SECONDS = 75
"""Longer than clients and proxies keep an idle connection, so that they are the ones to close."""
MAX_BODY_BYTES = 32 * 1024 * 1024
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_WHY_REFUSED = {
    421: "This Host is not allowed. Add it to `allowed_hosts` under [http] in the config.",
    403: "This Origin is not allowed. Add it to `allowed_origins` under [http] in the config.",
}
_NO_TOKEN = "The token is missing or wrong. Send it as `Authorization: Bearer TOKEN`."


class App:
    """The ASGI application: a health route, and MCP behind the Host, Origin and token checks."""

    def __init__(
        self, server: Server[Any], runs: Runs, tokens: Tokens, security: TransportSecuritySettings
    ) -> None:
        self.sessions = StreamableHTTPSessionManager(
            server, security_settings=security, max_request_body_size=MAX_BODY_BYTES
        )
        self.draining = False
        self.closing = anyio.Event()
        self._runs = runs
        self._tokens = tokens
        self._security = TransportSecurityMiddleware(security)
        self._limited = RequestBodyLimitMiddleware(self._mcp, MAX_BODY_BYTES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = await self._health_or_refusal(Request(scope)) or self._limited
        await answer(scope, receive, send)

    async def _health_or_refusal(self, request: Request) -> Response | None:
        path = request.scope["path"].rstrip("/")
        if path == "/health":
            status = await self._health()
            return JSONResponse({"status": status}, 200 if status == "ok" else 503)
        if path != "/mcp":
            return JSONResponse({"error": "There is nothing here. MCP is at /mcp."}, 404)
        if refused := await self._security.validate_request(request):
            return JSONResponse({"error": _WHY_REFUSED[refused.status_code]}, refused.status_code)
        holder = self._holder(request) if self._tokens else ""
        if holder is None:
            return JSONResponse({"error": _NO_TOKEN}, 401, {"WWW-Authenticate": "Bearer"})
        # The SDK lets only this user go on with a session that this user began.
        request.scope["user"] = AuthenticatedUser(
            AccessToken(token="", client_id=holder, scopes=[])
        )
        return None

    async def _health(self) -> str:
        """Anyone may ask, so it gives no details."""
        if self.draining:
            return "draining"
        try:
            await self._runs.ping()
        except MullworkError:
            return "store unavailable"
        return "ok"

    def _holder(self, request: Request) -> str | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        is_bearer = scheme.lower() == "bearer"
        return self._tokens.holder_of(token.strip().encode("latin-1")) if is_bearer else None

    async def _mcp(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            body = fix_surrogate_escapes(await Request(scope, receive).body())
        except ClientDisconnect:
            return
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_fixed() -> Message:
            return unread.pop() if unread else await receive()

        exchange = (scope, receive_fixed, send)
        if scope["method"] == "GET":
            await _stream_until(self.closing, self.sessions.handle_request, *exchange)
        elif _reads_a_resource(body):
            await _as_plain_json(self.sessions.handle_request, *exchange)
        else:
            await self.sessions.handle_request(*exchange)


class _WebServer(uvicorn.Server):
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
                    server = build_server(Session(services, runs), tokens.permissions_of)
                    app = App(server, runs, tokens, _security_settings(config, host))
                    web = _web_server(app)
                    group.start_soon(_serve, web, app, listener)
                    _announce(listener)
                    await anext(signals)
                    app.draining = True
                    # A second signal cuts it short.
                    await _race(lambda: runs.drain(config.drain_seconds), lambda: anext(signals))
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


def _security_settings(config: HttpConfig, bound: str) -> TransportSecuritySettings:
    """A name with no port is allowed on any port."""
    own = [f"[{bound}]" if ":" in bound else bound, socket.gethostname()]
    hosts = [*_LOOPBACK, *own, *config.allowed_hosts]
    pages = [f"{scheme}://{host}" for scheme in ("http", "https") for host in _LOOPBACK]
    return TransportSecuritySettings(
        allowed_hosts=[*hosts, *(f"{host}:*" for host in hosts)],
        allowed_origins=[
            *pages,
            *(f"{page}:*" for page in pages),
            *(origin.rstrip("/") for origin in config.allowed_origins),
        ],
    )


def _web_server(app: App) -> _WebServer:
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
    return _WebServer(config)


async def _serve(web: _WebServer, app: App, listener: socket.socket) -> None:
    async with app.sessions.run():
        await web.serve([listener])


def _announce(listener: socket.socket) -> None:
    address, port = listener.getsockname()[:2]
    host = f"[{address}]" if ":" in address else address
    print(f"mullwork: serving at http://{host}:{port}/mcp", file=sys.stderr, flush=True)


async def _race(*works: Callable[[], Awaitable[object]]) -> None:
    """Return when the first of them does, and cancel the rest."""

    async def run(work: Callable[[], Awaitable[object]]) -> None:
        await work()
        group.cancel_scope.cancel()

    async with anyio.create_task_group() as group:
        for work in works:
            group.start_soon(run, work)


def _reads_a_resource(body: bytes) -> bool:
    try:
        return b"resources/read" in body and json.loads(body)["method"] == "resources/read"
    except (ValueError, RecursionError, LookupError, TypeError):
        return False


async def _as_plain_json(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """Unwrap a stream of one event. A trace can pass 1 MiB, which the SDK's client refuses."""
    held: list[Message] = []

    async def hold(message: Message) -> None:
        held.append(message)

    await app(scope, receive, hold)
    lines = b"".join(message.get("body", b"") for message in held).splitlines()
    events = [line.removeprefix(b"data:") for line in lines if line.startswith(b"data:")]
    if events and Headers(raw=held[0]["headers"])["content-type"].startswith("text/event-stream"):
        await Response(events[-1], media_type="application/json")(scope, receive, send)
        return
    for message in held:
        await send(message)


async def _stream_until(
    closing: anyio.Event, app: ASGIApp, scope: Scope, receive: Receive, send: Send
) -> None:
    """End a stream that would stay open for as long as its client, and hold up the shutdown."""
    is_open = False

    async def send_and_watch(message: Message) -> None:
        nonlocal is_open
        is_open = message.get("more_body", message["type"] == "http.response.start")
        await send(message)

    await _race(lambda: app(scope, receive, send_and_watch), closing.wait)
    if is_open:
        await send({"type": "http.response.body", "body": b""})
