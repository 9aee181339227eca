"""The workspace as it was when a run first needed it, in a folder that no command sees.

A run's baselines, checks and working copies are all made from it, so they agree even if the user
goes on editing or changes branch.
"""

import os
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import anyio
from anyio import to_thread

from mullwork.core.types.snapshot import Content
from mullwork.sandbox import no_links
from mullwork.sandbox.copy_plan import CopyPlan
from mullwork.sandbox.scratch import copy_files, scratch_folder


class Start:
    """It blocks on the disk."""

    def __init__(self, folder: Path, plan: CopyPlan) -> None:
        self.path = folder / "start"
        self.plan = plan
        self._files = frozenset(plan.own_files)
        self._links: dict[str, Content] = {}
        self.path.mkdir()
        for name in plan.own_folders:
            (self.path / name).mkdir()
        copy_files(plan.root, self.path, plan.own_files)
        for name in plan.own_links:
            self._links[name] = no_links.read(plan.root / name)
            no_links.write(self.path, name, self._links[name])

    def original(self, path: str) -> Content | None:
        if path in self._files and os.path.lexists(self.path / path):
            return no_links.read(self.path / path)
        return self._links.get(path)


class LazyStart:
    """One run's start. `cleanup` removes it."""

    def __init__(self, cleanup: AsyncExitStack) -> None:
        self.cleanup = cleanup
        self._start: Start | None = None
        self._lock = anyio.Lock()

    @classmethod
    def in_run(cls, shared: dict[Any, Any]) -> "LazyStart | None":
        """None outside a run, where nothing would remove it."""
        cleanup = shared.get(AsyncExitStack)
        start: LazyStart | None = cleanup and shared.setdefault(cls, cls(cleanup))
        return start

    async def get(self, root: Path, scratch: Path, can_share: bool) -> Start:
        async with self._lock:
            if self._start is None:
                folder = await self.cleanup.enter_async_context(scratch_folder(scratch))
                plan = await to_thread.run_sync(CopyPlan, root, (), scratch, can_share)
                self._start = await to_thread.run_sync(Start, folder, plan)
        return self._start
