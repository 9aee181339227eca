"""A workspace as a source of working copies."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from anyio import to_thread

from mullwork.core.types.check import Candidate
from mullwork.core.types.errors import Refused
from mullwork.core.types.snapshot import FileChange
from mullwork.core.types.task import Scope, Task
from mullwork.sandbox.process import RunSlots
from mullwork.sandbox.session import SandboxSession
from mullwork.sandbox.settings import Command, Sandbox
from mullwork.sandbox.start import LazyStart
from mullwork.sandbox.working_copies import Copies, as_candidate
from mullwork.workspace import git
from mullwork.workspace.edits import changes_in


@dataclass(frozen=True)
class Shells:
    """A shell has the environment and the limits of one of the workspace's commands."""

    root: Path
    commands: Mapping[str, Command]
    sandbox: Sandbox
    scratch: Path
    slots: RunSlots

    @property
    def allows_shell(self) -> bool:
        return (self.sandbox.kind != "none" or self.sandbox.shell) and bool(shutil.which("git"))

    def open(self, task: Task, shared: dict[Any, Any]) -> Copies:
        self.sandbox.require_installed()
        if not shutil.which("git"):
            raise Refused("A working copy needs git. Install it, or name the files in `edit`.")
        if not self.allows_shell:
            raise Refused(
                "There is no sandbox, so a model's shell commands would run with your own rights. "
                "Name the files in `edit`, or to allow that set shell = true under [sandbox]."
            )
        scope = task.scope or Scope()
        known = (self.commands[name] for name in (*scope.commands, "test") if name in self.commands)
        command = next(known, Command(run=("sh",)))
        # The copy has a repository of its own.
        readable = tuple(path for path in command.readable if Path(path) != Path(".git"))
        command = command.model_copy(update={"readable": readable})
        start = LazyStart.in_run(shared)
        assert start, "Working copies belong to a run, which removes them."
        session = SandboxSession(self.root, command, (), self.sandbox, self.scratch, start)
        copies = Copies(session, self.slots, self.commands, scope)
        start.cleanup.push_async_callback(copies.aclose)
        return copies

    async def merge(
        self, parts: Mapping[str, tuple[Task, Candidate]]
    ) -> tuple[Candidate, dict[str, str]]:
        return await to_thread.run_sync(self._merge, parts)

    def _merge(
        self, parts: Mapping[str, tuple[Task, Candidate]]
    ) -> tuple[Candidate, dict[str, str]]:
        whole, conflicts = dict[str, FileChange](), dict[str, str]()
        for name, (task, candidate) in parts.items():
            changes = changes_in(candidate, task.files).items()
            joined = {p: git.merged(whole[p], c) if p in whole else c for p, c in changes}
            if None in joined.values():
                conflicts[name] = next(path for path, change in joined.items() if not change)
            else:
                whole |= {path: change for path, change in joined.items() if change}
        return as_candidate(whole, self.root, []), conflicts
