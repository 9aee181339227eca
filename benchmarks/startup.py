"""Time from launch to the tool list. The target is 1.3 times that of a bare SDK server.

python benchmarks/startup.py [LAUNCHES]
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from harness import isolated_env
from mcp.types import Tool

TARGET_RATIO = 1.3
MAX_LIST_CHARS = 16_000
"""The target for the default tool list, as `list_size` counts it."""
LAUNCHES = 15
BARE = '''
from mcp.server import MCPServer

server = MCPServer("bare")


@server.tool()
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


server.run()
'''
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}


class Launch(NamedTuple):
    seconds: float
    cpu_seconds: float
    """Less sensitive to load on the machine than wall time."""
    tools: list[dict[str, Any]]


def cpu_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def launch(command: list[str], env: dict[str, str]) -> Launch:
    began, cpu = time.perf_counter(), cpu_of_children()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=env, text=True, bufsize=1, **pipes) as server:

        def send(**message: object) -> None:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin)

        send(id=1, method="initialize", params=HELLO)
        server.stdout.readline()
        send(method="notifications/initialized")
        send(id=2, method="tools/list")
        tools = json.loads(server.stdout.readline())["result"]["tools"]
        seconds = time.perf_counter() - began
        server.kill()  # So that its exit is not counted.
    return Launch(seconds, cpu_of_children() - cpu, tools)


def list_size(tools: Iterable[Tool]) -> int:
    """The characters that a calling model reads: names, descriptions and input schemas."""
    read = {"name", "description", "input_schema"}
    listed = [tool.model_dump(by_alias=True, include=read) for tool in tools]
    return len(json.dumps(listed, separators=(",", ":")))


def main() -> int:
    count = int(sys.argv[1]) if sys.argv[1:] else LAUNCHES
    mullwork = shutil.which("mullwork", path=sysconfig.get_path("scripts")) or "mullwork"
    with tempfile.TemporaryDirectory() as home:
        config = '[models.fast]\nmodel = "m"\nbase_url = "http://127.0.0.1:9/v1"\n'
        env = isolated_env(Path(home), config)
        commands = ([sys.executable, "-c", BARE], [mullwork, "serve"])
        # Alternate, so that both see the same load. The first round fills the caches.
        rounds = [[launch(command, env) for command in commands] for _ in range(count + 1)][1:]
    ratios = {}
    for measure in ("seconds", "cpu_seconds"):
        bare, ours = (
            statistics.median(getattr(each, measure) for each in launches)
            for launches in zip(*rounds, strict=True)
        )
        ratios[measure] = ours / bare if bare else float("nan")
        print(f"{measure}: bare {bare:.3f}, mullwork {ours:.3f}, {ratios[measure]:.2f} times")
    size = list_size(Tool.model_validate(tool) for tool in rounds[0][1].tools)
    print(f"medians of {count} launches; the target is {TARGET_RATIO} times")
    print(f"tool list: {size:,} characters; the target is {MAX_LIST_CHARS:,}")
    return int(ratios["seconds"] > TARGET_RATIO or size > MAX_LIST_CHARS)


if __name__ == "__main__":
    sys.exit(main())
