"""Many runs over HTTP: 200 at once must all finish, and memory must stay flat over 5,000.

    python benchmarks/load.py [--at-once 200] [--runs 5000]

The model is a fake. Memory is the server's resident size, as `ps` gives it.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import AsyncExitStack
from pathlib import Path

import anyio
from harness import exit_code, isolated_env, print_table
from mcp import Client

from mullwork.testing import FakeEndpoint

CALLERS = 20
MAX_GROWTH = 0.1
"""Of memory, from the first fifth of the runs, when caches are warm, to the end."""


def megabytes(process):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.pid)])) / 1024


async def is_verified(client, task):
    arguments = {"task": task, "check": {"regex": "^42$"}}
    result = (await client.call_tool("self_correct", arguments)).structured_content
    while result and result["status"] == "running":
        result = (
            await client.call_tool("get_run", {"run_id": result["run_id"]})
        ).structured_content
    return bool(result) and result["verdict"] == "verified"


async def count_verified(clients, tasks):
    """Each client makes one call at a time."""
    left, verified = iter(tasks), []

    async def work(client):
        for task in left:
            verified.append(await is_verified(client, task))

    async with anyio.create_task_group() as group:
        for client in clients:
            group.start_soon(work, client)
    return sum(verified)


async def measure(url, server, endpoint, options):
    rows, sizes = [], []

    async def stage(name, callers, tasks):
        began = time.monotonic()
        verified = await count_verified(clients[:callers], tasks)
        endpoint.requests.clear()
        sizes.append(megabytes(server))
        rows.append(
            (name, len(tasks), verified, f"{time.monotonic() - began:.1f}", f"{sizes[-1]:.0f}")
        )

    async with AsyncExitStack() as stack:
        connections = [await stack.enter_async_context(Client(url)) for _ in range(CALLERS)]
        clients = [connections[n % CALLERS] for n in range(max(CALLERS, options.at_once))]
        await stage("at once", options.at_once, [f"Together {n}." for n in range(options.at_once)])
        for fifth in range(1, 6):
            tasks = [f"Task {fifth}.{n}. " + "Some words. " * 200 for n in range(options.runs // 5)]
            await stage(f"to {fifth * len(tasks):,}", CALLERS, tasks)
    print_table(["stage", "runs", "verified", "seconds", "MB after"], rows)
    return exit_code(
        {
            f"{options.at_once} runs at once all finish": rows[0][1] == rows[0][2],
            "every later run finishes": all(row[1] == row[2] for row in rows[1:]),
            f"memory grows by under {MAX_GROWTH:.0%}": sizes[-1] < sizes[1] * (1 + MAX_GROWTH),
        }
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--at-once", type=int, default=200)
    parser.add_argument("--runs", type=int, default=5_000)
    options = parser.parse_args()
    together = threading.Barrier(options.at_once, timeout=120)

    def respond(request):
        if len(request.messages) > 1:
            return "42"
        if "Together" in request.text:
            together.wait()  # No run continues until all of them have started.
        return "41"

    with tempfile.TemporaryDirectory() as home, FakeEndpoint(respond) as endpoint:
        config = (
            f'[models.fake]\nmodel = "fake"\nbase_url = "{endpoint.url}"\n'
            f"concurrency = {options.at_once}\n[runs]\nat_once = {options.at_once}\n"
        )
        env, log = isolated_env(Path(home), config), Path(home, "stderr")
        command = [sys.executable, "-m", "mullwork_server", "serve", "--http", "--port", "0"]
        with log.open("w") as stderr, subprocess.Popen(command, env=env, stderr=stderr) as server:
            try:
                while not (found := re.search(r"(http://\S+/mcp)\s", log.read_text())):
                    if server.poll() is not None:
                        sys.exit(log.read_text())
                    time.sleep(0.1)
                return anyio.run(measure, found[1], server, endpoint, options)
            finally:
                server.terminate()


if __name__ == "__main__":
    sys.exit(main())
