"""`mullwork serve` with the filesystem server from npm, on a temporary folder."""

import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from configuring import write_config
from mullwork.core.types.messages import ToolCall
from mullwork.testing import FakeEndpoint

pytestmark = pytest.mark.outside
PACKAGE = "@modelcontextprotocol/server-filesystem@2026.8.31"
STEPS = [
    {"id": 1, "do": "Read the note.", "depends_on": []},
    {"id": 2, "do": "Save a copy.", "depends_on": [1]},
]


async def test_react_and_plan_read_and_write_through_it(tmp_path):
    note, copy = tmp_path / "note.txt", tmp_path / "copy.txt"
    note.write_text("The code word is heron.")
    # The server gets none of our variables, and npm may need these to reach its registry.
    kept = ("npm_config_", "node_", "http_proxy", "https_proxy", "no_proxy")
    env = {name: value for name, value in os.environ.items() if name.lower().startswith(kept)}
    server = {"command": "npx", "args": ["-y", PACKAGE, str(tmp_path)], "start_timeout": 300}
    write_config(mcp_servers={"disk": server | {"env": env}})

    def respond(request):
        last = request.messages[-1]
        if last.role == "tool":
            return last.content
        if "Do not solve the task yet" in last.content:
            return json.dumps({"steps": STEPS})
        word = last.content.partition("code word is ")[2].partition(".")[0]
        if "final answer" in last.content:
            return f"Copied {word}."
        if last.content.endswith("Save a copy."):
            return ToolCall(name="write_file", arguments={"path": str(copy), "content": word})
        return ToolCall(name="read_text_file", arguments={"path": str(note)})

    with FakeEndpoint(respond) as endpoint:
        launch = StdioServerParameters(
            command=sys.executable,
            args=["-m", "mullwork_server", "serve"],
            env={**os.environ, **endpoint.env},
        )
        async with Client(launch) as client:
            common = {"check": {"regex": "heron"}, "wait": 300}
            read = await client.call_tool(
                "react", {"task": "What is the word?", "tools": ["disk.read_text_file"], **common}
            )
            copied = await client.call_tool(
                "plan", {"task": "Copy the word.", "tools": ["disk"], **common}
            )
    assert read.structured_content["answer"] == "The code word is heron."
    assert copied.structured_content["verdict"] == "verified"
    assert copy.read_text() == "heron"
