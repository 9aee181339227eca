"""One exchange with an endpoint: a JSON object back, or a Failure."""

import base64
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import anyio

from mullwork.core.types.model import current_meter
from mullwork.models import loose
from mullwork.models.address import Address
from mullwork.models.connections import Connections, Response
from mullwork.models.events import is_event_stream, join_events
from mullwork.models.failures import Failure, Kind, read_failure
from mullwork.models.redaction import Redactor
from mullwork.models.throttle import Throttle

_PROPERTIES_SECONDS = 5


@dataclass(frozen=True)
class Answer:
    body: dict[str, Any]
    headers: Mapping[str, str]


class Endpoint:
    """An address with the credentials that belong to it."""

    def __init__(
        self,
        address: Address,
        *,
        key: str,
        key_name: str,
        headers: Mapping[str, str],
        proxy: str | None,
        throttle: Throttle,
        redactor: Redactor,
    ) -> None:
        self.address = address
        self.key_name = key_name
        self.has_answered = False
        self._headers = {**_standard_headers(address, key), **headers}
        self._connections = Connections(proxy)
        self._throttle = throttle
        self._redactor = redactor

    async def ask(self, route: str, body: dict[str, Any] | None, timeout: float) -> Answer:
        """POST `body`, or GET if there is none."""
        content = None if body is None else _encode(body)
        address = self.address
        try:
            return await self._ask(address, route, content, timeout)
        except Failure as failure:
            settled = self.has_answered and address == self.address
            if failure.kind is not Kind.PATH or failure.status != 404 or settled:
                raise
            wrong_path = failure
        try:
            return await self._ask(address.respelt(), route, content, timeout)
        except Failure as failure:
            raise (wrong_path if failure.kind is Kind.PATH else failure) from None

    async def properties(self) -> dict[str, Any]:
        """What a llama.cpp server says of itself, or nothing."""
        root = replace(self.address, path=self.address.path.removesuffix("/v1"))
        with suppress(Failure), anyio.move_on_after(_PROPERTIES_SECONDS):
            return self._read(await self._connections.send(root.url("props"), self._headers, None))
        return {}

    async def aclose(self) -> None:
        await self._connections.aclose()

    async def _ask(
        self, address: Address, route: str, content: bytes | None, timeout: float
    ) -> Answer:
        meter = current_meter()
        meter.in_flight = False
        try:
            async with self._throttle.turn() as turn:
                meter.in_flight = True
                # A clock on the whole exchange: a server can drip blank lines for ever.
                with anyio.fail_after(timeout):
                    url = address.url(route)
                    response = await self._connections.send(url, self._headers, content)
                turn.status = response.status
            answer = Answer(self._read(response, content), response.headers)
        except TimeoutError:
            text = f"no reply within the profile's timeout of {timeout:g} s"
            raise Failure(Kind.PASSING, text, may_be_billed=True) from None
        except Failure as failure:
            raise self.redacted(failure) from None
        self.address, self.has_answered = address, True
        return answer

    def redacted(self, failure: Failure) -> Failure:
        failure.text = self._redactor.error(failure.text)
        failure.labels = self._redactor.error(failure.labels)
        return failure

    def _read(self, response: Response, sent: bytes | None = None) -> dict[str, Any]:
        redactor = self._redactor.for_request((sent or b"").decode())
        text = response.content.decode("utf-8-sig", errors="replace")
        body: Any
        if response.status == 200 and is_event_stream(text):
            text = json.dumps(join_events(text))
        try:
            body = loose.load(text, redactor.reply)
        except ValueError:
            body = redactor.reply(text[:100_000])
        if location := response.headers.get("location") if response.status // 100 == 3 else None:
            body = f"redirected to {location.partition('?')[0]}"
        if response.status != 200 or _is_error(body):
            raise read_failure(response.status, response.headers, body)
        if isinstance(body, dict):
            return body
        if text.lstrip().startswith("<") and not self.has_answered:
            raise Failure(Kind.PATH, "it sent a web page, not JSON", 200)
        raise Failure(Kind.PASSING, "the reply is not a JSON object", 200, may_be_billed=True)


def _is_error(body: Any) -> bool:
    first = loose.table(body[0] if isinstance(body, list) and body else body)
    if first.get("error") or first.get("object") == "error":
        return True
    return not first.keys() & {"choices", "data"} and bool(first.keys() & {"detail", "message"})


def _encode(body: dict[str, Any]) -> bytes:
    text = json.dumps(body, ensure_ascii=False, separators=(",", ":"), default=str)
    return text.encode(errors="replace")  # a lone surrogate has no encoding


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
