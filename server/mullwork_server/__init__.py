"""The MCP server, its config, its store of runs and the command line."""
