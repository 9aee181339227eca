"""A fake OpenAI-compatible endpoint on a real socket."""

import json
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack
from typing import Any, Self
from urllib.parse import urlsplit

from anyio.from_thread import start_blocking_portal

from mullwork.core.types.errors import FatalModelError, ModelError, ToolsUnsupported
from mullwork.core.types.messages import Image, Message, ToolCall
from mullwork.core.types.model import Reply, Request, ToolSpec
from mullwork.testing.loopback import HttpReply, LoopbackServer, RawReply, Reset
from mullwork.testing.model import FakeAnswer, build_reply, count_tokens

EndpointAnswer = FakeAnswer | RawReply


class Received(Request):
    """A request that a FakeEndpoint received: parsed, and with its raw path, headers and body."""

    model: str = ""
    path: str = ""
    headers: dict[str, str] = {}
    """With names in lower case."""
    body: dict[str, Any] = {}


class FakeEndpoint:
    """An HTTP server on loopback that answers with `respond`, for the length of a `with` block.

    `respond` is as for FakeModel, and may also return an HttpReply, a Reset or a Stall. Each
    request has its own thread, so one may block without holding up the others. A ModelError,
    ToolsUnsupported or FatalModelError that it raises is sent as the matching refusal. Any other
    exception is a bug in the test: the request is refused, and leaving the block raises it.
    """

    def __init__(
        self,
        respond: str | Callable[[Received], EndpointAnswer | Awaitable[EndpointAnswer]],
        *,
        delay: float = 0,
        model: str = "fake",
        usd_per_token: float | None = None,
        embed: Callable[[str], Sequence[float]] | None = None,
        context_tokens: int = 100_000,
    ) -> None:
        self.model = model
        self.requests: list[Received] = []
        """Every chat request, in order of arrival."""
        self._respond = respond
        self._delay = delay
        self._usd_per_token = usd_per_token
        self._embed = embed
        self._context_tokens = context_tokens
        self._exceptions: list[Exception] = []
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self._portal = self._stack.enter_context(start_blocking_portal())
        self._stack.callback(self._portal.call, self._portal.stop, True)
        self._server = LoopbackServer(self._answer)
        self._stack.callback(self._server.stop)
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}/v1"
        return self

    def __exit__(self, *exc_info: object) -> None:
        exceptions = self._exceptions.copy()
        self._stack.close()
        if exceptions:
            raise exceptions[0]

    @property
    def env(self) -> dict[str, str]:
        """The variables that point Mullwork at this endpoint."""
        return {"OPENAI_BASE_URL": self.url, "MULLWORK_MODEL": self.model}

    @property
    def bodies(self) -> list[dict[str, Any]]:
        return [request.body for request in self.requests]

    @property
    def headers(self) -> list[dict[str, str]]:
        return [request.headers for request in self.requests]

    def _answer(self, path: str, headers: dict[str, str], body: bytes) -> RawReply:
        route = urlsplit(path).path
        try:
            if route == "/v1/chat/completions":
                return self._chat(_read_request(path, headers, json.loads(body)))
            if route == "/v1/embeddings" and self._embed:
                return _embeddings(self._embed, json.loads(body))
        except ToolsUnsupported:
            return _refusal(400, "This model does not support tools.")
        except ModelError as error:
            return _refusal(400, str(error))
        except FatalModelError as error:
            return _refusal(401, str(error))
        except Exception as error:
            self._exceptions.append(error)
            return _refusal(401, f"The fake endpoint raised {error!r}")
        if route == "/v1/models":
            listed = {"id": self.model, "object": "model", "created": 0, "owned_by": "test"}
            window = {"max_model_len": self._context_tokens}
            return HttpReply(body={"object": "list", "data": [listed | window]})
        return _refusal(404, f"No such route: {route}")

    def _chat(self, request: Received) -> RawReply:
        self.requests.append(request)
        if self._delay and self._server.closed.wait(self._delay):
            return Reset()
        replies = []
        for _ in range(request.body.get("n") or 1):
            answer = self._respond(request) if callable(self._respond) else self._respond
            if isinstance(answer, Awaitable):
                answer = self._portal.call(_awaited, answer)
            if isinstance(answer, RawReply):
                return answer
            replies.append(build_reply(answer, request, request.model, self._usd_per_token))
        body = _completion(replies)
        if request.body.get("stream"):
            return HttpReply(200, {"content-type": "text/event-stream"}, _event_stream(body))
        return HttpReply(body=body)


async def _awaited(answer: Awaitable[EndpointAnswer]) -> EndpointAnswer:
    return await answer


def _embeddings(embed: Callable[[str], Sequence[float]], body: dict[str, Any]) -> HttpReply:
    texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
    tokens = sum(map(count_tokens, texts))
    data = [
        {"object": "embedding", "index": index, "embedding": list(embed(text))}
        for index, text in enumerate(texts)
    ]
    usage = {"prompt_tokens": tokens, "total_tokens": tokens}
    return HttpReply(body={"object": "list", "model": body["model"], "data": data, "usage": usage})


def _refusal(status: int, message: str) -> HttpReply:
    return HttpReply(status, body={"error": {"message": message}})


def _read_request(path: str, headers: dict[str, str], body: dict[str, Any]) -> Received:
    shape = (body.get("response_format") or {}).get("json_schema") or {}
    functions = [tool["function"] for tool in body.get("tools") or ()]
    return Received(
        messages=tuple(map(_read_message, body["messages"])),
        tools=tuple(
            ToolSpec(**{key: f[key] for key in ToolSpec.model_fields if f.get(key) is not None})
            for f in functions
        ),
        json_schema=shape.get("schema"),
        max_tokens=body.get("max_tokens") or body.get("max_completion_tokens"),
        model=body.get("model", ""),
        path=path,
        headers=headers,
        body=body,
    )


def _read_message(message: dict[str, Any]) -> Message:
    content, urls = message.get("content") or "", []
    if isinstance(content, list):
        urls = [part["image_url"]["url"] for part in content if "image_url" in part]
        content = "".join(part.get("text", "") for part in content)
    return Message(
        role="system" if message["role"] == "developer" else message["role"],
        content=content,
        images=tuple(Image(source="", data=url.partition(",")[2], pixels=0) for url in urls),
        tool_call_id=message.get("tool_call_id"),
        tool_calls=tuple(
            ToolCall(
                id=call["id"],
                name=call["function"]["name"],
                arguments=json.loads(call["function"]["arguments"]),
            )
            for call in message.get("tool_calls") or ()
        ),
    )


def _completion(replies: Sequence[Reply]) -> dict[str, Any]:
    """A chat completion with one choice for each reply."""
    first = replies[0]
    written = sum(reply.spend.output_tokens for reply in replies)
    usage: dict[str, Any] = {
        "prompt_tokens": first.spend.input_tokens,
        "completion_tokens": written,
        "total_tokens": first.spend.input_tokens + written,
        "prompt_tokens_details": {"cached_tokens": first.spend.cached_tokens},
    }
    if first.spend.usd is not None:
        usage["cost"] = sum(reply.spend.usd or 0 for reply in replies)
    return {
        "id": "chatcmpl-fake",
        "object": "chat.completion",
        "created": 0,
        "model": first.model,
        "choices": [_choice(index, reply) for index, reply in enumerate(replies)],
        "usage": usage,
    }


def _event_stream(body: dict[str, Any]) -> str:
    """A completion as server-sent events, for a client that asked for a stream."""
    choices = [
        {"index": c["index"], "delta": c["message"], "finish_reason": c["finish_reason"]}
        for c in body["choices"]
    ]
    chunk = {**body, "object": "chat.completion.chunk", "choices": choices}
    return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"


def _choice(index: int, reply: Reply) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": reply.text}
    if reply.reasoning:
        message["reasoning_content"] = reply.reasoning
    if reply.tool_calls:
        message["tool_calls"] = [
            {
                "index": position,
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.arguments)},
            }
            for position, call in enumerate(reply.tool_calls)
        ]
    finish = "length" if reply.cut_off else "tool_calls" if reply.tool_calls else "stop"
    return {"index": index, "message": message, "finish_reason": finish}
