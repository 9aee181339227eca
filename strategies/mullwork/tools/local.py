"""The toolbox of tools that need no server."""

from collections.abc import Sequence

from mullwork.core.types.errors import Refused, unknown_name
from mullwork.core.types.tool import Tool
from mullwork.tools.arithmetic import calculator
from mullwork.tools.files import FileTools
from mullwork.tools.functions import as_tool
from mullwork.workspace import Workspace

_FILE_TOOLS = ("read_file", "list_files", "search_files")


class LocalTools:
    """The built-in tools and the caller's own. One of `extra` replaces a built-in of its name."""

    def __init__(self, workspace: Workspace | None, extra: Sequence[Tool] = ()) -> None:
        self._workspace = workspace
        self._extra = {tool.spec.name: tool for tool in extra}
        if len(self._extra) < len(extra):
            raise Refused("Two tools have the same name. Rename one with as_tool(name=…).")

    @property
    def names(self) -> list[str]:
        """All that `select` knows. The file tools are listed even without a workspace."""
        return list(dict.fromkeys(["calculator", "files", *_FILE_TOOLS, *self._extra]))

    async def select(self, names: Sequence[str]) -> list[Tool]:
        wanted: list[str] = []
        for name in names:
            wanted += _FILE_TOOLS if name == "files" and name not in self._extra else [name]
        return [self._tool(name) for name in dict.fromkeys(wanted)]

    def _tool(self, name: str) -> Tool:
        if name in self._extra:
            return self._extra[name]
        if name == "calculator":
            return as_tool(calculator, read_only=True)
        if name not in _FILE_TOOLS:
            raise Refused(unknown_name("tool", name, self.names))
        if self._workspace is None:
            raise Refused(
                "The file tools need a workspace. Set MULLWORK_WORKSPACE to the folder that they "
                "may read, or start the server in a workspace that the config names."
            )
        return as_tool(getattr(FileTools(self._workspace), name), read_only=True)
