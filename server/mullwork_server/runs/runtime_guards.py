"""Wrappers of a Runtime: a deadline for tool servers, and a guard against the wrong workspace."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import anyio

from mullwork.core.registry import Runtime
from mullwork.core.types.check import Candidate, Check, CheckSource, Measurement, Suite
from mullwork.core.types.errors import Refused
from mullwork.core.types.task import Task
from mullwork.core.types.tool import Tool, Toolbox
from mullwork.core.types.working_copy import WorkingCopies

MIN_TOOL_WAIT_SECONDS = 2
"""Even with `wait: 0`, so that a mistake about a quick server is refused rather than run."""


def with_tool_deadline(runtime: Runtime, seconds: float) -> Runtime:
    """Keep validation from outlasting the client's timeout, however slowly a tool server starts.

    A late server goes on starting, and the run validates its tools again.
    """
    deadline = anyio.current_time() + max(seconds, MIN_TOOL_WAIT_SECONDS)
    return replace(runtime, tools=_ToolsWithDeadline(deadline, runtime.tools))


def for_other_workspace(workspace: str, runtime: Runtime) -> Runtime:
    """A runtime that refuses commands and tools, since they would act on the wrong files.

    Anything else can go on, because a run keeps the file contents that it started with.
    """
    guard = _OtherWorkspace(workspace, runtime.checks)
    return replace(runtime, checks=guard, tools=guard, commands=guard, copies=guard)


@dataclass(frozen=True)
class _ToolsWithDeadline:
    deadline: float
    tools: Toolbox

    async def select(self, names: Sequence[str]) -> list[Tool]:
        with anyio.CancelScope(deadline=self.deadline):
            return await self.tools.select(names)
        return []


@dataclass(frozen=True)
class _OtherWorkspace:
    workspace: str
    checks: CheckSource
    allows_shell = False

    async def build(
        self,
        checks: Sequence[Check],
        task: Task,
        *,
        also_shape: Sequence[Check] = (),
        shared: dict[Any, Any] | None = None,
    ) -> Suite:
        if any(check.command for check in checks):
            raise self._refusal("a command")
        return await self.checks.build(checks, task, also_shape=also_shape, shared=shared)

    async def select(self, names: Sequence[str]) -> list[Tool]:
        if names:
            raise self._refusal("tools")
        return []

    def require(self, name: str) -> object:
        raise self._refusal("a command")

    async def measure(
        self, name: str, task: Task, candidate: Candidate, shared: dict[Any, Any] | None = None
    ) -> Measurement:
        raise self._refusal("a command")

    def names_in(self, check: Check) -> list[str]:
        raise self._refusal("a command")

    def open(self, task: Task, shared: dict[Any, Any]) -> WorkingCopies:
        raise self._refusal("a shell")

    async def merge(
        self, parts: Mapping[str, tuple[Task, Candidate]]
    ) -> tuple[Candidate, dict[str, str]]:
        raise self._refusal("a command")

    def _refusal(self, what: str) -> Refused:
        return Refused(
            f"This run uses {what} in the workspace {self.workspace}, which is not this "
            "process's. Resume it where MULLWORK_WORKSPACE is that folder."
        )
