"""What the engine needs of the code that keeps working copies on disk."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from mullwork.core.types.check import Candidate
from mullwork.core.types.snapshot import Snapshot
from mullwork.core.types.task import Task


class Folder(Protocol):
    """A copy on disk, during one step. Each method gives the text for the model."""

    async def exec(self, command: str) -> str: ...

    async def edit(self, path: str, old: str, new: str) -> str:
        """Raises ToolError."""


Action = Callable[[Folder], Awaitable[str]]


@dataclass(frozen=True)
class StepResult:
    text: str
    changed: Snapshot


class WorkingCopies(Protocol):
    """The copies of one run."""

    async def briefing(self, task: Task) -> str:
        """What the model is told of the repository and the commands."""

    async def step(self, before: Snapshot, name: str, action: Action) -> StepResult:
        """Act in a folder that is as `before` has it. `name` is unique in the run."""

    async def candidate(self, snapshot: Snapshot) -> Candidate:
        """Its changes within the scope, as a diff. It has no `changes` if there are none."""


class CopySource(Protocol):
    """A workspace that can be copied."""

    @property
    def allows_shell(self) -> bool: ...

    def open(self, task: Task, shared: dict[Any, Any]) -> WorkingCopies:
        """`shared` is as for `CheckSource`. Raises Refused if a shell cannot run here."""

    async def merge(
        self, parts: Mapping[str, tuple[Task, Candidate]]
    ) -> tuple[Candidate, dict[str, str]]:
        """One candidate of several, and for each that conflicts with an earlier one, a file."""
