"""What Mullwork itself costs, with the SQLite journal on and a fake endpoint in another process.

    python benchmarks/overhead.py [wall] [cpu] [size]

Calls go through the server's argument parsing and run storage, but not through MCP. Wall time is a
median of 3, and CPU time of 5. CPU time covers the whole process: the HTTP client, the check, and
the fixed cost of validating and storing a run. Memory is Python's peak.
"""

import argparse
import gc
import math
import sys
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count, pairwise
from pathlib import Path
from statistics import median
from typing import Any

import anyio
import httpx
from harness import exit_code, print_table
from local_server import LocalServer, local_server
from scripted_endpoint import REPLY_SECONDS, Endpoint, scripted_endpoint

TARGET_WALL = 1.15
CPU_ROUNDS = 5
TARGET_GROWTH = 15
"""Ten times the input may take this many times the time and memory: linear, plus noise."""
CHECK = {"check": {"regex": "Answer: right"}}
ROUTES = [{"name": "first", "description": "One kind"}, {"name": "second"}]
_JOB_IDS = count()


@dataclass(frozen=True)
class Workload:
    name: str
    tool: str
    calls: int
    critical_path: int
    """How many of the calls must wait for one another, counted from the algorithm."""
    tags: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)

    async def run(self, server: LocalServer) -> None:
        task = f"Work out the answer. [job {next(_JOB_IDS)}] {self.tags}"
        result = await server.call(self.tool, task=task, **self.arguments)
        if result.usage.calls != self.calls:
            raise SystemExit(f"{self.name} made {result.usage.calls} calls, not {self.calls}.")


WORKLOADS = [
    Workload("`react`, one call", "react", 1, 1, "", CHECK),
    Workload("`react`, two tool calls", "react", 3, 3, "", {"tools": ["calculator"]}),
    Workload("`rag`", "rag", 1, 1, "", {"files": ["notes.txt"]}),
    Workload("`retry`, right on try 4", "retry", 4, 4, "[right on 4]", CHECK),
    Workload("`self_correct`, right on try 4", "self_correct", 4, 4, "[right on 4]", CHECK),
    Workload("`vote`, unanimous", "vote", 3, 1),
    Workload("`vote`, one dissent", "vote", 5, 2, "[says a a b a a]"),
    Workload("`route`, by a model", "route", 2, 2, "", {"routes": ROUTES}),
    # The plan, three steps at once, a step that joins them, and the answer.
    Workload("`plan`, 4 steps", "plan", 6, 4),
    # Five expansions in three levels, each a proposal and a rating, and the answer.
    Workload("`tot`", "tree_search", 11, 7, "", CHECK | {"algorithm": "tot"}),
    # Four expansions and an answer, and then twice a reflection, three expansions and an answer.
    Workload(
        "`lats`, 3 rollouts", "tree_search", 25, 25, "[right on 3]", CHECK | {"algorithm": "lats"}
    ),
    # One attempt at a time, since each move depends on how the last one fared.
    Workload("`adaptive`, never right", "tree_search", 9, 9, "[right on 99]", CHECK),
]


async def wall() -> dict[str, bool]:
    rows, ratios = [], []
    with scripted_endpoint() as endpoint:
        async with local_server(endpoint.env) as server:
            (server.workspace / "notes.txt").write_text("Work out the answer from this.\n" * 100)
            for work in WORKLOADS:
                times = []
                for _ in range(3):
                    began = time.perf_counter()
                    await work.run(server)
                    times.append(time.perf_counter() - began)
                ideal = work.critical_path * REPLY_SECONDS
                ratios.append(median(times) / ideal)
                figures = f"{ideal:.1f} s", f"{median(times):.3f} s", f"{ratios[-1]:.2f}"
                rows.append((work.name, work.calls, *figures))
    print_table(["work", "calls", "critical path", "wall time, median of 3", "ratio"], rows)
    return {f"wall time at most {TARGET_WALL} times the critical path": max(ratios) <= TARGET_WALL}


async def bare_cpu_ms(endpoint: Endpoint) -> float:
    url = f"{endpoint.env['OPENAI_BASE_URL']}/chat/completions"
    body = {"model": "fake", "messages": [{"role": "user", "content": "Work out the answer."}]}
    async with httpx.AsyncClient(trust_env=False) as client:
        await client.post(url, json=body)
        began = time.process_time()
        for _ in range(100):
            (await client.post(url, json=body)).json()
        return (time.process_time() - began) * 1e3 / 100


async def cpu_ms(server: LocalServer, work: Workload) -> float:
    """Per model call, over at least 60 calls."""
    await work.run(server)
    runs, began = math.ceil(60 / work.calls), time.process_time()
    for _ in range(runs):
        await work.run(server)
    return (time.process_time() - began) * 1e3 / runs / work.calls


async def cpu() -> dict[str, bool]:
    """Reported only: there is no target for it."""
    with scripted_endpoint(delay=0.005) as endpoint:
        async with local_server(endpoint.env) as server:
            (server.workspace / "notes.txt").write_text("Work out the answer from this.\n" * 100)
            # Interleave the workloads, so that load on the machine affects them equally.
            rounds = [
                [*[await cpu_ms(server, work) for work in WORKLOADS], await bare_cpu_ms(endpoint)]
                for _ in range(CPU_ROUNDS)
            ]
    names = [*(work.name for work in WORKLOADS), "a bare httpx request, for scale"]
    figures = list(zip(*rounds, strict=True))
    rows = [
        (name, f"{median(each):.1f} ms", f"{min(each):.1f} to {max(each):.1f} ms")
        for name, each in zip(names, figures, strict=True)
    ]
    print_table(["work", f"CPU per model call, median of {CPU_ROUNDS}", "range"], rows)
    return {}


Call = tuple[str, dict[str, Any]]


def long_task(times: int, workspace: Path) -> Call:
    text = (
        f"[job {next(_JOB_IDS)}] [right on 2] "
        + "Here is a sentence of the task, no more. " * 100 * times
    )
    return "self_correct", {"task": text, **CHECK}


def many_files(times: int, workspace: Path) -> Call:
    for number in range(3 * times):
        lines = (f"value_{number}_{line} = compute({line}, scale=2)\n" for line in range(100))
        (workspace / f"size{times}_{number}.py").write_text("".join(lines))
    task = f"[job {next(_JOB_IDS)}] [right on 2] Review these."
    return "self_correct", {"task": task, "files": [f"size{times}_*.py"], **CHECK}


def many_keywords(times: int, workspace: Path) -> Call:
    routes = [
        {"name": f"r{n}", "keywords": [f"word{n}x{k}" for k in range(5)]} for n in range(10 * times)
    ]
    return "route", {"task": "It is about word3x1.", "routes": routes}


def many_examples(times: int, workspace: Path) -> Call:
    """New examples each time, so that the router is fitted."""
    job = next(_JOB_IDS)
    routes = [
        {"name": f"r{n}", "examples": [f"topic{n} {job} {k}" for k in range(5)]}
        for n in range(4 * times)
    ]
    return "route", {"task": "topic3 please", "routes": routes, "method": "semantic"}


def large_schema(times: int, workspace: Path) -> Call:
    fields = {f"field{n}": {"type": "string", "maxLength": 80} for n in range(10 * times)}
    schema = {"type": "object", "properties": fields, "required": list(fields)}
    schema["title"] = f"Job {next(_JOB_IDS)}"
    return "self_correct", {"task": "[says {}] Fill it in.", "check": {"json_schema": schema}}


SIZES: dict[str, Callable[[int, Path], Call]] = {
    "a task of 4 KB": long_task,
    "3 files of 3.5 KB": many_files,
    "10 routes with keywords": many_keywords,
    "4 routes with new examples": many_examples,
    "a schema of 10 fields": large_schema,
}
LARGE_LIMITS = """
[models.fake]
model = "fake"
context_tokens = 2_000_000
[budget]
tokens = 10_000_000
"""


async def cost_of(
    server: LocalServer, make: Callable[[int, Path], Call], times: int
) -> list[float]:
    """The lower CPU time of two calls in ms, and the peak memory of a third in MB."""
    seconds = []
    for _ in range(2):
        tool, arguments = make(times, server.workspace)
        began = time.process_time()
        await server.call(tool, **arguments)
        seconds.append(time.process_time() - began)
    tool, arguments = make(times, server.workspace)
    gc.collect()
    tracemalloc.start()
    await server.call(tool, **arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return [min(seconds) * 1e3, peak / 1e6]


async def size() -> dict[str, bool]:
    rows, targets = [], {}
    with scripted_endpoint(delay=0) as endpoint:
        env = endpoint.env | {"MULLWORK_EMBEDDING_MODEL": "fake"}
        async with local_server(env, LARGE_LIMITS) as server:
            for name, make in SIZES.items():
                costs = [await cost_of(server, make, times) for times in (1, 10, 100)]
                rows.append((name, *(f"{ms:,.0f} ms, {mb:.1f} MB" for ms, mb in costs)))
                growth = max(b[at] / a[at] for a, b in pairwise(costs) for at in (0, 1))
                targets[f"{name} grows linearly ({growth:.1f} times at most)"] = (
                    growth <= TARGET_GROWTH
                )
                endpoint.used()
    print_table(["base input", "CPU, Python's peak memory", "10 times", "100 times"], rows)
    return targets


async def main() -> int:
    parts = {"wall": wall, "cpu": cpu, "size": size}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="wall, cpu or size; by default all")
    chosen = parser.parse_args().parts or list(parts)
    if not set(chosen) <= parts.keys():
        parser.error("choose among wall, cpu and size")
    targets: dict[str, bool] = {}
    for name in chosen:
        targets |= await parts[name]()
    return exit_code(targets)


if __name__ == "__main__":
    sys.exit(anyio.run(main))
