"""A conversation, in a form that no provider owns."""

from typing import Any, Literal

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


class Message(Record):
    """One turn of a conversation."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    echo: dict[str, Any] = {}
    """Fields that the provider wants back with this turn. Only the client reads them."""


def system(content: str) -> Message:
    return Message(role="system", content=content)


def user(content: str) -> Message:
    return Message(role="user", content=content)


def assistant(content: str) -> Message:
    return Message(role="assistant", content=content)
