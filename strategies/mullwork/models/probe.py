"""Try a model as a run would, and say how to fix what fails."""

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
from mullwork.models.lenient_json import as_dict, as_list, as_str, load_json
from mullwork.models.registry import Models

if TYPE_CHECKING:
    from mullwork.models.http.endpoint import Endpoint

PROBE_SECONDS = 60.0
_CAP = 256
_SHAPE = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}


@dataclass(frozen=True)
class Finding:
    ok: bool
    """False only if runs cannot work. What they can work around is ok, and has a `fix`."""
    what: str
    fix: str = ""


async def probe(models: Models, name: str | None = None) -> list[Finding]:
    """Makes three short chat requests, to the model itself and never to its fallback."""
    try:
        name = models.get(name).name
        model, endpoint = models._alone(name), models._endpoint(name)
    except Refused as error:
        return [Finding(False, "the model is not set up", str(error))]
    patience = PROBE_SECONDS if endpoint else None  # an embedded model may have to download
    try:
        reply = await _ask(model, Request(messages=(user("Reply with: ok"),)), patience)
    except MullworkError as error:
        offer = ""
        if endpoint and isinstance(error, FatalModelError):
            offer = await _on_offer(endpoint, models._profile(name).model)
        return [Finding(False, "the model does not answer", f"{error} {offer}".strip())]
    where = f"{endpoint.address} is reachable and accepts the key" if endpoint else "it loads"
    return [
        Finding(True, where),
        Finding(True, "the model answers", " ".join(reply.notes)),
        await _tools(model),
        await _json_mode(model),
    ]


async def _ask(model: Model, request: Request, patience: float | None = PROBE_SECONDS) -> Reply:
    with anyio.move_on_after(patience):
        return await model.chat(request.model_copy(update={"max_tokens": _CAP}))
    raise MullworkError(f"No reply came in {patience:g} s. Check whether the server is busy.")


async def _on_offer(endpoint: "Endpoint", wanted: str) -> str:
    from mullwork.models.http.failures import Failure

    with suppress(Failure):
        rows = as_list((await endpoint.ask("models", None, 5)).body.get("data"))
        names = [as_str(as_dict(row).get("id")) for row in rows]
        if names and not {wanted, f"{wanted}:latest"} & set(names):  # Ollama adds a tag
            return unknown_name("model", wanted, names)[:1000]
    return ""


async def _tools(model: Model) -> Finding:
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


async def _json_mode(model: Model) -> Finding:
    request = Request(messages=(user('Reply with the JSON {"ok": true}.'),), json_schema=_SHAPE)
    try:
        reply = await _ask(model, request)
    except MullworkError as error:
        return Finding(False, "a request for JSON fails", str(error))
    if notes := [note for note in reply.notes if "response_format" in note]:
        return Finding(
            True, "JSON schema mode is refused", f"{notes[0]} Answers are still checked."
        )
    with suppress(ValueError):
        if "ok" in as_dict(load_json(reply.text)):
            return Finding(True, "JSON mode works")
    fix = "Answers are still checked, but may take more tries. A stronger model would help."
    return Finding(True, "JSON mode is accepted, but the reply was not that JSON", fix)
