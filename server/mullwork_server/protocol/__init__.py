"""Mullwork as an MCP server: its tools, resources, prompts and extensions."""
