"""The tool list."""

import inspect
import json
from collections.abc import Iterable
from typing import Literal

from mcp.types import Tool, ToolAnnotations
from pydantic import Field

from mullwork.core.strategy import Strategy
from mullwork.core.types import Record
from mullwork.core.types.budget import Budget
from mullwork_server.calls.coercion import strategy_behind
from mullwork_server.calls.common import DEFAULT_WAIT
from mullwork_server.calls.schemas import Schema, input_schema, model_schema
from mullwork_server.services import Services

APP_URI = "ui://mullwork/trace.html"
MOST_LIST_CHARACTERS = 16_000
"""The target for the default list, as `list_size` counts it."""


class GetRun(Record):
    """Wait for a run and get its result, or page through its whole answer or trace. With no
    run_id, list recent runs."""

    run_id: str | None = None
    wait: float = Field(DEFAULT_WAIT, ge=0)
    view: Literal["result", "answer", "trace"] = "result"
    cursor: str | None = Field(None, description="The last reply's next_cursor")


class CancelRun(Record):
    """Stop a run, and get its best answer so far."""

    run_id: str


class ResumeRun(Record):
    """Go on with an interrupted, cancelled or stopped run. Finished calls are not paid again."""

    run_id: str
    budget: Budget | None = Field(None, description="Added to what is left")
    wait: float = Field(DEFAULT_WAIT, ge=0)


RUN_TOOLS: dict[str, type[Record]] = {
    "get_run": GetRun,
    "cancel_run": CancelRun,
    "resume_run": ResumeRun,
}


def description_of(services: Services, name: str) -> str:
    recipe = services.config.recipes.get(name)
    own = recipe.description if recipe else ""
    return own or purpose_of(strategy_behind(services.runtime.strategies, name))


def purpose_of(strategy: Strategy) -> str:
    # inspect.getdoc would fall back on the base class's, which is written for programmers.
    return _one_paragraph(type(strategy).__doc__ or f"Run the {strategy.name} strategy on a task.")


def strategy_tools(services: Services) -> dict[str, Tool]:
    return {
        name: costly_tool(name, description_of(services, name), input_schema(services, name))
        for name in services.listed
    }


def costly_tool(name: str, description: str, schema: Schema) -> Tool:
    """Not read-only or idempotent, or a host might repeat the call and pay twice."""
    return Tool(
        name=name,
        description=description,
        input_schema=schema,
        annotations=ToolAnnotations(read_only_hint=False, idempotent_hint=False),
        _meta={"ui": {"resourceUri": APP_URI}},
    )


def run_tools() -> list[Tool]:
    get, cancel, resume = (
        Tool(name=name, description=_one_paragraph(model.__doc__), input_schema=model_schema(model))
        for name, model in RUN_TOOLS.items()
    )
    get.annotations = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    cancel.annotations = ToolAnnotations(
        destructive_hint=False, idempotent_hint=True, open_world_hint=False
    )
    return [get, cancel, costly_tool(resume.name, resume.description or "", resume.input_schema)]


def list_size(tools: Iterable[Tool]) -> int:
    """The characters that a calling model reads: names, descriptions and input schemas."""
    read = {"name", "description", "input_schema"}
    listed = [tool.model_dump(by_alias=True, include=read) for tool in tools]
    return len(json.dumps(listed, separators=(",", ":")))


def _one_paragraph(text: str | None) -> str:
    return " ".join(inspect.cleandoc(text or "").split())
