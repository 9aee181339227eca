"""Semantic routing on CLINC150, through the `route` strategy and the configured embedding model.

    python benchmarks/routes.py --data FOLDER

A row of clinc150-routes.jsonl has `route` and 10 `examples`. One of clinc150-test.jsonl has `text`
and `route`, which is null if it is out of scope. The published figures are from the embedded
all-MiniLM-L6-v2, and the times from a tenth of the texts (--every 10).

The classifier and the fallback method were selected by cross-validation on the routes' examples and
on small model-written route sets. The router's SURE_LOSS and PLAUSIBLE_LOSS were chosen after one
look at the test texts.
"""

import statistics
import sys
import time
from collections.abc import Sequence
from typing import Any

import anyio
from harness import data_parser, exit_code, print_table, read_rows

from mullwork.library import Engine
from mullwork_server.compare.statistics import wilson

FALLBACK = "out_of_scope"
TARGET_MILLISECONDS = 20


async def route(engine: Engine, text: str, **options: Any) -> str | None:
    result = await engine.run("route", text, method="semantic", dispatch=False, **options)
    if result.status != "completed":
        raise SystemExit(result.detail)
    chosen: str | None = result.data["route"]
    return chosen


def share(right: Sequence[bool]) -> str:
    low, high = wilson(sum(right), len(right))
    return f"{statistics.fmean(right):.1%} ({low:.1%} to {high:.1%}) of {len(right):,}"


async def main() -> int:
    parser = data_parser(__doc__)
    parser.add_argument("--every", type=int, default=1, help="take every nth text only")
    arguments = parser.parse_args()
    routes = [
        {"name": row["route"], "examples": row["examples"]}
        for row in read_rows(arguments.data / "clinc150-routes.jsonl")
    ]
    texts = read_rows(arguments.data / "clinc150-test.jsonl")[:: arguments.every]
    with_fallback = {"routes": [*routes, {"name": FALLBACK}], "fallback": FALLBACK}
    alone, inside, outside, seconds = [], [], [], []
    async with Engine() as engine:
        began = time.perf_counter()
        await route(engine, "warm up", routes=routes)
        first, cpu = time.perf_counter() - began, time.process_time()
        for row in texts:
            began = time.perf_counter()
            chosen = await route(engine, row["text"], **with_fallback)
            seconds.append(time.perf_counter() - began)
            if row["route"] is None:
                outside.append(chosen == FALLBACK)
            else:
                inside.append(chosen == row["route"])
                alone.append(await route(engine, row["text"], routes=routes) == row["route"])
    cpu = (time.process_time() - cpu) / (len(texts) + len(alone))
    median, slow = statistics.median(seconds), statistics.quantiles(seconds, n=20)[-1]
    print(f"{len(routes)} routes, {sum(len(each['examples']) for each in routes):,} examples.")
    print_table(
        ["measure", "figure"],
        [
            ("right, with no fallback named", share(alone)),
            ("right, with a fallback", share(inside)),
            ("out-of-scope texts that fall back", share(outside)),
            ("a query: median, 95th percentile", f"{median * 1e3:.1f} ms, {slow * 1e3:.1f} ms"),
            ("a query: mean CPU", f"{cpu * 1e3:.1f} ms"),
            ("the first query, which loads, embeds and fits", f"{first:.1f} s"),
        ],
    )
    return exit_code(
        {
            "90% with no fallback": statistics.fmean(alone) >= 0.9,
            "86% in scope with a fallback": statistics.fmean(inside) >= 0.86,
            "80% out of scope": statistics.fmean(outside) >= 0.8,
            f"under {TARGET_MILLISECONDS} ms a query": median * 1e3 < TARGET_MILLISECONDS,
        }
    )


if __name__ == "__main__":
    sys.exit(anyio.run(main))
