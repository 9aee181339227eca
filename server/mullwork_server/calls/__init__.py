"""The arguments of a call, and how they become a job. Nothing here knows of MCP."""
