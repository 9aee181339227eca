"""Answering a tool call, and reporting progress while it waits for its run."""

import logging
from typing import Any, TypeVar

import anyio
from mcp.types import CallToolResult
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from mullwork.core.registry import normalize_name
from mullwork.core.result import Result
from mullwork.core.text import clip, fix_surrogates, map_strings
from mullwork.core.types import Record
from mullwork.core.types.errors import MullworkError, Refused, background_tasks, unknown_name
from mullwork.core.types.validation import validate
from mullwork_server.calls.arguments import call_from
from mullwork_server.calls.coercion import ArgumentCoercer, fields_of
from mullwork_server.calls.limits import as_json
from mullwork_server.plugins import RESERVED_NAMES
from mullwork_server.protocol import replies
from mullwork_server.protocol.listing import CancelRun, GetRun, ResumeRun
from mullwork_server.protocol.replies import Cursor, Payload, refusal, reply
from mullwork_server.protocol.request import RequestContext, RequestScope
from mullwork_server.protocol.tasks import takes_tasks, task_of

R = TypeVar("R", bound=Record)
_JOINED = "The same call was already running, so this one joined it at no further cost."
log = logging.getLogger("mullwork")
HEARTBEAT_SECONDS = 15
"""Some clients give up on a call that is silent for long."""
_MAX_PROGRESS_CHARS = 2_000


async def call_tool(
    ctx: RequestContext, scope: RequestScope, name: str, arguments: dict[str, Any]
) -> CallToolResult | dict[str, Any]:
    try:
        match normalize_name(name):
            case "get_run":
                return reply(await _get_run(ctx, scope, _read(scope, GetRun, name, arguments)))
            case "cancel_run":
                return reply(await _cancel_run(scope, _read(scope, CancelRun, name, arguments)))
            case "resume_run":
                return reply(
                    await _resume_run(ctx, scope, _read(scope, ResumeRun, name, arguments))
                )
        return await _start(ctx, scope, name, arguments)
    except MullworkError as error:
        return refusal(scope.safe(str(error)))
    except Exception as error:
        log.exception("A call to %.100r raised an error", name)
        return refusal(f"Mullwork raised {type(error).__name__}. The server's log has the details.")


def _read(scope: RequestScope, model: type[R], tool: str, arguments: dict[str, Any]) -> R:
    coercer = ArgumentCoercer(scope.services.runtime.strategies)
    return validate(model, coercer.arguments(arguments, fields_of(model)), tool)


async def _start(
    ctx: RequestContext, scope: RequestScope, tool: str, arguments: dict[str, Any]
) -> CallToolResult | dict[str, Any]:
    if normalize_name(tool) not in map(normalize_name, scope.listed):
        raise Refused(unknown_name("tool", tool, [*scope.listed, *RESERVED_NAMES]))
    began = anyio.current_time()
    call = await call_from(scope.services, scope.runs, scope.caller, tool, arguments)
    scope.require_granted(call.arguments)
    # The client's timeout began before the files were read and the tool servers started.
    deadline = began + (0 if takes_tasks(ctx) else call.wait)
    started = await scope.runs.start(call.job, scope.caller, call.arguments, _until(deadline))
    result = as_json(await wait_for(ctx, scope, started.run_id, _until(deadline), owns=True))
    if takes_tasks(ctx):
        return (await task_of(scope, started.run_id)).handle()
    if started.joined:
        result["notes"].append(_JOINED)
    return reply(replies.result_page(result))


def _until(deadline: float) -> float:
    return max(0, deadline - anyio.current_time())


async def _get_run(ctx: RequestContext, scope: RequestScope, given: GetRun) -> Payload:
    run_id = (given.run_id or "").strip()
    if not run_id:
        if given.cursor or given.view != "result":
            raise Refused(
                "`view` and `cursor` need a `run_id`. With no arguments, runs are listed."
            )
        return replies.recent_page(await scope.recent())
    cursor = Cursor.read(given.cursor) if given.cursor else None
    view = cursor.view if cursor and given.view == "result" else given.view
    if cursor and cursor.view != view:
        raise Refused(f"That cursor is for the view {cursor.view!r}. Leave out one or the other.")
    # A caller who asks for the trace or the next page wants it now.
    should_wait = "wait" in given.model_fields_set or not (cursor or view == "trace")
    result = as_json(await wait_for(ctx, scope, run_id, given.wait * should_wait, owns=False))
    if view == "answer":
        return replies.answer_page(result, cursor)
    if view == "trace":
        trace = map_strings(await scope.runs.trace(run_id, scope.caller), fix_surrogates)
        return replies.trace_page(trace["result"], trace["steps"], cursor)
    return replies.result_page(result, cursor)


async def _cancel_run(scope: RequestScope, given: CancelRun) -> Payload:
    return replies.result_page(as_json(await scope.runs.cancel(given.run_id.strip(), scope.caller)))


async def _resume_run(ctx: RequestContext, scope: RequestScope, given: ResumeRun) -> Payload:
    run_id, deadline = given.run_id.strip(), anyio.current_time() + given.wait
    if scope.permissions.tools is not None:
        tool, arguments = await scope.runs.call_of(run_id, scope.caller)
        scope.require_granted({"strategy": tool, "options": arguments})
    await scope.runs.resume(run_id, scope.caller, given.budget, _until(deadline))
    result = await wait_for(ctx, scope, run_id, _until(deadline), owns=True)
    return replies.result_page(as_json(result))


async def wait_for(
    ctx: RequestContext, scope: RequestScope, run_id: str, seconds: float, *, owns: bool
) -> Result:
    """Cancelling a call that `owns` the run, as one that began it does, cancels the run."""
    progress = _ProgressReporter(ctx, scope)
    watched = seconds > 0 and (ctx.meta or {}).get("progress_token") is not None
    async with background_tasks() as group:
        if watched:
            group.start_soon(progress.beat, run_id, owns)
        return await scope.runs.wait(
            run_id,
            scope.caller,
            seconds,
            progress.send if watched else None,
            cancel_if_abandoned=lambda: owns and _was_cancelled(ctx),
        )


def _was_cancelled(ctx: RequestContext) -> bool:
    """Whether the client cancelled the call, as against its session or the server ending."""
    if ctx.request is not None and ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
        # Over HTTP this protocol has one way to cancel, which is to hang up.
        return True
    # The SDK tells its transports of a cancellation, but has no public way to tell a handler.
    return ctx.session._request_outbound.cancel_requested.is_set()


class _ProgressReporter:
    def __init__(self, ctx: RequestContext, scope: RequestScope) -> None:
        self._ctx = ctx
        self._scope = scope
        self._sent = 0
        self._in_order = anyio.Lock()

    async def send(self, message: str) -> None:
        async with self._in_order:
            self._sent += 1
            text = clip(self._scope.safe(message), _MAX_PROGRESS_CHARS)
            await self._ctx.session.report_progress(self._sent, message=text)

    async def beat(self, run_id: str, at_once: bool) -> None:
        """The first beat gives the run's id to a client that may never see the reply."""
        await anyio.sleep(0 if at_once else HEARTBEAT_SECONDS)
        while True:
            await self.send(f"run {run_id} is running")
            await anyio.sleep(HEARTBEAT_SECONDS)
