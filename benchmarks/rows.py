"""A table of 10,000 rows must cost, for each row, about what one of 1,000 does.

    python benchmarks/rows.py [--rows 1000 10000]

Each size gets a new stdio server and a fake endpoint that answers at once. One row in ten is wrong
at first, and one in a hundred stays wrong. Memory is the server's peak resident size, on Linux,
above that after a run of one row.
"""

import argparse
import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import anyio
from harness import exit_code, isolated_env, print_table
from mcp import Client, StdioServerParameters

from mullwork.testing import FakeEndpoint

MAX_RATIO = 1.5
MAX_RESULT_CHARS = 8_000


def respond(request):
    number = int(re.search(r"id: (\d+)", request.text)[1])
    is_wrong = number % 100 == 0 or (number % 10 == 0 and len(request.messages) == 1)
    return json.dumps({"customer": "Acme" if is_wrong else f"Customer {number}"})


def peak_megabytes():
    (pid,) = subprocess.check_output(["pgrep", "-P", str(os.getpid()), "-f", "serve"]).split()
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{int(pid)}/status").read_text())[1]) / 1024


async def label(client, folder, count):
    rows = (f'{n:06},Customer {n},"My order is late, and nobody replies."' for n in range(count))
    (folder / "tickets.csv").write_text("\n".join(["id,name,text", *rows]))
    arguments = {"task": "Who wrote this?", "rows": "tickets.csv", "max_corrections": 1}
    arguments |= {"check": {"grounded": ["customer"]}, "wait": 3_600}
    return await client.call_tool("self_correct", arguments)


async def measure(count):
    with tempfile.TemporaryDirectory() as home, FakeEndpoint(respond) as endpoint:
        (folder := Path(home, "work")).mkdir()
        env = isolated_env(Path(home), f"[ceiling]\ncalls = {max(2 * count, 2_000)}") | endpoint.env
        env["MULLWORK_WORKSPACE"] = str(folder)
        server = StdioServerParameters(
            command=sys.executable, args=["-m", "mullwork_server", "serve"], env=env
        )
        async with Client(server) as client:
            await label(client, folder, 1)
            idle, began = peak_megabytes(), time.monotonic()
            reply = await label(client, folder, count)
            seconds, megabytes = time.monotonic() - began, peak_megabytes() - idle
        data = reply.structured_content["data"]
        with Path(data["table_path"]).open(encoding="utf-8") as table:
            saved = sum(1 for _ in csv.DictReader(table))
    chars = max(len(reply.content[0].text), len(json.dumps(reply.structured_content, indent=2)))
    return count, saved, data["counts"]["verified"], seconds, megabytes, chars


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs=2, default=[1_000, 10_000])
    small, large = results = [anyio.run(measure, count) for count in parser.parse_args().rows]
    shown = [(*row[:3], f"{row[3]:.1f}", f"{row[4]:.0f}", row[5]) for row in results]
    print_table(["rows", "saved", "verified", "seconds", "MB", "characters"], shown)
    most = MAX_RATIO * large[0] / small[0]
    return exit_code(
        {
            "every row is saved": all(row[0] == row[1] for row in results),
            f"time for a row grows by at most {MAX_RATIO}": large[3] <= most * small[3],
            f"memory for a row grows by at most {MAX_RATIO}": large[4] <= most * small[4],
            f"the result is under {MAX_RESULT_CHARS:,} characters": large[5] < MAX_RESULT_CHARS,
        }
    )


if __name__ == "__main__":
    sys.exit(main())
