"""The warm child processes in which Python checks run."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from mullwork.core.types import Record

MAX_WORKERS = 4
START_SECONDS = 60
_MAX_EVENT_BYTES = 1 << 20
_GONE = (anyio.IncompleteRead, anyio.BrokenResourceError, anyio.ClosedResourceError, OSError)
_EXITS = re.compile(r"SystemExit:|NameError: name '(?:exit|quit)'|.*no attribute '_?exit'")

SandboxJob = dict[str, Any]
"""What the worker and the harness are told about one run, as JSON."""


class Event(Record):
    """One thing that happened in the sandbox."""

    kind: Literal[
        # From the harness:
        "imported", "loaded", "compiled", "began", "failed", "raised", "caught", "skipped",
        "invalid", "finished", "stopped", "swallowed", "compared", "always_equal", "replaced",
        "introspected",
        # From the worker and the pool:
        "ready", "ended", "timed_out", "flooded", "crashed", "unavailable", "printed",
    ]  # fmt: skip
    at: float = 0
    site: int | None = None
    test: str = ""
    passes: int = 0
    failures: int = 0
    errors: int = 0
    """Failures outside any assert."""
    tests_passed: int = 0
    missing: list[str] = []
    values: dict[str, str] = {}
    error: str = ""
    message: str = ""
    frames: list[tuple[str, int, str]] = []

    @property
    def exception(self) -> str:
        return f"{self.error}: {self.message}"

    @property
    def is_exit(self) -> bool:
        return bool(_EXITS.match(self.exception))


class _Worker:
    def __init__(self, process: Process) -> None:
        assert process.stdin and process.stdout
        self._process = process
        self._jobs = process.stdin
        self._events = BufferedByteReceiveStream(process.stdout)

    @classmethod
    async def start(cls, engine: str) -> "_Worker":
        script = Path(__file__).with_name("worker.py")
        search_path = [str(Path(entry).resolve()) for entry in sys.path if entry]
        process = await anyio.open_process(
            [sys.executable, "-I", str(script), engine, *search_path],
            stderr=subprocess.DEVNULL,
            # No API key reaches it. Windows cannot start a process without SYSTEMROOT.
            env={name: os.environ[name] for name in ("SYSTEMROOT", "TMPDIR") if name in os.environ},
            start_new_session=True,
        )
        return cls(process)

    @property
    def alive(self) -> bool:
        return self._process.returncode is None

    async def send(self, job: SandboxJob) -> None:
        await self._jobs.send(json.dumps(job).encode() + b"\n")

    async def receive(self) -> Event:
        line = await self._events.receive_until(b"\n", _MAX_EVENT_BYTES)
        return Event(**json.loads(line), at=time.monotonic())

    async def kill(self) -> None:
        with suppress(OSError):
            if self.alive and sys.platform != "win32":
                os.killpg(self._process.pid, signal.SIGKILL)
            elif self.alive:
                self._process.kill()
        with anyio.CancelScope(shield=True), suppress(*_GONE):
            await self._process.aclose()


class SandboxPool:
    """Starts processes as they are needed, and keeps those that finish their job."""

    def __init__(self, seconds: float, engine: str) -> None:
        self.seconds = seconds
        self._engine = engine
        self._slots = anyio.Semaphore(min(MAX_WORKERS, os.cpu_count() or 1))
        self._idle: list[_Worker] = []
        self._workers: set[_Worker] = set()

    async def run(self, job: SandboxJob) -> list[Event]:
        """What happened, in order. The time limit counts neither queueing nor starting."""
        async with self._slots:
            try:
                worker = await self._take()
            except OSError as error:
                return [Event(kind="unavailable", message=str(error))]
            events: list[Event] = []
            try:
                await self._exchange(worker, {**job, "seconds": self.seconds}, events)
            finally:
                if events and events[-1].kind == "ended":
                    self._idle.append(worker)
                else:
                    await self._end(worker)
            return events

    async def aclose(self) -> None:
        self._idle.clear()
        for worker in list(self._workers):
            await self._end(worker)

    async def _take(self) -> _Worker:
        while self._idle:
            if (worker := self._idle.pop()).alive:
                return worker
            await self._end(worker)
        with anyio.CancelScope(shield=True):
            worker = await _Worker.start(self._engine)
        self._workers.add(worker)
        return worker

    async def _end(self, worker: _Worker) -> None:
        self._workers.discard(worker)
        await worker.kill()

    async def _exchange(self, worker: _Worker, job: SandboxJob, events: list[Event]) -> None:
        started = False
        try:
            with anyio.fail_after(START_SECONDS):
                await worker.send(job)
                greeting = await worker.receive()
            if not (started := greeting.kind == "ready"):
                events.append(greeting)
                return
            # The sandbox enforces the timeout itself. This is for when it hangs.
            with anyio.move_on_after(self.seconds + 2):
                while not events or events[-1].kind not in ("ended", "flooded"):
                    events.append(await worker.receive())
                return
            events.append(Event(kind="timed_out"))
        except (*_GONE, anyio.DelimiterNotFound, ValueError):
            kind: Any = "crashed" if started else "unavailable"
            events.append(Event(kind=kind, message="its process ended"))
