"""Running one command for a report: with a candidate's edits, or once a run with none."""

from dataclasses import dataclass, field
from typing import Any

import anyio

from mullwork.checks.command.report import Report, TestId
from mullwork.checks.command.reporters import TestRecorder
from mullwork.core.types.snapshot import Changes
from mullwork.sandbox import Command, RunSlots, SandboxSession

Args = tuple[str, ...]


@dataclass
class History:
    """What a run has learnt of one command."""

    baselines: dict[Args, Report] = field(default_factory=dict)
    repeats: dict[int, dict[Args, Report]] = field(default_factory=dict)
    """Further baselines, which are run only to see if a test is flaky."""
    flaky: set[TestId] = field(default_factory=set)
    """Seen both to pass and to fail on some one version of the code."""
    lock: anyio.Lock = field(default_factory=anyio.Lock)


class CommandRunner:
    """One command, set up for one task."""

    def __init__(
        self, name: str, session: SandboxSession, slots: RunSlots, shared: dict[Any, Any]
    ) -> None:
        self.name = name
        self.command: Command = session.command
        self.root = session.root
        self.history: History = shared.setdefault(name, History())
        self._session = session
        self._slots = slots

    async def run(self, edits: Changes, args: Args = ()) -> Report:
        recorder = TestRecorder(self.name, self.command.report)
        async with self._slots.hold():
            began = anyio.current_time()
            ended = await self._session.run(edits, args, recorder)
        return recorder.report(ended, anyio.current_time() - began)

    async def baseline(self, args: Args = (), repeat: int = 0) -> Report:
        """A run that could not start is tried again, since the cause may have been put right."""
        known = self.history.repeats.setdefault(repeat, {}) if repeat else self.history.baselines
        if args not in known or known[args].ended.error:
            async with self.history.lock:
                if args not in known or known[args].ended.error:
                    known[args] = await self.run({}, args)
        return known[args]
