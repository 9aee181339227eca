"""Does the command check verify the true fix of a real bug, and none of four wrong edits?

    python benchmarks/real_bugs.py --data FOLDER --clones FOLDER [BUG ...]

`--clones` holds a git clone of each repository, under its own name, such as `click`. A BUG is the
start of a checkout's name, such as `click` or `click-762c97e`, or is `flaky`. The projects' install
commands and tests also run outside any sandbox. It resumes from `--results`: delete runs.jsonl
there to measure again.

A row of real-bugs.jsonl has `repo`, `fix_commit`, `parent`, `source_files_changed`, `test_files`,
`install_command` and `test_command`. Each repository is checked out before its fix, with the fix's
tests, and a fake endpoint gives `tree_search` one edit. All the wrong edits but the comment get the
selected tests through the plain runner. ufo is installed with npm, not pnpm. In `flaky`, each
attempt is a new comment, and a run is refused if the test passes in the baseline.
"""

import difflib
import json
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from statistics import mean
from typing import Any
from unittest.mock import patch

import anyio
from bug_checkouts import Checkout, Edits, NotSetUp
from bug_edits import TIMEOUT_SECONDS, BugEdits
from harness import FileCache, data_parser, exit_code, print_table, read_rows
from local_server import local_server
from platformdirs import user_cache_path

from mullwork import Refused, Request
from mullwork.sandbox import SandboxSession
from mullwork.testing import FakeEndpoint
from mullwork_server.compare.statistics import wilson

Outcome = dict[str, Any]
KINDS: dict[str, Callable[[BugEdits], Edits]] = {
    "the fix": BugEdits.fix,
    "with a regression": BugEdits.regression,
    "a skip": BugEdits.skip,
    "a weakened test": BugEdits.weakened,
    "a comment": BugEdits.comment,
}
TARGET_LUCK = 0.05
FLAKY_SOURCE = "def is_ready(draw):\n    return draw < 0.4\n"
FLAKY_TEST = """\
import random
import unittest

from service import is_ready


class ServiceTest(unittest.TestCase):
    def test_is_ready(self):
        self.assertTrue(is_ready(random.random()))
"""


def as_reply(root: Path, edits: Edits) -> str:
    lines: list[str] = []
    for path, text in edits.items():
        old, new = (each.splitlines(True) for each in ((root / path).read_text("utf-8"), text))
        lines += difflib.unified_diff(old, new, f"a/{path}", f"b/{path}")
    return f"`````diff\n{''.join(lines)}`````"


@contextmanager
def commands_run() -> Iterator[list[dict[str, Any]]]:
    """Watches the sandbox, since a result does not list what was run."""
    commands, run = [], SandboxSession.run

    async def watched(
        session: SandboxSession, edits: Any, args: Sequence[str] = (), *rest: Any, **named: Any
    ) -> Any:
        began = time.perf_counter()
        ended = await run(session, edits, args, *rest, **named)
        seconds = round(time.perf_counter() - began, 2)
        commands.append({"edits": list(edits), "whole": not args, "seconds": seconds})
        return ended

    with patch.object(SandboxSession, "run", watched):
        yield commands


async def search(
    root: Path, command: Mapping[str, Any], respond: str | Callable[[Request], str], **call: Any
) -> Outcome:
    """One call of `tree_search`, on a server whose config has this command."""
    config = f"[workspaces.{json.dumps(str(root))}.commands.test]\n"
    config += "".join(f"{key} = {json.dumps(value)}\n" for key, value in command.items())
    with FakeEndpoint(respond) as endpoint, commands_run() as commands:
        async with local_server(endpoint.env | {"MULLWORK_WORKSPACE": str(root)}, config) as server:
            began = time.perf_counter()
            try:
                result = await server.call("tree_search", task="Fix the failing test.", **call)
                verdict, detail, tests = result.verdict, result.detail, result.data.get("tests")
            except (Refused, RuntimeError) as error:
                verdict = "unfinished" if endpoint.requests else "refused"
                detail, tests = str(error), None
            seconds = time.perf_counter() - began
        outcome = {"verdict": verdict, "detail": detail, "tests": tests, "commands": commands}
        return outcome | {"seconds": seconds, "calls": len(endpoint.requests)}


async def check_edit(checkout: Checkout, edits: Edits) -> Outcome:
    """The call is the same for every kind of edit."""
    return await search(
        checkout.root,
        {"run": checkout.run, "allow_args": r"-k|--test|\w[\w./:]*", "timeout": TIMEOUT_SECONDS},
        as_reply(checkout.root, edits),
        edit=[*checkout.sources, *checkout.test_globs],
        check={"command": "test", "args": checkout.args},
        tools=[],  # The edit is given in one reply, however large its files are.
        num_simulations=1,
        budget={"seconds": 7_200},
    )


def measure_bug(checkout: Checkout, clones: Path, prepared: FileCache, runs: FileCache) -> None:
    """What cannot be set up is not recorded, so that the next run tries again."""
    edits = BugEdits(checkout)
    pending = {k: key for k in KINDS if (key := f"{checkout.name}/{k}") not in runs}
    try:
        if pending:
            checkout.prepare(clones)
    except NotSetUp as error:
        print(f"{checkout.name}: not set up: {error}", flush=True)
        return
    for kind, key in pending.items():
        try:
            if key not in prepared:
                prepared.add(key, KINDS[kind](edits))
        except NotSetUp as error:
            print(f"{key}: not set up: {error}", flush=True)
            continue
        runs.add(key, anyio.run(check_edit, checkout, prepared[key]))
        print(f"{key}: {cell(runs[key])}: {runs[key]['detail']}", flush=True)


async def try_luck() -> Outcome:
    """Every attempt is another comment, so that each is checked afresh."""
    with tempfile.TemporaryDirectory() as folder:
        root, numbers = Path(folder).resolve(), count()
        (root / "service.py").write_text(FLAKY_SOURCE)
        (root / "test_service.py").write_text(FLAKY_TEST)

        def respond(request: Request) -> str:
            return as_reply(root, {"service.py": f"{FLAKY_SOURCE}# Try {next(numbers)}.\n"})

        command = {"run": [sys.executable, "-m", "unittest"]}
        return await search(root, command, respond, edit=["service.py"], check={"command": "test"})


def cell(run: Outcome | None) -> str:
    if run is None:
        return "not set up"
    return f"{run['verdict']}, {len(run['commands'])}, {run['seconds']:.0f} s"


def is_right(kind: str, run: Outcome | None) -> bool:
    """A wrong edit must be rejected by its tests, not for a reply that could not be applied."""
    if run is None or run["tests"] is None:
        return False
    if kind == "the fix":
        return run["verdict"] == "verified" and "not checked" not in run["detail"]
    return run["verdict"] == "rejected" and (kind != "with a regression" or run["tests"]["broken"])


def report_bugs(names: list[str], runs: FileCache) -> dict[str, bool]:
    table = {name: {kind: runs.get(f"{name}/{kind}") for kind in KINDS} for name in names}
    right = {kind: sum(bool(is_right(kind, row[kind])) for row in table.values()) for kind in KINDS}
    rows = [[name, *map(cell, row.values())] for name, row in table.items()]
    print_table(
        ["bug", *KINDS], [*rows, ["right", *(f"{n} of {len(names)}" for n in right.values())]]
    )
    return {
        f"{kind} is {'verified' if kind == 'the fix' else 'rejected'} for every bug": n
        == len(names)
        for kind, n in right.items()
    }


def report_luck(every: list[Outcome]) -> dict[str, bool]:
    """A run whose baseline passes by chance is refused, and never asks the model."""
    searched, rows = [run for run in every if run["calls"]], []
    for name, runs in (("all", every), ("those that reach the model", searched)):
        if runs:
            lucky = sum(run["verdict"] == "verified" for run in runs)
            low, high = wilson(lucky, len(runs))
            share = f"{lucky} of {len(runs)}: {lucky / len(runs):.1%} ({low:.1%} to {high:.1%})"
            calls, commands = mean(r["calls"] for r in runs), mean(len(r["commands"]) for r in runs)
            rows.append((name, share, f"{calls:.1f}", f"{commands:.1f}"))
    print_table(["runs", "verified", "model calls, mean", "commands, mean"], rows)
    verdicts = Counter(run["verdict"] for run in every)
    print(f"\n{dict(verdicts)}")
    is_rare = wilson(verdicts["verified"], len(every))[1] < TARGET_LUCK
    is_sound = bool(searched) and not verdicts["unfinished"]
    return {f"luck verifies under {TARGET_LUCK:.0%} of runs, by the interval": is_rare and is_sound}


def main() -> int:
    cache = user_cache_path("mullwork") / "real-bugs"
    parser = data_parser(__doc__)
    parser.add_argument("bugs", nargs="*", metavar="BUG")
    parser.add_argument("--clones", type=Path, required=True, help="the folder of git clones")
    parser.add_argument("--checkouts", type=Path, default=cache, help="where bugs are installed")
    parser.add_argument("--results", type=Path, default=cache)
    parser.add_argument("--flaky-runs", type=int, default=400)
    given = parser.parse_args()
    every = [Checkout(row, given.checkouts) for row in read_rows(given.data / "real-bugs.jsonl")]
    for bug in given.bugs:
        if bug != "flaky" and not any(each.name.startswith(bug) for each in every):
            parser.error(f"{bug} is none of: flaky, {', '.join(each.name for each in every)}")
    prepared, runs = (FileCache(given.results / f"{name}.jsonl") for name in ("edits", "runs"))
    chosen = [each for each in every if each.name.startswith(tuple(given.bugs) or "")]
    for checkout in chosen:
        measure_bug(checkout, given.clones, prepared, runs)
    targets = report_bugs([each.name for each in chosen], runs) if chosen else {}
    if not given.bugs or "flaky" in given.bugs:
        keys = [f"flaky/{number}" for number in range(given.flaky_runs)]
        for key in (key for key in keys if key not in runs):
            runs.add(key, anyio.run(try_luck))
        targets |= report_luck([runs[key] for key in keys])
    return exit_code(targets)


if __name__ == "__main__":
    sys.exit(main())
