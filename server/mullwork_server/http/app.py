"""The web application: a health route, and MCP behind the Host, Origin and token checks."""

import socket
from typing import Any

import anyio
from mcp.server import Server
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import (
    RequestBodyLimitMiddleware,
    TransportSecurityMiddleware,
    TransportSecuritySettings,
)
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Message, Receive, Scope, Send

from mullwork.core.types.errors import MullworkError
from mullwork_server.http import framing
from mullwork_server.http.settings import HttpConfig
from mullwork_server.http.tokens import Tokens
from mullwork_server.protocol.surrogates import mended
from mullwork_server.runs.service import Runs

MOST_BODY_BYTES = 32 * 1024 * 1024
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_WHY_REFUSED = {
    421: "This Host is not allowed. Add it to `allowed_hosts` under [http] in the config.",
    403: "This Origin is not allowed. Add it to `allowed_origins` under [http] in the config.",
}
_NO_TOKEN = "The token is missing or wrong. Send it as `Authorization: Bearer TOKEN`."


def allowing(config: HttpConfig, bound: str) -> TransportSecuritySettings:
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


class App:
    def __init__(
        self, server: Server[Any], runs: Runs, tokens: Tokens, security: TransportSecuritySettings
    ) -> None:
        self.sessions = StreamableHTTPSessionManager(
            server, security_settings=security, max_request_body_size=MOST_BODY_BYTES
        )
        self.draining = False
        self.closing = anyio.Event()
        self._runs = runs
        self._tokens = tokens
        self._security = TransportSecurityMiddleware(security)
        self._limited = RequestBodyLimitMiddleware(self._mcp, MOST_BODY_BYTES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = await self._answer_of_our_own(Request(scope)) or self._limited
        await answer(scope, receive, send)

    async def _answer_of_our_own(self, request: Request) -> Response | None:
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
            body = mended(await Request(scope, receive).body())
        except ClientDisconnect:
            return
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_mended() -> Message:
            return unread.pop() if unread else await receive()

        exchange = (scope, receive_mended, send)
        if scope["method"] == "GET":
            await framing.until(self.closing, self.sessions.handle_request, *exchange)
        elif framing.reads_a_resource(body):
            await framing.as_plain_json(self.sessions.handle_request, *exchange)
        else:
            await self.sessions.handle_request(*exchange)
