"""Vetting a call without outlasting its client, however slowly a tool server starts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import anyio

from mullwork.core.registry import Runtime
from mullwork.core.types.tool import Tool, Toolbox

LEAST_SECONDS = 2
"""Even with `wait: 0`, so that a mistake about a quick server is refused rather than run."""


def impatient(runtime: Runtime, seconds: float) -> Runtime:
    """For vetting alone. A late server goes on starting, and the run vets its tools again."""
    deadline = anyio.current_time() + max(seconds, LEAST_SECONDS)
    return replace(runtime, tools=_Until(deadline, runtime.tools))


@dataclass(frozen=True)
class _Until:
    deadline: float
    tools: Toolbox

    async def select(self, names: Sequence[str]) -> list[Tool]:
        with anyio.CancelScope(deadline=self.deadline):
            return await self.tools.select(names)
        return []
