"""Answering a tool call."""

import logging
from typing import Any, TypeVar

import anyio
from mcp.types import CallToolRequestParams, CallToolResult, InputRequiredResult

from mullwork.core.registry import normalize_name
from mullwork.core.text import fix_surrogates, map_strings
from mullwork.core.types import Record
from mullwork.core.types.errors import MullworkError, Refused, unknown_name
from mullwork.core.types.validation import validate
from mullwork_server.calls.arguments import call_from
from mullwork_server.calls.coercion import ArgumentCoercer, fields_of
from mullwork_server.calls.limits import as_json
from mullwork_server.plugins import RESERVED_NAMES
from mullwork_server.protocol import elicitation, replies
from mullwork_server.protocol.following import Follower
from mullwork_server.protocol.listing import CancelRun, GetRun, ResumeRun
from mullwork_server.protocol.replies import Cursor, Payload, refusal, reply
from mullwork_server.protocol.request import RequestContext, RequestScope
from mullwork_server.protocol.tasks import takes_tasks, task_of

R = TypeVar("R", bound=Record)
Outcome = CallToolResult | InputRequiredResult
_JOINED = "The same call was already running, so this one joined it at no further cost."
_UNFINISHED = ("running", "waiting")
log = logging.getLogger("mullwork")


async def call_tool(
    ctx: RequestContext, scope: RequestScope, params: CallToolRequestParams
) -> Outcome | dict[str, Any]:
    name, arguments = params.name, params.arguments or {}
    try:
        if params.request_state is not None:
            return await _go_on(ctx, scope, params, params.request_state)
        match normalize_name(name):
            case "get_run":
                return await _get_run(ctx, scope, _read(scope, GetRun, name, arguments))
            case "cancel_run":
                return reply(await _cancel_run(scope, _read(scope, CancelRun, name, arguments)))
            case "resume_run":
                return await _resume_run(ctx, scope, _read(scope, ResumeRun, name, arguments))
        return await _start(ctx, scope, name, arguments)
    except MullworkError as error:
        return refusal(scope.safe(str(error)))
    except Exception as error:
        log.exception("A call to %.100r raised an error", name)
        return refusal(f"Mullwork raised {type(error).__name__}. The server's log has the details.")


def _read(scope: RequestScope, model: type[R], tool: str, arguments: dict[str, Any]) -> R:
    coercer = ArgumentCoercer(scope.services.runtime.strategies)
    default = {"wait": scope.services.config.runs.wait} if model is ResumeRun else {}
    return validate(model, default | coercer.arguments(arguments, fields_of(model)), tool)


async def _start(
    ctx: RequestContext, scope: RequestScope, tool: str, arguments: dict[str, Any]
) -> Outcome | dict[str, Any]:
    if normalize_name(tool) not in map(normalize_name, scope.listed):
        raise Refused(unknown_name("tool", tool, [*scope.listed, *RESERVED_NAMES]))
    began = anyio.current_time()
    call = await call_from(scope.services, scope.runs, scope.caller, tool, arguments)
    scope.require_granted(call.arguments)
    # The client's timeout began before the files were read and the tool servers started.
    deadline = began + call.wait
    started = await scope.runs.start(call.job, scope.caller, call.arguments, _until(deadline))
    follower = Follower(ctx, scope, started.run_id, owns=True)
    # A task only if need be: Claude Code shows a task's result to its model HTML-escaped.
    if takes_tasks(ctx) and (await follower.wait(_until(deadline))).status in _UNFINISHED:
        return (await task_of(ctx, scope, started.run_id)).handle()
    if started.joined:
        follower.notes.append(_JOINED)
    return _outcome(await follower.result_after_asking(_until(deadline)))


async def _go_on(
    ctx: RequestContext, scope: RequestScope, params: CallToolRequestParams, state: str
) -> Outcome:
    """The call is back with the user's answers, and must not start or resume its run again."""
    trip = elicitation.RoundTrip.read(state)
    follower = Follower(ctx, scope, trip.run_id, owns=normalize_name(params.name) != "get_run")
    return _outcome(await follower.result_after_answers(params.input_responses or {}, trip))


def _outcome(result: Payload | InputRequiredResult) -> Outcome:
    return result if isinstance(result, InputRequiredResult) else reply(replies.result_page(result))


def _until(deadline: float) -> float:
    return max(0, deadline - anyio.current_time())


async def _get_run(ctx: RequestContext, scope: RequestScope, given: GetRun) -> Outcome:
    run_id = (given.run_id or "").strip()
    if not run_id:
        if given.cursor or given.view != "result":
            raise Refused(
                "`view` and `cursor` need a `run_id`. With no arguments, runs are listed."
            )
        return reply(replies.recent_page(await scope.recent()))
    cursor = Cursor.read(given.cursor) if given.cursor else None
    view = cursor.view if cursor and given.view == "result" else given.view
    if cursor and cursor.view != view:
        raise Refused(f"That cursor is for the view {cursor.view!r}. Leave out one or the other.")
    # A caller who asks for the trace or the next page wants it now.
    default = 0 if cursor or view == "trace" else scope.services.config.runs.wait
    seconds = given.wait if "wait" in given.model_fields_set else default
    follower = Follower(ctx, scope, run_id, owns=False)
    if view == "answer":
        return reply(replies.answer_page(as_json(await follower.wait(seconds)), cursor))
    if view == "trace":
        await follower.wait(seconds)
        trace = map_strings(await scope.runs.trace(run_id, scope.caller), fix_surrogates)
        return reply(replies.trace_page(trace["result"], trace["steps"], cursor))
    if seconds and not cursor:
        return _outcome(await follower.result_after_asking(seconds))
    return reply(replies.result_page(await follower.result(seconds), cursor))


async def _cancel_run(scope: RequestScope, given: CancelRun) -> Payload:
    return replies.result_page(as_json(await scope.runs.cancel(given.run_id.strip(), scope.caller)))


async def _resume_run(ctx: RequestContext, scope: RequestScope, given: ResumeRun) -> Outcome:
    run_id, deadline = given.run_id.strip(), anyio.current_time() + given.wait
    if given.call is not None and given.approve is None:
        raise Refused("`call` needs `approve`: true or false.")
    approve = given.approve if given.call is None else {given.call.strip(): bool(given.approve)}
    leaves_it_to_the_user = approve is None and given.budget is None and elicitation.can_ask(ctx)
    status = (await scope.runs.summary(run_id, scope.caller)).status
    if not (leaves_it_to_the_user and status == "waiting"):
        await scope.resume(run_id, given.budget, _until(deadline), approve)
    follower = Follower(ctx, scope, run_id, owns=True)
    return _outcome(await follower.result_after_asking(_until(deadline)))
