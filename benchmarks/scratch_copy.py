"""How long a scratch copy, or a fork of a working copy, takes for 10,000 files. The target is 1 s.

    python benchmarks/scratch_copy.py

Figures are medians of 7, but for the first copy. Set IGNORED_FILES to 0 for no node_modules.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

import anyio
from harness import exit_code

from mullwork.checks.command import Commands
from mullwork.core.types.check import Check
from mullwork.core.types.snapshot import Snapshot
from mullwork.core.types.task import Scope, Task
from mullwork.sandbox import Command, Sandbox
from mullwork.workspace import Workspace
from mullwork.workspace.edits import prepare_edits

FILES = 10_000
IGNORED_FILES = 10_000
CANDIDATES = 7
TARGET_SECONDS = 1.0


def make_repository(root: Path) -> None:
    for top, count in (("src", FILES), ("node_modules", IGNORED_FILES)):
        for number in range(count):
            path = root / top / f"package{number // 20}" / f"module{number}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"VALUE = {number}\n" + "# a line of the usual length, or so\n" * 100)
    (root / ".gitignore").write_text("node_modules/\n")
    (root / "main.py").write_text("VALUE = 0\n")
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    subprocess.run(["git", "add", "."], cwd=root, check=True)


async def fork_times(commands: Commands) -> tuple[list[float], list[float]]:
    """Until an edit is made in a new fork, and then until its first command has run."""
    cleanup, edited, ran = AsyncExitStack(), [], []
    copies = commands.copies.open(Task(text="", scope=Scope()), {AsyncExitStack: cleanup})
    for number in range(CANDIDATES + 1):
        start = time.time()
        step = await copies.step(Snapshot(), str(number), lambda f: f.edit("main.py", "0", "1"))
        edited.append(time.time() - start)
        await copies.step(step.changed, f"{number}.1", lambda folder: folder.exec("true"))
        ran.append(time.time() - start)
    await cleanup.aclose()
    return edited, ran


async def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        make_repository(Path(folder))
        workspace = Workspace(Path(folder))
        files = workspace.read([], ["main.py"])
        # The command prints the time at which it starts, which is when preparing has ended.
        clock = Command(run=("sh", "-c", "date +%s.%N; exit 1"))
        commands = Commands(workspace, {"clock": clock}, Sandbox())
        checker = commands.checker(Check(command="clock"), Task(text="", files=files), {})
        await checker.baseline()
        prepared, whole = [], []
        for number in range(1, CANDIDATES + 1):
            start = time.time()
            result = await checker.run(prepare_edits(f"```\nVALUE = {number}\n```", files))
            prepared.append(float(result.data["output"]) - start)
            whole.append(time.time() - start)
        (first, *forks), (_, *with_command) = await fork_times(commands)
    print(f"{FILES:,} files of 3.6 KB and {IGNORED_FILES:,} ignored, {CANDIDATES} candidates")
    print(f"a run's first working copy, with its repository: {first:.2f} s")
    rows = {
        "until the command starts": prepared,
        "with clean-up": whole,
        "a fork, and an edit in it": forks,
        "and its first command": with_command,
    }
    for name, times in rows.items():
        median = statistics.median(times)
        print(f"{name}: first {times[0]:.2f} s, median {median:.2f} s, max {max(times):.2f} s")
    timed = {"a check's copy": prepared, "a fork": forks}
    return exit_code(
        {
            f"{name} takes under {TARGET_SECONDS:g} s": statistics.median(times) < TARGET_SECONDS
            for name, times in timed.items()
        }
    )


if __name__ == "__main__":
    sys.exit(anyio.run(main))
