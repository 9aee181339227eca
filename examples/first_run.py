"""Solve one task through the MCP server, as an assistant would, and show the trace.

It uses the model that you have configured, or else a small embedded one (a 724 MB download).
"""

import json
import os
import sys

import anyio
from mcp import Client, StdioServerParameters

from mullwork import Refused
from mullwork.models import Models
from mullwork_server.config import load_config
from mullwork_server.terminal.tree import print_trace

EMBEDDED = "local:HuggingFaceTB/SmolLM2-360M-Instruct"
CALL = {
    "task": "Write a Python function count_vowels(text) that returns how many vowels the text has. "
    "Capital letters count too.",
    "check": {
        "python": "assert count_vowels('banana') == 3\n"
        "assert count_vowels('OpenAI') == 4\n"
        "assert count_vowels('') == 0"
    },
    "holdout": {"python": "assert count_vowels('Queue ULTRA') == 6"},
    "budget": {"calls": 10, "seconds": 3_600},  # The first run's time includes the download.
}


async def main() -> int:
    env, config = dict(os.environ), load_config()
    if not (Models(config.models, config.single_default).names or env.get("OPENAI_BASE_URL")):
        print(f"No model is configured, so this runs on {EMBEDDED}.")
        env["MULLWORK_MODEL"] = EMBEDDED
    print(f"Calling tree_search with {json.dumps(CALL, indent=2)}\n", flush=True)
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "mullwork_server", "serve"], env=env
    )
    async with Client(server) as client:
        reply = await client.call_tool("tree_search", CALL)
        while (result := reply.structured_content) and result["status"] == "running":
            reply = await client.call_tool("get_run", {"run_id": result["run_id"]})
        if result is None:
            print(reply.content[0].text, file=sys.stderr)
            return 2
        trace = await client.read_resource(result["trace_uri"])
    print_trace(json.loads(trace.contents[0].text))
    return 0 if result["verdict"] == "verified" else 1


if __name__ == "__main__":
    try:
        sys.exit(anyio.run(main))
    except Refused as refusal:
        sys.exit(str(refusal))
