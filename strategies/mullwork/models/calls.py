"""Tool calls, however a server spelt them."""

import re
from typing import Any

from mullwork.core.messages import ToolCall
from mullwork.core.model import Request
from mullwork.models import loose
from mullwork.models.history import keep_echo, mint_id, wire_name

_OPENER = re.compile(r"<tool_call>|\[TOOL_CALLS\]|\[TOOL_REQUEST\]|<\|python_tag\|>|<function=")
_CLOSER = re.compile(r"</tool_call>|\[END_TOOL_REQUEST\]|</function>|<\|eo[mt]_id\|>")
_FENCE = re.compile(r"\A```\w*|```\Z")
_BEFORE_ARGUMENTS = re.compile(r"([\w.-]{1,128})\s*(?:>|\[ARGS\]|(?=\{))")


def read_calls(sent: list[Any], request: Request, origin: str) -> tuple[ToolCall, ...]:
    """Calls under the caller's names, each with an id of its own and a table of arguments."""
    names = {wire_name(tool.name): tool.name for tool in request.tools}
    taken = {call.id for message in request.messages for call in message.tool_calls}
    calls = []
    for call in map(loose.table, sent):
        function = loose.table(call.get("function")) or call
        name = loose.string(function.get("name")).strip()
        call_id = loose.string(call.get("id"))
        while not call_id.strip() or call_id in taken:
            call_id = mint_id(f"{call_id} {len(taken)}")
        taken.add(call_id)
        arguments, error = _arguments(function.get("arguments", function.get("parameters")))
        calls.append(
            ToolCall(
                id=call_id,
                name=names.get(name, name) or "unnamed",
                arguments=arguments,
                error=error if name else 'The call has no "name", or is not valid JSON.',
                echo=keep_echo(call, ("extra_content",), origin),
            )
        )
    return tuple(calls)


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


def calls_in_text(text: str, request: Request) -> tuple[str, list[Any]]:
    """Calls that the server left as content, and the text before them."""
    offered = {name: tool for tool in request.tools for name in (tool.name, wire_name(tool.name))}
    opener = _OPENER.search(text)
    before = text[: opener.start()] if opener else text
    if opener and before.count("`") % 2 == 0:  # markup inside code is an example
        blocks = (_CLOSER.split(block)[0].strip() for block in _OPENER.split(text)[1:])
        schemas = {name: tool.parameters for name, tool in offered.items()}
        found = [call for block in blocks if block for call in _block(block, schemas)]
        return before.strip(), found or [{}]
    found = _json_calls(text)
    if found and all(
        loose.string(call.get("name")) in offered and call.keys() & {"arguments", "parameters"}
        for call in found
    ):
        return "", found
    return text, []


def _json_calls(text: str) -> list[dict[str, Any]]:
    try:
        value = loose.load(_FENCE.sub("", text.strip()))
    except ValueError:
        return []
    calls = map(loose.table, value if isinstance(value, list) else [value])
    return [loose.table(call.get("function")) or call for call in calls]


def _block(block: str, schemas: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    if found := _json_calls(block):
        return found
    if head := _BEFORE_ARGUMENTS.match(block):
        name, rest = head[1], block[head.end() :]
        tagged = "<parameter=" in rest
        return [{"name": name, "arguments": _tags(rest, schemas.get(name, {})) if tagged else rest}]
    named = re.search(r'"name"\s*:\s*"([^"]{1,128})"', block)
    return [{"name": named[1] if named else "", "arguments": block}]


def _tags(text: str, schema: dict[str, Any]) -> dict[str, Any]:
    """Arguments written as <parameter=NAME>value</parameter>."""
    arguments: dict[str, Any] = {}
    for part in text.split("<parameter=")[1:]:
        name, _, rest = part.partition(">")
        value = rest.partition("</parameter>")[0].removeprefix("\n").removesuffix("\n")
        wanted = loose.table(loose.table(schema.get("properties")).get(name)).get("type")
        try:
            arguments[name] = value if wanted == "string" else loose.load(value)
        except ValueError:
            arguments[name] = value
    return arguments
