"""Is the Python check right on HumanEval, and how long does a warm one take?

    python benchmarks/sandbox.py --data FOLDER

FOLDER holds humaneval.jsonl, whose fields humaneval.py gives. Run it on Python 3.11 and 3.12+,
which use different sandboxes.
"""

import sys
import time
from collections import Counter
from pathlib import Path
from statistics import median, quantiles

import anyio
from harness import data_parser, read_rows

from mullwork.checks import Checks
from mullwork.core.types.check import Check, CheckResult
from mullwork.core.types.errors import Refused
from mullwork.core.types.task import Task

TARGET_MS = 25


async def check(checks: Checks, row: dict[str, str], body: str) -> tuple[CheckResult, float]:
    suite = await checks.build([Check(python=row["hidden"])], Task(text=row["prompt"]))
    start = time.perf_counter()
    candidate = suite.prepare(f"```python\n{row['prompt']}{body}\n```")
    result = await suite.checkers[0].run(candidate)
    return result, (time.perf_counter() - start) * 1000


async def main(data: Path) -> bool:
    rows = read_rows(data / "humaneval.jsonl")
    checks = Checks()
    solved, emptied, times = Counter[str](), Counter[str](), []
    try:
        print(f"Python {sys.version.split()[0]}: {await checks.probe()}")
        for row in rows:
            try:
                result, milliseconds = await check(checks, row, row["solution"])
            except Refused as refusal:
                solved["refused"] += 1
                print(f"  {row['id']}: refused: {refusal}")
                continue
            solved[result.outcome] += 1
            times.append(milliseconds)
            if result.outcome != "passed":
                print(f"  {row['id']}: {result.outcome}: {result.summary}")
            result, _ = await check(checks, row, "    pass")
            emptied[result.outcome] += 1
    finally:
        await checks.aclose()
    print(f"solutions: {dict(solved)}")
    print(f"bodies emptied: {dict(emptied)}")
    print(
        f"warm check: median {median(times):.1f} ms, 90th percentile "
        f"{quantiles(times, n=10)[-1]:.1f} ms, slowest {max(times):.0f} ms "
        f"(target: a median under {TARGET_MS} ms)"
    )
    unsure = solved["inconclusive"] + solved["refused"] if sys.version_info >= (3, 12) else 0
    return not (solved["failed"] or unsure or emptied["passed"]) and median(times) < TARGET_MS


if __name__ == "__main__":
    sys.exit(0 if anyio.run(main, data_parser(__doc__).parse_args().data) else 1)
