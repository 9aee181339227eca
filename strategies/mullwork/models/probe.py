"""Try a model as a run would, and say how to fix what fails."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import anyio

from mullwork.core.types.errors import (
    FatalModelError,
    MullworkError,
    Refused,
    ToolsUnsupported,
    unknown_name,
)
from mullwork.core.types.messages import user
from mullwork.core.types.model import Model, Reply, Request, ToolSpec
from mullwork.models.lenient_json import as_dict, load_json
from mullwork.models.registry import Models, WithFallback

if TYPE_CHECKING:
    from mullwork.models.window import Window

PROBE_SECONDS = 60.0
_SMALL_WINDOW = 16_000
_MAX_TOKENS = 256
_SCHEMA = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}


@dataclass(frozen=True)
class Finding:
    """The result of one diagnostic: what was found, and how to fix it."""

    ok: bool
    """False only if runs cannot work. A problem that they work around is ok, and has a `fix`."""
    what: str
    fix: str = ""


async def probe(models: Models, name: str | None = None) -> list[Finding]:
    """Test a model's chat, tools and JSON mode in three short requests. Skips its fallback."""
    from mullwork.models.client import Client

    try:
        model = models.get(name)
    except Refused as error:
        return [Finding(False, "the model is not set up", str(error))]
    model = model.primary if isinstance(model, WithFallback) else model
    endpoint, wanted = None, ""
    if isinstance(model, Client):
        endpoint, wanted = model.endpoint, model.profile.model
        model = Client(model.name, model.profile, endpoint)  # one with no learned settings
    timeout = PROBE_SECONDS if endpoint else None  # an embedded model may have to download
    try:
        reply = await _ask(model, Request(messages=(user("Reply with: ok"),)), timeout)
    except MullworkError as error:
        fix, is_fatal = str(error), isinstance(error, FatalModelError)
        names = await endpoint.model_names() if endpoint and is_fatal else []
        if names and not {wanted, f"{wanted}:latest"} & set(names):  # Ollama adds a tag
            fix += f" {unknown_name('model', wanted, names)[:1000]}"
        return [Finding(False, "the model does not answer", fix.strip())]
    where = f"{endpoint.address} is reachable and accepts the key" if endpoint else "it loads"
    return [
        Finding(True, where),
        Finding(True, "the model answers", " ".join(reply.notes)),
        await _probe_tools(model),
        await _probe_json_mode(model),
        *(_window(model.window) if isinstance(model, Client) else ()),
    ]


def _window(window: "Window") -> Iterator[Finding]:
    if window.is_asked and window.reported:
        fix = "Work with a shell needs more. Raise it at the server (OLLAMA_CONTEXT_LENGTH)."
        what = f"its context window is {window.tokens:,} tokens"
        yield Finding(True, what, fix if window.tokens < _SMALL_WINDOW else "")
    elif window.is_asked:
        what = (
            f"the server does not give its context window, so {window.tokens:,} tokens is assumed"
        )
        yield Finding(True, what, "If that is wrong, set context_tokens in the model's profile.")


async def _ask(model: Model, request: Request, timeout: float | None = PROBE_SECONDS) -> Reply:
    with anyio.move_on_after(timeout):
        return await model.chat(request.model_copy(update={"max_tokens": _MAX_TOKENS}))
    raise MullworkError(f"No reply came in {timeout:g} s. Check whether the server is busy.")


async def _probe_tools(model: Model) -> Finding:
    ping = ToolSpec(name="ping", description="Check the connection.")
    try:
        reply = await _ask(model, Request(messages=(user("Call the ping tool."),), tools=(ping,)))
    except ToolsUnsupported as error:
        return Finding(True, "native tool calls are refused, so they go as text", str(error))
    except MullworkError as error:
        return Finding(False, "a request with tools fails", str(error))
    if reply.tool_calls:
        return Finding(True, "native tool calls work")
    fix = 'If runs never use their tools, pass protocol "text" or use a stronger model.'
    return Finding(True, "tools are accepted, but the model called none", fix)


async def _probe_json_mode(model: Model) -> Finding:
    request = Request(messages=(user('Reply with the JSON {"ok": true}.'),), json_schema=_SCHEMA)
    try:
        reply = await _ask(model, request)
    except MullworkError as error:
        return Finding(False, "a request for JSON fails", str(error))
    if notes := [note for note in reply.notes if "response_format" in note]:
        fix = f"{notes[0]} Answers are still checked."
        return Finding(True, "JSON schema mode is refused", fix)
    with suppress(ValueError):
        if "ok" in as_dict(load_json(reply.text)):
            return Finding(True, "JSON mode works")
    fix = "Answers are still checked, but may take more tries. A stronger model would help."
    return Finding(True, "JSON mode is accepted, but the reply was not that JSON", fix)
