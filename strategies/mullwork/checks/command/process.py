"""Running one command under the guard, and keeping a bounded part of its output."""

import json
import os
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import anyio
from anyio.abc import ByteReceiveStream

from mullwork.checks.command.settings import Command

MAX_OUTPUT_BYTES = 64_000_000
_KEPT_BYTES = 200_000
_GUARD = str(Path(__file__).with_name("guard.py"))
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f]")


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    env: Mapping[str, str]
    stop: Sequence[str] = ()


@dataclass(frozen=True)
class Exit:
    output: str = ""
    code: int | None = None
    limit: str = ""
    """The limit that the command broke, as in "ran past the time limit of 5 s"."""
    broken: str = ""
    """Why it could not run at all, which is no fault of the candidate's."""
    rewritten: frozenset[str] = frozenset()
    """The test files that were changed while it ran."""

    @property
    def succeeded(self) -> bool:
        return self.code == 0 and not self.limit and not self.broken

    @property
    def ending(self) -> str:
        return self.limit or f"exited with {self.code}"


async def run_guarded(launch: Launch, command: Command, cwd: Path, folder: Path) -> Exit:
    """No process of the command is left when this returns or is cancelled."""
    job = {
        "argv": list(launch.argv),
        "env": dict(launch.env),
        "stop": list(launch.stop),
        "cwd": str(cwd),
        "folder": str(folder),
        "timeout": command.timeout,
        "memory_mb": command.memory_mb,
    }
    needed = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH")
    with anyio.CancelScope(shield=True):
        guard = await anyio.open_process(
            [sys.executable, "-I", "-S", _GUARD],
            env={name: os.environ[name] for name in needed if name in os.environ},
            start_new_session=True,
        )
    assert guard.stdin and guard.stdout and guard.stderr
    try:
        with suppress(anyio.BrokenResourceError):
            await guard.stdin.send(json.dumps(job).encode() + b"\n")
        output, flooded = await _collect(guard.stdout)
        if flooded:
            return Exit(output, limit=f"printed over {MAX_OUTPUT_BYTES:,} bytes")
        report, _ = await _collect(guard.stderr)
    finally:
        with anyio.CancelScope(shield=True):
            await guard.stdin.aclose()
            with anyio.move_on_after(60):
                await _collect(guard.stdout, limit=sys.maxsize)
            await guard.aclose()
    try:
        return Exit(output, **json.loads(report))
    except ValueError:
        return Exit(output, broken=f"the process that watches it failed: {report[-300:]}")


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
    return _ESCAPES.sub("", kept.decode(errors="replace")), total > limit
