"""Answering a tool call."""

import logging
from typing import Any, TypeVar

import anyio
from mcp.types import CallToolResult

from mullwork.core.types import Record
from mullwork.core.types.errors import MullworkError, Refused, unknown_name
from mullwork.core.types.validation import validate
from mullwork_server.calls.arguments import call_from
from mullwork_server.calls.bounds import as_json, each_text, encodable
from mullwork_server.calls.coercion import Reading, fields_of
from mullwork_server.names import RUN_TOOLS, spelt_alike
from mullwork_server.protocol import results
from mullwork_server.protocol.cursors import Cursor
from mullwork_server.protocol.listing import CancelRun, GetRun, ResumeRun
from mullwork_server.protocol.replies import Payload, refusal, reply
from mullwork_server.protocol.run_tasks import task_of
from mullwork_server.protocol.tasks import takes_tasks
from mullwork_server.protocol.visit import Context, Visit
from mullwork_server.protocol.waiting import wait_for

R = TypeVar("R", bound=Record)

_JOINED = "The same call was already running, so this one joined it at no further cost."

log = logging.getLogger("mullwork")


async def call_tool(
    ctx: Context, visit: Visit, name: str, arguments: dict[str, Any]
) -> CallToolResult | dict[str, Any]:
    try:
        match spelt_alike(name):
            case "get_run":
                return reply(await _get_run(ctx, visit, _read(visit, GetRun, name, arguments)))
            case "cancel_run":
                return reply(await _cancel_run(visit, _read(visit, CancelRun, name, arguments)))
            case "resume_run":
                return reply(
                    await _resume_run(ctx, visit, _read(visit, ResumeRun, name, arguments))
                )
        return await _start(ctx, visit, name, arguments)
    except MullworkError as error:
        return refusal(visit.safe(str(error)))
    except Exception as error:
        log.exception("A call to %.100r raised an error", name)
        return refusal(f"Mullwork raised {type(error).__name__}. The server's log has the details.")


def _read(visit: Visit, model: type[R], tool: str, arguments: dict[str, Any]) -> R:
    reading = Reading(visit.services.runtime.strategies)
    return validate(model, reading.arguments(arguments, fields_of(model)), tool)


async def _start(
    ctx: Context, visit: Visit, tool: str, arguments: dict[str, Any]
) -> CallToolResult | dict[str, Any]:
    if spelt_alike(tool) not in map(spelt_alike, visit.listed):
        raise Refused(unknown_name("tool", tool, [*visit.listed, *RUN_TOOLS]))
    began = anyio.current_time()
    call = await call_from(visit.services, visit.runs, visit.caller, tool, arguments)
    visit.require_granted(call.arguments)
    # The client's patience began before the files were read and the tool servers started.
    deadline = began + (0 if takes_tasks(ctx) else call.wait)
    started = await visit.runs.start(call.job, visit.caller, call.arguments, _until(deadline))
    result = as_json(await wait_for(ctx, visit, started.run_id, _until(deadline), owns=True))
    if takes_tasks(ctx):
        return (await task_of(visit, started.run_id)).handle()
    if started.joined:
        result["notes"].append(_JOINED)
    return reply(results.result_page(result))


def _until(deadline: float) -> float:
    return max(0, deadline - anyio.current_time())


async def _get_run(ctx: Context, visit: Visit, given: GetRun) -> Payload:
    run_id = (given.run_id or "").strip()
    if not run_id:
        if given.cursor or given.view != "result":
            raise Refused(
                "`view` and `cursor` need a `run_id`. With no arguments, runs are listed."
            )
        return results.recent_page(await visit.recent())
    cursor = Cursor.read(given.cursor) if given.cursor else None
    view = cursor.view if cursor and given.view == "result" else given.view
    if cursor and cursor.view != view:
        raise Refused(f"That cursor is for the view {cursor.view!r}. Leave out one or the other.")
    # A caller who asks for the trace or the next page wants it now.
    patient = "wait" in given.model_fields_set or not (cursor or view == "trace")
    result = as_json(await wait_for(ctx, visit, run_id, given.wait * patient, owns=False))
    if view == "answer":
        return results.answer_page(result, cursor)
    if view == "trace":
        trace = each_text(await visit.runs.trace(run_id, visit.caller), encodable)
        return results.trace_page(trace["result"], trace["steps"], cursor)
    return results.result_page(result, cursor)


async def _cancel_run(visit: Visit, given: CancelRun) -> Payload:
    return results.result_page(as_json(await visit.runs.cancel(given.run_id.strip(), visit.caller)))


async def _resume_run(ctx: Context, visit: Visit, given: ResumeRun) -> Payload:
    run_id, deadline = given.run_id.strip(), anyio.current_time() + given.wait
    if visit.grant.tools is not None:
        tool, arguments = await visit.runs.call_of(run_id, visit.caller)
        visit.require_granted({"strategy": tool, "options": arguments})
    await visit.runs.resume(run_id, visit.caller, given.budget, _until(deadline))
    result = await wait_for(ctx, visit, run_id, _until(deadline), owns=True)
    return results.result_page(as_json(result))
