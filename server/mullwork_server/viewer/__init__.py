"""The trace viewer: one page that fetches nothing."""

from typing import Any


def page(trace: dict[str, Any] | None = None) -> str:
    """With a trace, a file to share. Without, the MCP App, which asks its host for the trace."""
    return "<!doctype html><title>Mullwork trace</title>"
