"""A conversation, in a form that no provider owns."""

from typing import Any, Literal

from pydantic import Field

from mullwork.core.types import Record


class ToolCall(Record):
    """A model's request to run a tool."""

    name: str
    arguments: dict[str, Any] = {}
    id: str = ""
    error: str | None = None
    """Why the arguments could not be read. Such a call is not run."""
    echo: dict[str, Any] = {}
    """Fields that the provider wants back with this call."""


class Image(Record):
    """A photograph, a scanned page or a screenshot, for a model that can see."""

    source: str
    """A file, or a tool."""
    section: str = ""
    """Such as "page 2"."""
    data: str = Field(repr=False)
    """A JPEG, in base64."""
    pixels: int
    optional: bool = False
    """Whether a model that cannot see may go on without it."""

    @property
    def name(self) -> str:
        return f"{self.source}, {self.section}" if self.section else self.source


class Message(Record):
    """One turn of a conversation."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    echo: dict[str, Any] = {}
    """Fields that the provider wants back with this turn. Only the client reads them."""
    images: tuple[Image, ...] = Field((), exclude_if=lambda images: not images)


class ToolResult(Record):
    """What a call returned, or its error if it `failed`."""

    call: ToolCall
    text: str
    failed: bool = False
    changed: tuple[str, ...] = ()
    """The files that it changed in the working copy."""
    images: tuple[Image, ...] = ()
    quoted: str | None = None
    """As on a `ToolOutput`."""

    @property
    def message(self) -> Message:
        return Message(
            role="tool", content=self.text, tool_call_id=self.call.id, images=self.images
        )


def system(content: str) -> Message:
    return Message(role="system", content=content)


def user(content: str, images: tuple[Image, ...] = ()) -> Message:
    return Message(role="user", content=content, images=images)


def assistant(content: str) -> Message:
    return Message(role="assistant", content=content)
