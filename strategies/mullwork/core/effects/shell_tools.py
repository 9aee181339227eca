"""The local tools, which act in a branch's working copy."""

from collections.abc import Awaitable, Callable
from typing import Any

from mullwork.core.types.errors import ToolError
from mullwork.core.types.model import ToolSpec
from mullwork.core.types.tool import Tool
from mullwork.core.types.working_copy import Folder


def _tool(
    name: str,
    description: str,
    arguments: tuple[str, ...],
    act: Callable[[dict[str, Any], Folder], Awaitable[str]],
) -> Tool:
    async def with_no_copy(given: dict[str, Any]) -> str:
        raise ToolError(f"{name} needs a working copy. Name `shell` in the call's own `tools`.")

    properties = {each: {"type": "string"} for each in arguments}
    parameters = {"type": "object", "properties": properties, "required": list(arguments)}
    spec = ToolSpec(name=name, description=description, parameters=parameters)
    return Tool(spec, with_no_copy, local=act)


SHELL_TOOLS = (
    _tool(
        "shell",
        "Run a command in a new shell at the repository's root. Long output is cut.",
        ("command",),
        lambda given, folder: folder.exec(given["command"]),
    ),
    _tool(
        "edit_file",
        "In a file of the repository, replace `old`, which must occur once, with `new`. "
        "An empty `old` creates the file.",
        ("path", "old", "new"),
        lambda given, folder: folder.edit(given["path"], given["old"], given["new"]),
    ),
)
