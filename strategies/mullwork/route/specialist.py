"""A route: how it is recognised, and what answers its tasks."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field, WithJsonSchema, field_validator

from mullwork.core.strategy import StrategyName
from mullwork.core.types import Record
from mullwork.core.types.check import Check
from mullwork.core.types.job import Setup

_LIKE_CHECK = WithJsonSchema({"type": "object", "description": "As `check`; adds to it."})
_JSON = (str, int, float, dict, list, type(None))


class Specialist(Record):
    """A route. In the library its strategy, model, tools and check may be objects, as a run's may.

    The annotations are those of a call over MCP, whose schema and coercion are read from them.
    """

    name: str = Field(min_length=1, max_length=200)
    description: str = ""
    keywords: list[str] = Field(default_factory=list, max_length=1_000)
    examples: list[str] = Field(default_factory=list, max_length=1_000)
    system: str | None = None
    model: str | None = None
    tools: list[str] | None = None
    check: Annotated[Check | None, _LIKE_CHECK] = None
    strategy: StrategyName = None
    options: dict[str, Any] = Field(default_factory=dict)

    @property
    def setup(self) -> Setup:
        checks = [self.check] if self.check else []
        return Setup(
            self.strategy, self.options, self.model, self.system, self.tools, checks, name=self.name
        )

    @field_validator("model", mode="wrap")
    @classmethod
    def _name_or_object(cls, given: Any, as_name: Callable[[Any], Any]) -> Any:
        return as_name(given) if isinstance(given, _JSON) else given

    @field_validator("tools", mode="wrap")
    @classmethod
    def _names_or_objects(cls, given: Any, as_names: Callable[[Any], Any]) -> Any:
        if isinstance(given, list | tuple) and not all(isinstance(tool, _JSON) for tool in given):
            return list(given)
        return as_names(given)

    @field_validator("check", mode="before")
    @classmethod
    def _fields_or_function(cls, given: Any) -> Any:
        return {"function": given} if callable(given) else given
