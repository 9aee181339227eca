"""A tool call: validated, timed, cut to size, and never repeated if it has side effects."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import anyio

from mullwork.core import spans
from mullwork.core.clipping import clip
from mullwork.core.effects import next_entry, perform
from mullwork.core.errors import ToolError, UnknownTool, unknown_name
from mullwork.core.journal import digest
from mullwork.core.messages import ToolCall
from mullwork.core.schemas import compile_schema
from mullwork.core.strategy import ToolResult
from mullwork.core.tool import Tool

if TYPE_CHECKING:
    from mullwork.core.context import Context

LONGEST_RESULT = 12_000
EMPTY_RESULT = "(The tool ran and returned nothing.)"
IN_FLIGHT = (
    "The call to {name} was under way when the run was interrupted. It may or may not have taken "
    "effect, and it was not repeated."
)


def find_tool(ctx: "Context", name: str) -> Tool:
    for tool in ctx.tools:
        if tool.spec.name == name:
            return tool
    raise UnknownTool(unknown_name("tool", name, (tool.spec.name for tool in ctx.tools)))


async def call_tools(ctx: "Context", calls: Sequence[ToolCall]) -> list[ToolResult]:
    """Run calls at once if all only read; else in order, since one may depend on another."""
    writers = {tool.spec.name for tool in ctx.tools if not tool.read_only}
    if len(calls) < 2 or any(call.name in writers for call in calls):
        return [await call_tool(ctx, call) for call in calls]

    async def in_branch(branch: "Context", call: ToolCall) -> ToolResult:
        return await call_tool(branch, call)

    return await ctx.map(in_branch, calls)


async def call_tool(ctx: "Context", call: ToolCall) -> ToolResult:
    request = {"arguments": call.arguments}
    entry, earlier = next_entry(ctx, "tool", call.name, [call.name, request, call.error])
    if not call.id:
        call = call.model_copy(update={"id": digest(entry.id)[:9]})
    entry = entry.model_copy(update={"request": request})
    writes = any(tool.spec.name == call.name and not tool.read_only for tool in ctx.tools)
    if earlier and earlier.finished:
        response = earlier.response
    elif earlier and writes:
        warning = IN_FLIGHT.format(name=call.name)
        response = {"text": warning, "failed": True, "notes": [warning]}
        ctx._shared.journal.end(entry, "failed", response)
    else:
        response = await perform(ctx, entry, lambda: _respond(ctx, call))
    result = ToolResult(call=call, text=response["text"], failed=response["failed"])
    ctx._tools_run[entry.id] = result
    return result


async def _respond(ctx: "Context", call: ToolCall) -> dict[str, Any]:
    try:
        with spans.span("execute_tool", call.name):
            text, failed = await _run(find_tool(ctx, call.name), call), False
    except ToolError as error:
        text, failed = f"Error: {error}", True
    except Exception as error:  # A tool is other people's code, and the model may recover.
        text, failed = f"Error: {type(error).__name__}: {error}", True
    text = clip(text, LONGEST_RESULT).encode(errors="replace").decode()
    return {"text": text if text.strip() else EMPTY_RESULT, "failed": failed}


async def _run(tool: Tool, call: ToolCall) -> str:
    problems = [call.error] if call.error else compile_schema(tool.spec.parameters)(call.arguments)
    if problems:
        raise ToolError(f"{call.name} was not run. Mend its arguments: {'; '.join(problems)}")
    with anyio.move_on_after(tool.timeout):
        return await tool.call(call.arguments)
    raise ToolError(f"{call.name} did not answer within {tool.timeout:g} s.")
