"""An endpoint, with its connections and its limit on concurrent requests."""

import base64
import json
import os
import ssl
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import anyio
import httpx
import truststore

from mullwork.core.text import fix_surrogates
from mullwork.core.types.model import current_meter
from mullwork.models.http.address import Address
from mullwork.models.http.failures import Cause, Failure, read_failure
from mullwork.models.http.redaction import Redactor
from mullwork.models.lenient_json import as_dict, as_list, as_str, load_json

MAX_REPLY_BYTES = 16 * 1024 * 1024
MAX_STREAM_BYTES = 8 * MAX_REPLY_BYTES
"""A stream spends some 300 bytes on each token."""
CONNECT_SECONDS = 10.0
_LOOKUP_SECONDS = 5
_MAX_UNBILLED_SECONDS = 2.0
_SLOTS_REGAINED_PER_SUCCESS = 0.5

Joiner = Callable[[str], str]
"""Turns the text of a streamed response into that of one JSON body, in some wire format."""


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    content: bytes


class Throttle:
    """A limit on concurrent requests. It halves on a 429, and climbs back as requests succeed."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._allowed = float(limit)
        self._cuts = 0
        self._slots = anyio.CapacityLimiter(limit)

    async def run(self, send: Callable[[], Awaitable[Response]]) -> Response:
        async with self._slots:
            cuts = self._cuts
            response = await send()
            # Requests that were sent before the last cut say nothing about the new limit.
            if response.status == 429 and cuts == self._cuts:
                self._cuts += 1
                self._allowed = max(1.0, self._allowed / 2)
            elif response.status == 200:
                self._allowed = min(self._limit, self._allowed + _SLOTS_REGAINED_PER_SUCCESS)
            self._slots.total_tokens = int(self._allowed)
            return response


class _ConnectionPool:
    """Keep-alive connections: an httpx transport for each request in flight.

    One shared httpx pool takes time quadratic in its size, and an httpx client would log each
    URL, whose query may hold a key.
    """

    def __init__(self, proxy: str | None) -> None:
        self._proxy = proxy
        self._tls: ssl.SSLContext | None = None
        self._idle: list[httpx.AsyncHTTPTransport] = []
        self._loop: object = None

    async def send(self, url: str, headers: Mapping[str, str], content: bytes | None) -> Response:
        transport = self._take(url)
        try:
            response = await _exchange(transport, url, headers, content)
        except BaseException:
            with anyio.CancelScope(shield=True):
                await transport.aclose()
            raise
        self._idle.append(transport)
        return response

    async def aclose(self) -> None:
        self._forget_other_loops()
        while self._idle:
            await self._idle.pop().aclose()

    def _forget_other_loops(self) -> None:
        """A library user may call `asyncio.run` twice, and a socket belongs to one loop."""
        loop = anyio.lowlevel.current_token().native_token
        if loop is not self._loop:
            self._loop, self._idle = loop, []

    def _take(self, url: str) -> httpx.AsyncHTTPTransport:
        self._forget_other_loops()
        if self._idle:
            return self._idle.pop()
        try:
            if self._tls is None:  # loading the certificates is slow, so do it once or never
                secure = url.startswith("https:")
                unused = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
                self._tls = _trusted_certificates() if secure else unused
            return httpx.AsyncHTTPTransport(verify=self._tls, proxy=self._proxy)
        except ImportError:
            text = "a SOCKS proxy is set: run `pip install socksio`, or add the host to NO_PROXY"
        except (ValueError, httpx.InvalidURL):
            text = "the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not a usable URL"
        except OSError as error:
            text = f"SSL_CERT_FILE or SSL_CERT_DIR cannot be read ({error})"
        raise Failure(Cause.UNREACHABLE, text)


def _trusted_certificates() -> ssl.SSLContext:
    """Those that the operator names, else the system's, where a company puts its own."""
    if os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR"):
        return httpx.create_ssl_context()
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class Endpoint:
    """An address with its credentials. It sends JSON requests, and redacts what comes back."""

    def __init__(
        self,
        address: Address,
        *,
        key: str,
        key_name: str,
        throttle: Throttle,
        redactor: Redactor,
        headers: Mapping[str, str] = {},
        proxy: str | None = None,
    ) -> None:
        self.address = address
        self.key_name = key_name
        self.has_answered = False
        self._headers = {**_standard_headers(address, key), **headers}
        self._connections = _ConnectionPool(proxy)
        self._throttle = throttle
        self._redactor = redactor

    async def ask(
        self, route: str, body: dict[str, Any] | None, timeout: float, join: Joiner = str
    ) -> tuple[dict[str, Any], Mapping[str, str]]:
        """POST `body`, or GET if there is none. Returns the JSON and headers, or raises Failure."""
        content = None if body is None else _encode(body)
        address = self.address
        try:
            return await self._ask_at(address, route, content, timeout, join)
        except Failure as failure:
            known_good = self.has_answered and address == self.address
            if failure.cause is not Cause.PATH or failure.status != 404 or known_good:
                raise
            wrong_path = failure
        try:
            return await self._ask_at(address.with_v1_toggled(), route, content, timeout, join)
        except Failure as failure:
            raise (wrong_path if failure.cause is Cause.PATH else failure) from None

    async def model_names(self) -> list[str]:
        """The models that the endpoint lists, or nothing."""
        with suppress(Failure):
            body, _ = await self.ask("models", None, _LOOKUP_SECONDS)
            return [as_str(as_dict(row).get("id")) for row in as_list(body.get("data"))]
        return []

    async def look_up(
        self, route: str, body: dict[str, Any] | None = None, timeout: float = _LOOKUP_SECONDS
    ) -> dict[str, Any]:
        """A free request to a route of the server's own, beside `/v1`. Empty if it has none.

        Raises Failure if the server cannot be reached, and TimeoutError.
        """
        root = replace(self.address, path=self.address.path.removesuffix("/v1"))
        with anyio.fail_after(timeout):
            content = _encode(body) if body else None
            response = await self._connections.send(root.url(route), self._headers, content)
            with suppress(Failure):
                return self._parse(response)
        return {}

    async def aclose(self) -> None:
        await self._connections.aclose()

    async def _ask_at(
        self, address: Address, route: str, content: bytes | None, timeout: float, join: Joiner
    ) -> tuple[dict[str, Any], Mapping[str, str]]:
        async def send() -> Response:
            meter.in_flight = True
            # The timeout covers the whole exchange, since a server can send blank lines for ever.
            with anyio.fail_after(timeout):
                return await self._connections.send(address.url(route), self._headers, content)

        meter = current_meter()
        meter.in_flight = False
        try:
            response = await self._throttle.run(send)
            body = self._parse(response, content or b"", join)
        except TimeoutError:
            text = f"no reply within the profile's timeout of {timeout:g} s"
            raise Failure(Cause.TRANSIENT, text, may_be_billed=True) from None
        except Failure as failure:
            raise self.redacted(failure) from None
        self.address, self.has_answered = address, True
        return body, response.headers

    def redacted(self, failure: Failure) -> Failure:
        failure.text = self._redactor.error(failure.text)
        failure.labels = self._redactor.error(failure.labels)
        return failure

    def _parse(self, response: Response, sent: bytes = b"", join: Joiner = str) -> dict[str, Any]:
        redactor = self._redactor.for_request(sent.decode())
        text = response.content.decode("utf-8-sig", errors="replace")
        if response.status == 200:
            text = join(text)
        try:
            body = load_json(text, redactor.reply)
        except ValueError:
            body = redactor.reply(text[:100_000])
        if location := response.headers.get("location") if response.status // 100 == 3 else None:
            body = f"redirected to {location.partition('?')[0]}"
        if response.status != 200 or _is_error(body):
            raise read_failure(response.status, response.headers, body)
        if isinstance(body, dict):
            return body
        if text.lstrip().startswith("<") and not self.has_answered:
            raise Failure(Cause.PATH, "it sent a web page, not JSON", 200)
        raise Failure(Cause.TRANSIENT, "the reply is not a JSON object", 200, may_be_billed=True)


def _is_error(body: Any) -> bool:
    first = as_dict(body[0] if isinstance(body, list) and body else body)
    if first.get("error") or first.get("object") == "error":
        return True
    return not first.keys() & {"choices", "data", "output"} and bool(
        first.keys() & {"detail", "message"}
    )


def _encode(body: dict[str, Any]) -> bytes:
    text = json.dumps(body, ensure_ascii=False, separators=(",", ":"), default=str)
    return fix_surrogates(text).encode()  # A prompt may quote parsed JSON, or a plug-in's text.


def _standard_headers(address: Address, key: str) -> dict[str, str]:
    headers = {
        "content-type": "application/json",
        "accept": "application/json",
        "user-agent": "mullwork",
    }
    if address.login:
        login = address.login if ":" in address.login else f"{address.login}:"
        headers["authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
    elif key:
        headers["authorization"] = f"Bearer {key}"
    if key and "/openai/deployments/" in address.path:  # Azure's older URLs
        headers["api-key"] = key
    return headers


async def _exchange(
    transport: httpx.AsyncHTTPTransport, url: str, headers: Mapping[str, str], content: bytes | None
) -> Response:
    began, response = anyio.current_time(), None
    try:
        request = httpx.Request(
            "GET" if content is None else "POST",
            url,
            headers={name: value.encode() for name, value in headers.items()},  # type: ignore[arg-type]
            content=content,
            extensions={"timeout": {"connect": CONNECT_SECONDS}},
        )
        response = await transport.handle_async_request(request)
        return Response(response.status_code, response.headers, await _read(response))
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
        raise Failure(Cause.UNREACHABLE, f"cannot connect ({_reason(error)})") from None
    except (httpx.InvalidURL, httpx.LocalProtocolError, UnicodeError):
        raise Failure(Cause.PATH, "the URL or a header has a character that HTTP forbids") from None
    except (httpx.HTTPError, OSError) as error:
        # A keep-alive connection that the server has closed breaks at once, with nothing billed.
        broke_late = anyio.current_time() - began > _MAX_UNBILLED_SECONDS
        billed = response.is_success if response else broke_late
        text = f"the connection broke ({_reason(error)})"
        raise Failure(Cause.TRANSIENT, text, may_be_billed=billed) from None


async def _read(response: httpx.Response) -> bytes:
    content = bytearray()
    is_stream = "event-stream" in response.headers.get("content-type", "")
    limit = MAX_STREAM_BYTES if is_stream else MAX_REPLY_BYTES
    async for chunk in response.aiter_bytes():
        content += chunk
        if len(content) > limit:
            text = f"the reply is over {limit >> 20} MiB"
            raise Failure(Cause.REFUSED, text, 200, may_be_billed=True)
    return bytes(content)


def _reason(error: Exception) -> str:
    return str(error)[:300] or type(error).__name__
