"""A tool call: validated, approved, timed, cut to size, and with side effects never repeated."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

import anyio

from mullwork.core import approval
from mullwork.core.effects import telemetry
from mullwork.core.effects.branch import Branch, tool_result
from mullwork.core.effects.parallel import map_branches
from mullwork.core.effects.replay import NOT_RUN, name_of
from mullwork.core.journal import Entry, digest
from mullwork.core.json_schema import compile_schema
from mullwork.core.text import clip, fix_surrogates, one_line
from mullwork.core.types.errors import Refused, ToolError, UnknownTool, unknown_name
from mullwork.core.types.messages import ToolCall, ToolResult
from mullwork.core.types.snapshot import Snapshot
from mullwork.core.types.tool import Tool, ToolOutput

MAX_RESULT_CHARS = 12_000
EMPTY_RESULT = "(The tool ran and returned nothing.)"
IN_FLIGHT = (
    "The call to {name} was under way when the run was interrupted. It may or may not have taken "
    "effect, and it was not repeated."
)
REFUSED = "The user refused this call. Do not try it again, or get its effect in another way."
REWORDED = (
    "Before it was resumed, the run called {name} with {then}. The call with {now} may be the same "
    "action, so it was not made."
)


def find_tool(branch: Branch, name: str) -> Tool:
    for tool in branch.tools:
        if tool.spec.name == name:
            return tool
    raise UnknownTool(unknown_name("tool", name, (tool.spec.name for tool in branch.tools)))


async def call_tools(branch: Branch, calls: Sequence[ToolCall]) -> list[ToolResult]:
    """Run calls at once if all only read; else in order, since one may depend on another."""
    writers = {tool.spec.name for tool in branch.tools if not tool.read_only}
    if len(calls) < 2 or any(call.name in writers for call in calls):
        return [await call_tool(branch, call) for call in calls]
    return await map_branches(branch, call_tool, calls)


async def call_tool(branch: Branch, call: ToolCall) -> ToolResult:
    request = {"arguments": call.arguments}
    entry, earlier = branch.next_entry("tool", call.name, [call.name, request, call.error])
    if not call.id:
        call = call.model_copy(update={"id": digest(entry.id)[:9]})
    entry = entry.model_copy(update={"request": request})
    tool = next((each for each in branch.tools if each.spec.name == call.name), None)
    journal, before = branch.run.journal, branch.run.earlier
    if earlier:
        before.replayed(earlier)
    if earlier and earlier.finished:
        response = earlier.response
    elif tool and tool.local:  # One that was cut short left no trace, so it can run again.
        response = await _make(branch, entry, call, tool)
    elif earlier and tool and (tool.ask or not tool.read_only):  # An approval is for one try.
        response = _interrupted(call)
        journal.end(entry, "failed", response)
    elif tool and not tool.safe_to_repeat and not call.error and (made := before.call_like(call)):
        response = _instead(call, made)
        journal.end(entry, "done", response)
    else:
        response = await _make(branch, entry, call, tool)
    changed = Snapshot.model_validate(response.get("changed", {}))
    if changed.step and branch.config.copy:
        branch.config.copy.advance(changed)
    result = tool_result(call, response)
    branch.config.strategy.tool_results[entry.id] = result
    return result


async def _make(branch: Branch, entry: Entry, call: ToolCall, tool: Tool | None) -> Any:
    """Approval comes before the entry begins, or a resume would say that the tool may have run."""
    journal, share = branch.run.journal, branch.config.task.share
    approved = approval.answer_to(journal, entry)
    if approved is None and tool and tool.ask and not _fault(tool, call):
        raise approval.wait_for_answer(journal, entry, share.files[0] if share else None)
    if approved is False:
        text = f"Error: {NOT_RUN.format(name=call.name)} {REFUSED}"
        note = f"A call to {call.name} was refused, and was not made."
        return journal.end(entry, "done", {"text": text, "failed": True, "notes": [note]}).response
    step = name_of(entry) if tool and tool.local else ""
    return await branch.perform(entry, lambda: _respond(branch, call, step))


def _interrupted(call: ToolCall) -> dict[str, Any]:
    warning = IN_FLIGHT.format(name=call.name)
    return {"text": warning, "failed": True, "notes": [warning]}


def _instead(call: ToolCall, made: Entry) -> dict[str, Any]:
    """The response of an earlier call, in place of one that may repeat it."""
    response: dict[str, Any] = made.response if made.finished else _interrupted(call)
    if made.request["arguments"] != call.arguments:
        then, now = (
            one_line(json.dumps(arguments, ensure_ascii=False), 300)
            for arguments in (made.request["arguments"], call.arguments)
        )
        warning = REWORDED.format(name=call.name, then=then, now=now)
        text = f"{warning} The earlier call gave:\n{response['text']}"
        response = response | {"text": text, "notes": [warning, *response.get("notes", ())]}
    return response | {"instead_of": name_of(made)}


async def _respond(branch: Branch, call: ToolCall, step: str) -> dict[str, Any]:
    extra: dict[str, Any] = {}
    try:
        with telemetry.span("execute_tool", call.name):
            tool, copy = find_tool(branch, call.name), branch.config.copy
            if fault := _fault(tool, call):
                raise ToolError(f"{NOT_RUN.format(name=call.name)} {fault}")
            if tool.local and copy:
                done = await copy.exec(step, partial(tool.local, call.arguments))
                text = done.text
                extra["changed"] = done.changed.model_dump(mode="json", exclude_defaults=True)
            else:
                text = await _run(tool, call)
                if isinstance(text, ToolOutput):
                    extra = {"images": [i.model_dump() for i in text.images], "quoted": text.quoted}
            failed = False
    except ToolError as error:
        text, failed = f"Error: {error}", True
    except Exception as error:  # A tool is other people's code, and the model may recover.
        if step and isinstance(error, Refused):
            raise  # The copy cannot be made, and no other call would help.
        text, failed = f"Error: {type(error).__name__}: {error}", True
    text = fix_surrogates(clip(str(text), MAX_RESULT_CHARS))
    return {"text": text if text.strip() else EMPTY_RESULT, "failed": failed, **extra}


def _fault(tool: Tool, call: ToolCall) -> str:
    """Why the call cannot be made as it is written, if it cannot."""
    if call.error:
        return call.error
    problems = compile_schema(tool.spec.parameters)(call.arguments)
    return f"Mend its arguments: {'; '.join(problems)}" if problems else ""


async def _run(tool: Tool, call: ToolCall) -> str:
    with anyio.move_on_after(tool.timeout):
        return await tool.call(call.arguments)
    raise ToolError(f"{call.name} did not answer within {tool.timeout:g} s.")
