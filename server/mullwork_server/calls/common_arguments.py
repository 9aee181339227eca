"""The arguments that every strategy takes."""

from typing import Annotated, Literal, Self

from pydantic import Field, WithJsonSchema, model_validator

from mullwork.core.types import Record
from mullwork.core.types.budget import Budget
from mullwork.core.types.check import Check

DEFAULT_WAIT = 45
"""Seconds. Many clients give up on a call after 60."""
MAX_TEXT_CHARS = 2_000_000
"""For each of `task`, `system` and all of `messages`."""
MAX_MESSAGES = 2_000

_LIKE_CHECK = WithJsonSchema({"type": "object"})
_ROLE_AND_CONTENT = WithJsonSchema(
    {"type": "object", "properties": {"role": {"type": "string"}, "content": {"type": "string"}}}
)


class MessageArgument(Record):
    """One item of `messages`."""

    role: Literal["system", "user", "assistant"]
    content: str


class CommonArguments(Record):
    """The descriptions are repeated in every tool, so each word is paid for six times."""

    task: str
    system: str | None = None
    messages: list[Annotated[MessageArgument, _ROLE_AND_CONTENT]] = Field(
        [], max_length=MAX_MESSAGES
    )
    files: list[str] = Field([], description="Paths or globs")
    edit: list[str] = Field([], description="What may change; gives a diff")
    each: str | None = Field(None, description="Glob: once per file")
    rows: str | None = Field(None, description="Table: once per row")
    from_run: str | None = Field(None, description="Run to follow up")
    check: Check | None = Field(None, description="All must pass")
    holdout: Annotated[Check | None, _LIKE_CHECK] = Field(None, description="A hidden check")
    budget: Budget = Budget()
    model: str | None = None
    tools: list[str] | None = Field(None, description="Configured names")
    wait: float = Field(DEFAULT_WAIT, ge=0, description="Seconds")

    @model_validator(mode="after")
    def _is_within_limits(self) -> Self:
        sizes = {
            "task": len(self.task),
            "system": len(self.system or ""),
            "messages": sum(len(turn.content) for turn in self.messages),
        }
        for name, size in sizes.items():
            if size > MAX_TEXT_CHARS:
                raise ValueError(
                    f"`{name}` has {size:,} characters, and the limit is "
                    f"{MAX_TEXT_CHARS:,}. Name long texts in `files`."
                )
        return self


COMMON_ARGUMENTS = frozenset(CommonArguments.model_fields) - {"rows"}
"""No strategy may have an option of such a name. One that has `rows` keeps it as its own."""
