"""The tools of one run: built-in ones, functions, and MCP servers."""

from collections.abc import Callable, Sequence

from mullwork.bridge import Bridge, McpServer
from mullwork.core.types.errors import Refused
from mullwork.core.types.tool import Tool
from mullwork.library.tool_servers import ToolServers
from mullwork.tools import LocalTools, as_tool


class RunTools:
    """Gives names to tools that come as objects, since a job and a `Setup` hold only names."""

    def __init__(self, local: Callable[[Sequence[Tool]], LocalTools], servers: ToolServers) -> None:
        self._local = local
        self._engines_servers = servers
        self._servers = dict(servers.named)
        self._shared: list[Tool] = []
        self._private: dict[str, tuple[object, Tool]] = {}

    def share(self, tools: Sequence[object]) -> list[str]:
        """The names of the run's own tools, by which an inner strategy may ask for them too."""
        given = [each if isinstance(each, str | McpServer) else _tool(each) for each in tools]
        self._shared = [each for each in given if isinstance(each, Tool)]
        self._local(self._shared)  # This refuses two of one name.
        return [each.spec.name if isinstance(each, Tool) else self.name_of(each) for each in given]

    def name_of(self, given: object) -> str:
        """For an inner strategy's tool. Another strategy may have another tool of its name."""
        if isinstance(given, str):
            return given
        if isinstance(given, McpServer):
            connection = self._engines_servers.connection_to(given)
            self._servers[connection.entry.name] = connection
            return connection.entry.name
        for name, (known, _) in self._private.items():
            if known is given:
                return name
        tool = _tool(given)
        name = f"{tool.spec.name}#{len(self._private)}"
        self._private[name] = given, tool
        return name

    async def select(self, names: Sequence[str]) -> list[Tool]:
        own = {name: self._private[name][1] for name in names if name in self._private}
        hidden = {tool.spec.name for tool in own.values()} - set(names)
        shared = (tool for tool in self._shared if tool.spec.name not in hidden)
        local = self._local([*shared, *own.values()])
        names = [own[name].spec.name if name in own else name for name in names]
        return await (Bridge(local, self._servers) if self._servers else local).select(names)


def _tool(given: object) -> Tool:
    if isinstance(given, Tool):
        return given
    if not callable(given):
        raise Refused(
            "Each of `tools` must be a name, a function, a Tool or an McpServer, "
            f"not a {type(given).__name__}."
        )
    return as_tool(given)
