"""What the engine needs of a tool, and of whatever supplies tools."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

from mullwork.core.types.messages import Image
from mullwork.core.types.model import ToolSpec
from mullwork.core.types.working_copy import Folder

MAX_TOOL_IMAGES = 4


class ToolOutput(str):
    """A tool's text, with more that it has to say of it."""

    images: tuple[Image, ...]
    """A model that cannot see gets the text alone."""
    quoted: str | None
    """If the text shows the user's files, just what it quotes of them, for `grounded`."""

    def __new__(cls, text: str, images: Iterable[Image] = (), quoted: str | None = None) -> Self:
        made = super().__new__(cls, text)
        made.images = tuple(image.model_copy(update={"optional": True}) for image in images)
        made.quoted = quoted
        return made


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


class Toolbox(Protocol):
    """Tools by name."""

    async def select(self, names: Sequence[str]) -> list[Tool]:
        """The tools that these names of tools or of servers stand for, or raise Refused."""
