"""What a calling model is told when it connects: the server's instructions and its tools."""

from collections.abc import Sequence
from typing import Any, Literal

from mcp.types import Tool, ToolAnnotations
from pydantic import Field

from mullwork.core.strategy import Strategy
from mullwork.core.text import one_line
from mullwork.core.types import Record
from mullwork.core.types.budget import Budget
from mullwork.core.types.errors import Refused
from mullwork_server.calls.common_arguments import DEFAULT_WAIT
from mullwork_server.calls.schemas import Schema, input_schema, model_schema, with_wait
from mullwork_server.calls.workspace_use import workspace_warning
from mullwork_server.services import Services

APP_URI = "ui://mullwork/trace.html"
_GUIDE = """\
Use Mullwork to fix a failing test, extract to a schema, repeat a job over many files or \
rows, or get a second opinion: another model works outside your context until a `check` passes.
Do it yourself if it is quick or needs your conversation: that model sees only what you send, and \
costs money. Name `files` instead of pasting them: PDF, Office and images too. To read all of \
a long one, use self_correct with strategy `map_reduce`.
With a `check.command`, it finds and fixes the code in a private copy, and you get a diff to \
apply. `check.expect` is `fix` (tests that `args` select must pass), `keep` (refactors, new tests) \
or `reproduce` (a bug with no test).
Only the verdict `verified` means that checks passed; `judged` and `agreed` are opinions. On \
status `running`, call get_run."""
_MAX_NAMES_CHARS = 200
"""Some hosts cut instructions at about 2,000 characters."""


class GetRun(Record):
    """Use on status `running` to wait for a result, or to page it. No run_id lists runs."""

    run_id: str | None = None
    wait: float = Field(DEFAULT_WAIT, ge=0)
    view: Literal["result", "answer", "trace"] = "result"
    cursor: str | None = Field(None, description="A next_cursor")


class CancelRun(Record):
    """Use to stop a run and get its best answer."""

    run_id: str


class ResumeRun(Record):
    """Use to go on with a stopped, interrupted or waiting run."""

    run_id: str
    budget: Budget | None = Field(None, description="Added to what is left")
    approve: bool | None = Field(None, description="The user's answer")
    call: str | None = None
    wait: float = Field(DEFAULT_WAIT, ge=0)


def instructions_for(services: Services) -> str:
    lines = [_GUIDE, _models(services)]
    if warning := workspace_warning(services):
        lines.append(warning)
    elif services.workspace is None:
        lines.append("It started in no workspace, so `files`, `edit` and `each` may be refused.")
    lines.append(f"Commands for check.command: {_short_list(services.command_names)}.")
    lines.append(f"For `tools`: {_short_list(services.tool_names)}.")
    if services.problems:
        lines.append(f"Tell the user of this problem: {one_line(' '.join(services.problems), 400)}")
    return services.redact("\n".join(lines))


def description_of(services: Services, name: str) -> str:
    recipe = services.config.recipes.get(name)
    own = recipe.description if recipe else ""
    return own or purpose_of(services.runtime.strategies.behind(name))


def purpose_of(strategy: Strategy) -> str:
    # inspect.getdoc would fall back on the base class's, which is written for programmers.
    return _one_paragraph(type(strategy).__doc__ or f"Run the {strategy.name} strategy on a task.")


def strategy_tools(services: Services) -> dict[str, Tool]:
    return {
        name: paid_tool(name, description_of(services, name), input_schema(services, name))
        for name in services.listed
    }


def paid_tool(name: str, description: str, schema: Schema) -> Tool:
    """Not read-only or idempotent, or a host might repeat the call and pay twice."""
    return Tool(
        name=name,
        description=description,
        input_schema=schema,
        annotations=ToolAnnotations(read_only_hint=False, idempotent_hint=False),
        _meta={"ui": {"resourceUri": APP_URI}},
    )


def run_tools(wait: float = DEFAULT_WAIT) -> list[Tool]:
    get_run = _free_tool("get_run", GetRun, read_only_hint=True)
    return [
        get_run.model_copy(update={"input_schema": with_wait(get_run.input_schema, wait)}),
        _free_tool("cancel_run", CancelRun, destructive_hint=False, idempotent_hint=True),
        paid_tool(
            "resume_run",
            _one_paragraph(ResumeRun.__doc__),
            with_wait(model_schema(ResumeRun), wait),
        ),
    ]


def _free_tool(name: str, model: type[Record], **hints: Any) -> Tool:
    about, schema = _one_paragraph(model.__doc__), model_schema(model)
    annotations = ToolAnnotations(**hints, open_world_hint=False)
    return Tool(name=name, description=about, input_schema=schema, annotations=annotations)


def _one_paragraph(text: str | None) -> str:
    return " ".join((text or "").split())


def _models(services: Services) -> str:
    if services.models.names:
        has_set = services.config.default_models
        advice = " Omit it, and tree_search picks the best value." if has_set else ""
        return f"For `model`: {_short_list(services.models.names)}.{advice}"
    try:
        services.models.get()
    except Refused as refusal:
        return str(refusal)
    return ""


def _short_list(names: Sequence[str]) -> str:
    return one_line(", ".join(names), _MAX_NAMES_CHARS) or "none"
