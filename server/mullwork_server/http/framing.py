"""How the replies to old clients are framed, where the SDK's way does not serve."""

import json

import anyio
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send


def reads_a_resource(body: bytes) -> bool:
    try:
        return b"resources/read" in body and json.loads(body)["method"] == "resources/read"
    except (ValueError, RecursionError, LookupError, TypeError):
        return False


async def as_plain_json(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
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


async def until(
    closing: anyio.Event, app: ASGIApp, scope: Scope, receive: Receive, send: Send
) -> None:
    """End a stream that would stay open for as long as its client, and hold up the shutdown."""
    is_open = False

    async def send_and_watch(message: Message) -> None:
        nonlocal is_open
        is_open = message.get("more_body", message["type"] == "http.response.start")
        await send(message)

    async def stream() -> None:
        await app(scope, receive, send_and_watch)
        group.cancel_scope.cancel()

    async with anyio.create_task_group() as group:
        group.start_soon(stream)
        await closing.wait()
        group.cancel_scope.cancel()
    if is_open:
        await send({"type": "http.response.body", "body": b""})
