"""MCP servers' tools, for strategies to use. The MCP client is imported when one is started."""

from mullwork.bridge.connection import Connection
from mullwork.bridge.settings import McpServer, ServerEntry
from mullwork.bridge.toolbox import Bridge

__all__ = ["Bridge", "Connection", "McpServer", "ServerEntry"]
