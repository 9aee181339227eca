"""Mullwork against sagewai, dspy, its-hub and treequest, on the same work.

    python benchmarks/peers.py --data FOLDER [sagewai] [dspy] [its-hub] [treequest]

The first three share a fake endpoint, so they show cost and not quality. Mullwork's journal is on.

The endpoint's replies are of equal length, and it counts a token for four characters. Figures are
means for a task, after one warm-up task. Each peer is installed from PyPI into its own environment
in your cache folder: see --environments and --python.

sagewai: one task a row, with no check. ToT has 3 branches, beam 2 and depth 3. LATS has every step
rated 9 of 10 (one level), or 5 of 10 (two levels, 5 simulations). A plan has 4 steps, 3 of them
independent. Mullwork's searches are slower because it writes and rates a final answer where sagewai
returns its best step, and its simulations run one after another.

dspy: six tasks, 5 tries at most. The endpoint is right on a fixed try, from 1 to 6, whatever the
prompt. Refine's extra calls write its advice.

its-hub: every third question of the recorded votes, in one shuffled order, four at a time, with 40
samples at most. Timing decides which request gets which sample, so the number right may vary by one
or two. Its adaptive rule can stop at two samples. Its Beta rule sends every request at once and
cancels the rest, which suits a local server.

treequest: the problems of peer_scripts/trees.py, with a repair counted as one call. `adaptive` has
its defaults, and sees when a repair changed nothing. With a weak and a strong model, which is the
strong one changes with the problem.
"""

import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

import anyio
from harness import data_parser, print_table, read_rows
from local_server import LocalServer, local_server
from peer_environments import REQUIREMENTS, Peer, installed, peer
from peer_scripts.exchange import timed
from peer_scripts.trees import MAX_CALLS, WORLDS, Tree
from platformdirs import user_cache_path
from repairs import PROBLEMS, World
from scripted_endpoint import REPLY_SECONDS, Endpoint, scripted_endpoint

from mullwork_server.compare.statistics import paired_difference

Batch = Callable[[list[Any], int], Awaitable[list[tuple[Any, float]]]]
TASK = "A shop sells lamps at three prices. Work out what an order of 40 costs, with the discount."
CHECK = {"regex": "Answer: right"}
COSTS = ["calls", "tokens", "wall time"]
FEW_CALLS = 6


@dataclass(frozen=True)
class Bench:
    endpoint: Endpoint
    server: LocalServer
    data: Path

    def ours(self, tool: str, **arguments: Any) -> Batch:
        async def answer(task: str) -> str:
            return (await self.server.call(tool, task=task, **arguments)).answer

        return partial(timed, answer)

    async def measure(
        self, batch: Batch, tasks: list[str], at_once: int = 1
    ) -> tuple[list[str], list[str]]:
        """The answers, and the mean costs of a task as the endpoint counted them."""
        for asked in (tasks[:1], tasks):  # The first warms it up.
            self.endpoint.used()
            answers, seconds = zip(*await batch(asked, at_once), strict=True)
            await anyio.sleep(1.5 * REPLY_SECONDS)  # Abandoned requests count too.
        calls, tokens = (n / len(tasks) for n in map(self.endpoint.used().get, COSTS[:2]))
        return list(answers), [f"{calls:.1f}", f"{tokens:,.0f}", f"{fmean(seconds):.2f} s"]


async def compare_with_sagewai(bench: Bench, other: Peer) -> None:
    search = partial(bench.ours, "tree_search")
    workloads = [
        ("3 branches, beam 2, depth 3", "ToT", 9, search(algorithm="tot")),
        # With no tools, sagewai's trees are one and two levels deep, whatever its max_depth.
        ("rated 9 of 10, depth 1", "LATS", 9, search(algorithm="lats", max_depth=1)),
        ("rated 5 of 10, depth 2", "LATS", 5, search(algorithm="lats", max_depth=2)),
        ("4 steps, 3 independent", "plan_then_act", 9, bench.ours("plan")),
        ("the same", "plan_act_reflect", 9, bench.ours("plan", mode="plan_act_reflect")),
    ]
    rows = []
    for work, method, rating, ours in workloads:
        tasks = [f"{TASK} [rate {rating}]"]
        for who, batch in (("sagewai", partial(other.batch, method)), ("Mullwork", ours)):
            rows.append((f"{method}, {work}", who, *(await bench.measure(batch, tasks))[1]))
    for rating in (9, 5):
        _, costs = await bench.measure(search(algorithm="lats"), [f"{TASK} [rate {rating}]"])
        rows.append((f"LATS, rated {rating} of 10, our default depth 4", "Mullwork", *costs))
    print_table(["work", "by", *COSTS], rows)


async def compare_with_dspy(bench: Bench, other: Peer) -> None:
    tasks = [f"{TASK} [job {turn}] [right on {turn}]" for turn in range(1, 7)]
    batches = {
        "dspy BestOfN": partial(other.batch, "BestOfN"),
        "Mullwork `retry`": bench.ours("retry", check=CHECK, max_attempts=5),
        "dspy Refine": partial(other.batch, "Refine"),
        "Mullwork `self_correct`": bench.ours("self_correct", check=CHECK, max_corrections=4),
        "Mullwork `tree_search`": bench.ours("tree_search", check=CHECK, num_simulations=5),
    }
    rows = []
    for who, batch in batches.items():
        answers, costs = await bench.measure(batch, tasks)
        rows.append((who, sum("Answer: right" in answer for answer in answers), *costs))
    print_table(["5 tries at most; right on try 1 to 6", "solved of 6", *COSTS], rows)


async def compare_with_its_hub(bench: Bench, other: Peer) -> None:
    questions = read_rows(bench.data / "last-letters-gpt35.jsonl")[::3]
    tasks = []
    for job, row in enumerate(questions):
        samples = Random(job).sample(row["samples"], len(row["samples"]))
        said = " ".join("".join((sample or "-").split()) for sample in samples)
        tasks.append(f"Join the last letters of: {row['words']}. [job {job}] [says {said}]")
    batches = {
        "its-hub AdaptiveSelfConsistency": partial(other.batch, "adaptive"),
        "its-hub BetaSelfConsistency": partial(other.batch, "Beta"),
        "Mullwork `vote`": bench.ours("vote", max_samples=40),
        "Mullwork `vote`, confidence 0.9": bench.ours("vote", max_samples=40, confidence=0.9),
    }
    rows = []
    for who, batch in batches.items():
        answers, costs = await bench.measure(batch, tasks, at_once=4)
        pairs = zip(answers, questions, strict=True)
        rows.append((who, sum(a.casefold() == q["answer"].casefold() for a, q in pairs), *costs))
    print_table(["40 recorded samples at most", f"right of {len(tasks)}", *COSTS], rows)


async def resample(task: tuple[str, int]) -> tuple[int | None, int]:
    tree = Tree(*task)
    while tree.calls < MAX_CALLS and not tree.solved_by:
        tree.generate(None, tree.calls % tree.models)
    return tree.solved_by, tree.calls


async def adapt(world: World, task: tuple[str, int]) -> tuple[int | None, int]:
    await world.solve(task[1], "tree_search")
    return world.tree.solved_by, world.tree.calls


async def compare_with_treequest(bench: Bench, other: Peer) -> None:
    rows = []
    for world in WORLDS:
        batches = {
            "Mullwork `adaptive`": partial(timed, partial(adapt, World(world, flat_cost=True))),
            "treequest AB-MCTS-A, Gaussian": partial(other.batch, "gaussian"),
            "treequest AB-MCTS-A, Beta": partial(other.batch, "beta"),
            "plain resampling": partial(timed, resample),
        }
        tasks, ours = [(world, number) for number in range(PROBLEMS)], []
        for who, batch in batches.items():
            outcomes, seconds = zip(*await batch(tasks, 1), strict=True)
            firsts, calls = zip(*outcomes, strict=True)
            solved = [first is not None for first in firsts]
            early = fmean(first is not None and first <= FEW_CALLS for first in firsts)
            lead = (100 * share for share in paired_difference(ours or solved, solved))
            gap = "{:+.0f} ({:+.0f} to {:+.0f})".format(*lead) if ours else ""
            cost = f"{fmean(calls):.1f}", f"{1e3 * sum(seconds) / sum(calls):.2f} ms"
            rows.append((world, who, f"{early:.0%}", f"{fmean(solved):.0%}", gap, *cost))
            ours = ours or solved
    solved_in = [f"solved in {FEW_CALLS}", f"in {MAX_CALLS}", "`adaptive`'s lead (95%)"]
    print_table([f"world, {PROBLEMS} problems", "by", *solved_in, "calls", "time per call"], rows)


COMPARISONS = {
    "sagewai": compare_with_sagewai,
    "dspy": compare_with_dspy,
    "its-hub": compare_with_its_hub,
    "treequest": compare_with_treequest,
}


async def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("peers", nargs="*", help="by default all")
    parser.add_argument("--python", default=sys.executable, help="the Python for the peers")
    parser.add_argument("--environments", type=Path, default=user_cache_path("mullwork-peers"))
    arguments = parser.parse_args()
    if not set(arguments.peers) <= COMPARISONS.keys():
        parser.error(f"choose among {', '.join(COMPARISONS)}")
    folder = arguments.environments.resolve()
    pythons = {n: installed(n, folder, arguments.python) for n in arguments.peers or COMPARISONS}
    with scripted_endpoint() as endpoint:
        async with local_server(endpoint.env) as server:
            for name, python in pythons.items():
                print(f"\n{REQUIREMENTS[name]}")
                with peer(name, python, endpoint.env) as other:
                    await COMPARISONS[name](Bench(endpoint, server, arguments.data), other)


if __name__ == "__main__":
    anyio.run(main)
