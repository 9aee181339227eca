"""Running a command under the watchdog, with limits on its output and on how many run at once."""

import json
import os
import re
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import anyio
from anyio.abc import ByteReceiveStream

from mullwork.sandbox.settings import Command
from mullwork.sandbox.watchdog import OVER_DISK_LIMIT

MAX_OUTPUT_BYTES = 64_000_000
_KEPT_BYTES = 200_000
_WATCHDOG = str(Path(__file__).with_name("watchdog.py"))
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f]")


@dataclass(frozen=True)
class Invocation:
    """What the watchdog starts. It runs `stop` after it has had to kill the command."""

    argv: Sequence[str]
    env: Mapping[str, str]
    stop: Sequence[str] = ()


@dataclass(frozen=True)
class CommandResult:
    """How one run of a command ended."""

    output: str = ""
    code: int | None = None
    limit: str = ""
    """The limit that the command broke, as in "ran past the time limit of 5 s"."""
    error: str = ""
    """Why it could not run at all, which is no fault of the candidate's."""
    changed_tests: frozenset[str] = frozenset()
    """The test files that were changed while it ran."""

    @property
    def succeeded(self) -> bool:
        return self.code == 0 and not self.limit and not self.error

    @property
    def filled_disk(self) -> bool:
        return self.limit.startswith(OVER_DISK_LIMIT)

    @property
    def ending(self) -> str:
        return self.limit or f"exited with {self.code}"


def inherited_env(names: Sequence[str]) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}


async def run_watched(
    call: Invocation, command: Command, cwd: Path, folder: Path, disk_at_first: int | None = None
) -> CommandResult:
    """No process of the command is left when this returns or is cancelled.

    `disk_at_first` is for a folder that several commands use: together they get one `disk_mb`.
    """
    job = {
        **asdict(call),
        "cwd": str(cwd),
        "folder": str(folder),
        "timeout": command.timeout,
        "memory_mb": command.memory_mb,
        "disk_mb": command.disk_mb,
        "disk_at_first": disk_at_first,
    }
    with anyio.CancelScope(shield=True):
        watchdog = await anyio.open_process(
            [sys.executable, "-I", "-S", _WATCHDOG],
            env=inherited_env(("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH")),
            start_new_session=True,
        )
    assert watchdog.stdin and watchdog.stdout and watchdog.stderr
    try:
        with suppress(anyio.BrokenResourceError):
            await watchdog.stdin.send(json.dumps(job).encode() + b"\n")
        output, flooded = await _collect(watchdog.stdout)
        if flooded:
            return CommandResult(output, limit=f"printed over {MAX_OUTPUT_BYTES:,} bytes")
        report, _ = await _collect(watchdog.stderr)
    finally:
        with anyio.CancelScope(shield=True):
            await watchdog.stdin.aclose()
            with anyio.move_on_after(60):
                await _collect(watchdog.stdout, limit=sys.maxsize)
            await watchdog.aclose()
    try:
        return CommandResult(output, **json.loads(report))
    except ValueError:
        return CommandResult(output, error=f"the process that watches it failed: {report[-300:]}")


def as_plain_text(text: str) -> str:
    return _ESCAPES.sub("", text)


async def _collect(stream: ByteReceiveStream, limit: int = MAX_OUTPUT_BYTES) -> tuple[str, bool]:
    """The start and end of a stream as plain text, and whether it went over the limit."""
    kept, total = bytearray(), 0
    async for chunk in stream:
        kept += chunk
        total += len(chunk)
        del kept[_KEPT_BYTES:-_KEPT_BYTES]
        if total > limit:
            break
    if total > len(kept):
        kept[_KEPT_BYTES:_KEPT_BYTES] = b"\n[output left out]\n"
    return as_plain_text(kept.decode(errors="replace")), total > limit


class RunSlots:
    """Limits concurrency: up to `parallel` checks together, or one measurement alone."""

    def __init__(self, parallel: int) -> None:
        self._parallel = parallel
        self._slots = anyio.Semaphore(parallel)
        # All callers wait in one queue, so a stream of checks cannot starve a measurement.
        self._queue = anyio.Lock()

    @asynccontextmanager
    async def hold(self, *, exclusive: bool = False) -> AsyncIterator[None]:
        async with AsyncExitStack() as held:
            async with self._queue:
                for _ in range(self._parallel if exclusive else 1):
                    await held.enter_async_context(self._slots)
            yield
