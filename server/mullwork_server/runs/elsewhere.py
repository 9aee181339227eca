"""A run that is taken up by a process with another workspace."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from mullwork.core.registry import Runtime
from mullwork.core.types.check import Check, CheckSource, Measurement, Suite
from mullwork.core.types.errors import Refused
from mullwork.core.types.task import Task
from mullwork.core.types.tool import Tool


def away_from(workspace: str, runtime: Runtime) -> Runtime:
    """A runtime that refuses commands and tools, since they would act on the wrong files.

    Anything else can go on, because a run keeps the file contents that it started with.
    """
    guard = _Guard(workspace, runtime.checks)
    return replace(runtime, checks=guard, tools=guard, commands=guard)


@dataclass(frozen=True)
class _Guard:
    workspace: str
    checks: CheckSource

    async def build(
        self, checks: Sequence[Check], task: Task, *, also_shape: Sequence[Check] = ()
    ) -> Suite:
        if any(check.command for check in checks):
            raise self._refusal("a command")
        return await self.checks.build(checks, task, also_shape=also_shape)

    async def select(self, names: Sequence[str]) -> list[Tool]:
        if names:
            raise self._refusal("tools")
        return []

    def require(self, name: str) -> object:
        raise self._refusal("a command")

    async def measure(self, name: str, task: Task, edits: Mapping[str, str]) -> Measurement:
        raise self._refusal("a command")

    def _refusal(self, what: str) -> Refused:
        return Refused(
            f"This run uses {what} in the workspace {self.workspace}, which is not this "
            "process's. Resume it where MULLWORK_WORKSPACE is that folder."
        )
