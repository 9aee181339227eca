"""Kept-alive HTTP connections to one endpoint."""

import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import anyio
import httpx

from mullwork.models.failures import Failure, Kind

MAX_REPLY_BYTES = 16 * 1024 * 1024
CONNECT_SECONDS = 10.0
_AT_ONCE_SECONDS = 2.0
_parsed = lru_cache(64)(httpx.URL)


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    content: bytes


class Connections:
    """A transport for each request in flight.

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
                self._tls = httpx.create_ssl_context() if secure else unused
            return httpx.AsyncHTTPTransport(verify=self._tls, proxy=self._proxy)
        except ImportError:
            text = "a SOCKS proxy is set: run `pip install socksio`, or add the host to NO_PROXY"
        except (ValueError, httpx.InvalidURL):
            text = "the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not a usable URL"
        except OSError as error:
            text = f"SSL_CERT_FILE or SSL_CERT_DIR cannot be read ({error})"
        raise Failure(Kind.UNREACHABLE, text)


async def _exchange(
    transport: httpx.AsyncHTTPTransport, url: str, headers: Mapping[str, str], content: bytes | None
) -> Response:
    began, response = anyio.current_time(), None
    try:
        request = httpx.Request(
            "GET" if content is None else "POST",
            _parsed(url),
            headers={name: value.encode() for name, value in headers.items()},  # type: ignore[arg-type]
            content=content,
            extensions={"timeout": {"connect": CONNECT_SECONDS}},
        )
        response = await transport.handle_async_request(request)
        return Response(response.status_code, response.headers, await _read(response))
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
        raise Failure(Kind.UNREACHABLE, f"cannot connect ({_reason(error)})") from None
    except (httpx.InvalidURL, httpx.LocalProtocolError, UnicodeError):
        raise Failure(Kind.PATH, "the URL or a header has a character that HTTP forbids") from None
    except (httpx.HTTPError, OSError) as error:
        # A kept-alive connection that the server has closed breaks at once, with nothing done.
        begun = response.is_success if response else anyio.current_time() - began > _AT_ONCE_SECONDS
        text = f"the connection broke ({_reason(error)})"
        raise Failure(Kind.PASSING, text, may_be_billed=begun) from None


async def _read(response: httpx.Response) -> bytes:
    content = bytearray()
    async for chunk in response.aiter_bytes():
        content += chunk
        if len(content) > MAX_REPLY_BYTES:
            text = f"the reply is over {MAX_REPLY_BYTES >> 20} MiB"
            raise Failure(Kind.REFUSED, text, 200, may_be_billed=True)
    return bytes(content)


def _reason(error: Exception) -> str:
    return str(error)[:300] or type(error).__name__
