"""The working copies of a run: folders kept for their next step, and diffs of their snapshots."""

import shutil
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

import anyio
from anyio import to_thread

from mullwork.core.types.check import Candidate
from mullwork.core.types.errors import Refused, ToolError
from mullwork.core.types.snapshot import Changes, Snapshot
from mullwork.core.types.task import Scope, Task
from mullwork.core.types.working_copy import Action, StepResult
from mullwork.sandbox.briefing import briefing
from mullwork.sandbox.live_copy import CopyLost, LiveCopy
from mullwork.sandbox.origin import Origin
from mullwork.sandbox.process import RunSlots
from mullwork.sandbox.scratch import scratch_folder
from mullwork.sandbox.session import SandboxSession
from mullwork.sandbox.settings import Command
from mullwork.sandbox.tracking import TooManyChanges
from mullwork.workspace import git
from mullwork.workspace.scope import for_the_diff

MAX_IDLE_COPIES = 12
_UNDONE = "All that this step changed was undone."


@dataclass
class _Kept:
    copy: LiveCopy
    removal: AsyncExitStack


class Copies:
    """A folder is used by one step at a time, and afterwards only by a step that follows it.

    Any other step gets a new folder, made from its snapshot. So a fork costs nothing until it is
    used, and a resumed run needs no folder of the run before.
    """

    def __init__(
        self,
        session: SandboxSession,
        slots: RunSlots,
        commands: Mapping[str, Command],
        scope: Scope,
    ) -> None:
        self._session = session
        self._slots = slots
        self._commands = commands
        self._scope = scope
        self._idle: dict[str, _Kept] = {}
        """By the last step taken in each, the oldest first."""
        self._origin: Origin | None = None
        self._starting = anyio.Lock()

    async def briefing(self, task: Task) -> str:
        return await to_thread.run_sync(briefing, self._session, self._commands, task)

    async def step(self, before: Snapshot, name: str, action: Action) -> StepResult:
        kept = self._idle.pop(before.step, None) or await self._make(before)
        try:
            text = await action(kept.copy)
            changed = await to_thread.run_sync(kept.copy.tracker.changes, before, name)
        except ToolError:  # It changed nothing.
            await self._keep(before.step, kept)
            raise
        except BaseException as error:
            await kept.removal.aclose()
            if isinstance(error, CopyLost):
                raise ToolError(f"{error}\n{_UNDONE}") from None
            if isinstance(error, TooManyChanges):
                advice = "Write large or generated files to /tmp."
                raise ToolError(f"The changes come to over {error}. {_UNDONE} {advice}") from None
            raise
        await self._keep(name, kept)
        return StepResult(text, changed)

    async def candidate(self, snapshot: Snapshot) -> Candidate:
        every = snapshot.changes
        changes = for_the_diff(self._scope, every)
        left_out = sorted(every.keys() - changes.keys())
        return await to_thread.run_sync(as_candidate, changes, self._session.root, left_out)

    async def aclose(self) -> None:
        while self._idle:
            await self._idle.popitem()[1].removal.aclose()

    async def _keep(self, step: str, kept: _Kept) -> None:
        spare = [self._idle.pop(step)] if step in self._idle else []
        self._idle[step] = kept
        if len(self._idle) > MAX_IDLE_COPIES:
            spare.append(self._idle.pop(next(iter(self._idle))))
        for each in spare:
            await each.removal.aclose()

    async def _make(self, snapshot: Snapshot) -> _Kept:
        session = self._session
        try:
            async with self._starting:
                if self._origin is None:
                    start, named = await session.start(), self._scope.named
                    assert start
                    self._origin = await to_thread.run_sync(Origin, start, session, named)
            async with AsyncExitStack() as removal:
                folder = await removal.enter_async_context(scratch_folder(session.scratch))
                made = (folder, session, self._origin, self._slots, snapshot)
                return _Kept(await to_thread.run_sync(LiveCopy, *made), removal.pop_all())
        except (OSError, shutil.Error) as error:
            raise Refused(
                f"A working copy could not be made in {session.scratch}: {error}"
            ) from None


def as_candidate(changes: Changes, root: Path, left_out: list[str]) -> Candidate:
    """It blocks on git."""
    edits = {path: change.new_text for path, change in changes.items() if change.after}
    patch = git.patch_of(changes, root) if changes else ""
    return Candidate(patch, edits, changes=changes, left_out=left_out)
