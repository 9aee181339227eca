"""How benchmarks/peers.py talks to a peer's script: a line of JSON each way for each batch."""

import asyncio
import json
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import redirect_stdout
from typing import Any

Method = Callable[[Any], Awaitable[Any]]


async def timed(method: Method, tasks: list[Any], at_once: int) -> list[tuple[Any, float]]:
    """Each task's answer and its seconds."""
    slots = asyncio.Semaphore(at_once)

    async def one(task: Any) -> tuple[Any, float]:
        async with slots:
            began = time.perf_counter()
            return await method(task), time.perf_counter() - began

    return await asyncio.gather(*map(one, tasks))


async def serve(methods: dict[str, Method]) -> None:
    for line in sys.stdin:
        batch = json.loads(line)
        with redirect_stdout(sys.stderr):
            done = await timed(methods[batch["method"]], batch["tasks"], batch["at_once"])
        print(json.dumps(done), flush=True)
