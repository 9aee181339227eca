"""A tool server's result as text and images for a model."""

import base64
import json
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from anyio import to_thread

from mullwork.core.types.errors import Refused
from mullwork.core.types.messages import Image
from mullwork.core.types.tool import MAX_TOOL_IMAGES
from mullwork.workspace.documents import IMAGE, read_document

if TYPE_CHECKING:
    from mcp.types import CallToolResult

# A data URL, or how PNG, JPEG, GIF and WebP files begin in base64.
_ENCODED = re.compile(r"(?:data:[^,]*;base64,|(?=iVBORw0KGgo|/9j/|R0lGOD|UklGR))([\w+/=\s-]{40,})")


async def images_of(result: "CallToolResult", tool: str) -> dict[int, Image]:
    """The first images that can be read, by the place of their blocks."""
    images: dict[int, Image] = {}
    for at, block in enumerate(result.content):
        kind = getattr(getattr(block, "resource", block), "mime_type", None) or ""
        if (
            kind.startswith("image/")
            and (blob := _blob_of(block))
            and len(images) < MAX_TOOL_IMAGES
        ):
            with suppress(Refused, ValueError):
                data, name = base64.b64decode(blob), f"{tool}'s image {len(images) + 1}"
                images[at] = (await to_thread.run_sync(read_document, data, name, IMAGE)).images[0]
    return images


def text_of(result: "CallToolResult", shown_apart: Container[int] = ()) -> str:
    """Its blocks, and its structured content unless the blocks say as much."""
    data = result.structured_content
    blocks = enumerate(result.content)
    parts = ["[An image]" if at in shown_apart else _described(block) for at, block in blocks]
    if data is None:
        return "\n".join(filter(None, parts))
    blobs = {_blob_of(block) for block in result.content} - {""}
    shown = json.dumps(_without_blobs(data, blobs), ensure_ascii=False)
    # The specification has a server repeat its structured content in a text block.
    parts = [part for part in parts if _parsed(part) != data or isinstance(data, str)]
    text = "\n".join(filter(None, parts))
    return text if _only_wraps(data, parts) else f"{text}\n{shown}".lstrip("\n")


def _only_wraps(data: Any, parts: list[str]) -> bool:
    """As the SDKs' `{"result": …}` does a function's text, number or list."""
    values = list(data.values()) if isinstance(data, dict) else [data]
    if len(values) != 1 or not parts:
        return False
    readings = [*parts, *map(_parsed, parts)]
    return values[0] in readings or all(item in readings for item in _items(values[0]))


def _items(value: Any) -> Iterator[Any]:
    for item in value if isinstance(value, list) and value else [value]:
        yield item["text"] if isinstance(item, dict) and item.keys() == {"type", "text"} else item


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text


def _without_blobs(value: Any, blobs: set[str]) -> Any:
    if isinstance(value, list):
        return [_without_blobs(item, blobs) for item in value]
    if isinstance(value, dict):
        if value.get("type") in ("image", "audio") or value.keys() >= {"blob", "uri"}:
            blobs = blobs | {v for key in ("data", "blob") if isinstance(v := value.get(key), str)}
        return {key: _without_blobs(inner, blobs) for key, inner in value.items()}
    if isinstance(value, str) and (encoded := _ENCODED.fullmatch(value)):
        return f"[Not shown: {_size(encoded[1])}]"
    return f"[Not shown: {_size(value)}]" if isinstance(value, str) and value in blobs else value


def _blob_of(block: Any) -> str:
    return str(getattr(block, "data", "") or getattr(getattr(block, "resource", None), "blob", ""))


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


def _size(encoded: str) -> str:
    return f"{len(encoded.rstrip('=')) * 3 // 4:,} bytes"
