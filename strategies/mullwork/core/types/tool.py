"""What the engine needs of a tool, and of whatever supplies tools."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from mullwork.core.types import Record
from mullwork.core.types.messages import ToolCall
from mullwork.core.types.model import ToolSpec
from mullwork.core.types.working_copy import Folder


@dataclass(frozen=True)
class Tool:
    """Something that a model may call. `as_tool` makes one from a function."""

    spec: ToolSpec
    call: Callable[[dict[str, Any]], Awaitable[str]]
    """Gets validated arguments. The context applies the deadline and cuts a huge result."""
    read_only: bool = False
    allow_repeats: bool = False
    """The operator lets parallel branches and retries call it, side effects and all."""
    timeout: float = 60.0
    local: Callable[[dict[str, Any], Folder], Awaitable[str]] | None = None
    """Takes the place of `call` for a tool that touches only the branch's working copy."""
    ask: bool = False
    """Each call waits for a person's approval."""

    @property
    def safe_to_repeat(self) -> bool:
        return self.read_only or self.allow_repeats or self.local is not None


class ToolResult(Record):
    """What a call returned, or its error if it `failed`."""

    call: ToolCall
    text: str
    failed: bool = False
    changed: tuple[str, ...] = ()
    """The files that it changed in the working copy."""


class Toolbox(Protocol):
    """Tools by name."""

    async def select(self, names: Sequence[str]) -> list[Tool]:
        """The tools that these names of tools or of servers stand for, or raise Refused."""
