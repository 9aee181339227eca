"""Tool calls, however a server spelt them."""

import json
from collections.abc import Sequence
from typing import Any

from mullwork.core.types.messages import ToolCall
from mullwork.core.types.model import Request
from mullwork.models import loose
from mullwork.models.history import keep_echo, mint_id, wire_name
from mullwork.parsing.call_markup import bare_name
from mullwork.parsing.tool_calls import calls_in_text


def sent_call(sent: Any, origin: str) -> ToolCall:
    """An item of a message's `tool_calls`."""
    call = loose.table(sent)
    function = loose.table(call.get("function")) or call
    arguments, error = _arguments(function.get("arguments", function.get("parameters")))
    return ToolCall(
        id=loose.string(call.get("id")),
        name=loose.string(function.get("name")).strip(),
        arguments=arguments,
        error=error,
        echo=keep_echo(call, ("extra_content",), origin),
    )


def written_calls(text: str, request: Request) -> tuple[str, list[ToolCall]]:
    """The calls that the server left as content, and the text before them."""
    renamed = [tool.model_copy(update={"name": wire_name(tool.name)}) for tool in request.tools]
    before, calls = calls_in_text(text, [*request.tools, *renamed], request.messages)
    return before, list(map(_storable, calls))


def with_names_and_ids(calls: Sequence[ToolCall], request: Request) -> tuple[ToolCall, ...]:
    """Calls under the caller's names, each with an id of its own."""
    names = {wire_name(tool.name): tool.name for tool in request.tools}
    taken = {call.id for message in request.messages for call in message.tool_calls}
    named = []
    for call in calls:
        name, call_id = names.get(call.name) or names.get(bare_name(call.name), call.name), call.id
        while not call_id.strip() or call_id in taken:
            call_id = mint_id(f"{call_id} {len(taken)}")
        taken.add(call_id)
        error = call.error if name else 'The call has no "name", or is not valid JSON.'
        named.append(
            call.model_copy(update={"id": call_id, "name": name or "unnamed", "error": error})
        )
    return tuple(named)


def _storable(call: ToolCall) -> ToolCall:
    arguments, error = _arguments(json.dumps(call.arguments))
    return call.model_copy(update={"arguments": arguments, "error": call.error or error})


def _arguments(sent: Any) -> tuple[dict[str, Any], str | None]:
    """Broken arguments are never repaired: a guess would be run."""
    try:
        for _ in range(2):  # some servers encode them twice
            if isinstance(sent, str):
                sent = loose.load(sent) if sent.strip() else None
    except ValueError as error:
        return {}, f"The arguments are not valid JSON ({error}). Send the call again."
    if sent is None or sent == [] or isinstance(sent, dict):
        return sent or {}, None
    return {}, "The arguments must be a JSON object. Send the call again."
