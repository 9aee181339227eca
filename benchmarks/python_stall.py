"""How long does a Python check with many asserts block the event loop?

python benchmarks/python_stall.py [ASSERTS]
"""

import sys
import time

import anyio
from harness import print_table

from mullwork.checks import Checks
from mullwork.core.types.check import Candidate, Check
from mullwork.core.types.task import Task

TICK_SECONDS = 0.001
FORMS = {
    "at the top level": "assert add({n}, 1) == {n} + 1",
    "a test function each": "def test_{n}():\n    assert add({n}, 1) == {n} + 1",
}


async def tick(stalls: list[float]) -> None:
    while True:
        start = time.perf_counter()
        await anyio.sleep(TICK_SECONDS)
        stalls.append(time.perf_counter() - start - TICK_SECONDS)


async def measure(checks: Checks, asserts: str) -> list[str]:
    """Build the check, then run it on a right answer and a wrong one."""
    stalls: list[float] = []
    start = time.perf_counter()
    async with anyio.create_task_group() as group:
        group.start_soon(tick, stalls)
        await anyio.sleep(TICK_SECONDS)
        suite = await checks.build([Check(python=asserts)], Task(text=""))
        answers = [Candidate(f"def add(a, b): return a {sign} b") for sign in "+-"]
        outcomes = [(await suite.checkers[0].run(each)).outcome for each in answers]
        await anyio.sleep(2 * TICK_SECONDS)
        group.cancel_scope.cancel()
    seconds = time.perf_counter() - start
    return [f"{max(stalls) * 1000:.0f} ms", f"{seconds:.1f} s", ", ".join(outcomes)]


async def main(count: int) -> None:
    checks, rows = Checks(), []
    try:
        print(await checks.probe())
        for name, line in FORMS.items():
            asserts = "\n".join(line.format(n=n) for n in range(count))
            rows.append([name, *await measure(checks, asserts)])
    finally:
        await checks.aclose()
    print_table((f"{count} asserts", "longest stall", "in all", "outcomes"), rows)


if __name__ == "__main__":
    anyio.run(main, int(sys.argv[1]) if sys.argv[1:] else 1000)
