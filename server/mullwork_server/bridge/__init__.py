"""Other MCP servers' tools, for strategies to use."""

from mullwork_server.bridge.directory import find_servers, refuse_if_bridged
from mullwork_server.bridge.toolbox import Bridge

__all__ = ["Bridge", "find_servers", "refuse_if_bridged"]
