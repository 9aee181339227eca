"""Serving MCP over HTTP, to one user or to a team."""
