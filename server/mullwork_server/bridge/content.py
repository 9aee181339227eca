"""A server's tools and results, in the form that a model is given."""

import json
from typing import TYPE_CHECKING, Any

from mullwork.core.json_schema import compile_schema
from mullwork.core.types.errors import Refused
from mullwork.core.types.model import ToolSpec
from mullwork.models.http.redaction import Redactor

if TYPE_CHECKING:
    from mcp.types import CallToolResult
    from mcp.types import Tool as RemoteTool


def spec_of(remote: "RemoteTool", redactor: Redactor) -> ToolSpec:
    description = redactor.reply(remote.description or "")
    schema = json.loads(redactor.reply(json.dumps(remote.input_schema)))
    return ToolSpec(name=remote.name, description=description, parameters=_checkable(schema))


def _checkable(given: dict[str, Any]) -> dict[str, Any]:
    """As much of a schema as we can validate by. The server checks the rest itself."""
    schema = {"type": "object", "properties": {}} | given
    for candidate in (schema, _without_patterns(schema)):
        try:
            compile_schema(candidate)
        except Refused:
            continue
        return dict(candidate)
    names = schema["properties"] if isinstance(schema["properties"], dict) else {}
    return {"type": "object", "properties": {name: {} for name in names}}


def _without_patterns(node: Any) -> Any:
    """Ours run in linear time, so they lack the look-around that servers' often have."""
    if isinstance(node, list):
        return [_without_patterns(item) for item in node]
    if not isinstance(node, dict):
        return node
    return {
        key: _without_patterns(value)
        for key, value in node.items()
        if not (key == "pattern" and isinstance(value, str))
    }


def text_of(result: "CallToolResult") -> str:
    parts = [_described(block) for block in result.content]
    has_text = any(block.type == "text" and block.text.strip() for block in result.content)
    if result.structured_content is not None and not has_text:
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return "\n".join(filter(None, parts))


def _described(block: Any) -> str:
    if block.type == "text":
        return str(block.text)
    if block.type == "resource_link":
        return f"[A link to {block.name}: {block.uri}]"
    if block.type != "resource":
        return f"[Not shown: {block.type}, {block.mime_type}, {_size(block.data)}]"
    resource = block.resource
    if hasattr(resource, "text"):
        return f"[{resource.uri}]\n{resource.text}"
    return f"[Not shown: {resource.uri}, {resource.mime_type or 'binary'}, {_size(resource.blob)}]"


def _size(base64: str) -> str:
    return f"{len(base64.rstrip('=')) * 3 // 4:,} bytes"
