"""Following a run during a call: waiting, reporting progress, and asking for approvals."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import anyio
from mcp.types import InputRequiredResult
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from mullwork.core.result import Result
from mullwork.core.text import clip
from mullwork.core.types.errors import Refused, background_tasks
from mullwork_server.calls.limits import as_json
from mullwork_server.protocol import elicitation
from mullwork_server.protocol.elicitation import Answers, RoundTrip
from mullwork_server.protocol.replies import Payload
from mullwork_server.protocol.request import RequestContext, RequestScope

HEARTBEAT_SECONDS = 15
"""Some clients give up on a call that is silent for long."""
_MAX_PROGRESS_CHARS = 2_000


class Follower:
    """One call's wait for a run. Cancelling a call that `owns` the run cancels the run."""

    def __init__(
        self, ctx: RequestContext, scope: RequestScope, run_id: str, *, owns: bool
    ) -> None:
        self._ctx = ctx
        self._scope = scope
        self._run_id = run_id
        self._owns = owns
        self._is_watched = (ctx.meta or {}).get("progress_token") is not None
        self._sent = 0
        self._in_order = anyio.Lock()
        self.notes: list[str] = []
        """To add to the result's own."""

    async def wait(self, seconds: float) -> Result:
        """The result when the run has ended or waits for approval, or after `seconds`."""
        watched = seconds > 0 and self._is_watched
        async with self._heartbeat("is running", at_once=self._owns and watched):
            return await self._scope.runs.wait(
                self._run_id,
                self._scope.caller,
                seconds,
                self._send if watched else None,
                cancel_if_abandoned=lambda: self._owns and _was_cancelled(self._ctx),
            )

    async def result(self, seconds: float) -> Payload:
        """Like `wait`, for a result that the caller will be shown."""
        return await self._for_caller(await self.wait(seconds))

    async def result_after_asking(
        self, seconds: float, rounds: int = 0
    ) -> Payload | InputRequiredResult:
        """Like `result`, but the user is asked for approvals if the host can do that.

        The time that they take is not counted in `seconds`.
        """
        may_ask = elicitation.can_ask(self._ctx) and rounds < elicitation.MAX_ROUNDS
        while True:
            began = anyio.current_time()
            result = await self.wait(seconds)
            seconds = max(0, seconds - (anyio.current_time() - began))
            if result.status != "waiting" or not may_ask:
                return await self._for_caller(result)
            calls = as_json(result)["data"]["waiting"][: elicitation.MAX_AT_ONCE]
            if elicitation.asks_by_round_trip(self._ctx):
                return RoundTrip(self._run_id, rounds + 1, seconds).asking(calls)
            async with self._heartbeat("is waiting for approval", at_once=True):
                answers = await elicitation.ask(self._ctx, calls)
            may_ask = await self._pass_on(answers, seconds)

    async def result_after_answers(
        self, responses: Mapping[str, Any], trip: RoundTrip
    ) -> Payload | InputRequiredResult:
        """For a call that is retried with what the user said."""
        if await self._pass_on(Answers.read(responses), trip.seconds):
            return await self.result_after_asking(trip.seconds, trip.rounds)
        return await self.result(trip.seconds)

    async def _pass_on(self, answers: Answers, timeout: float) -> bool:
        """Resume the run with the answers, and say whether the user may be asked more."""
        try:
            await self._scope.answer(self._run_id, answers.by_id, timeout)
        except Refused as refusal:
            self.notes.append(f"The user's answer was not taken. {self._scope.safe(str(refusal))}")
            return False
        return answers.complete

    async def _for_caller(self, result: Result) -> Payload:
        await self._scope.runs.mark_shown(result)
        fields = as_json(result)
        return fields | {"notes": [*fields["notes"], *self.notes]}

    @asynccontextmanager
    async def _heartbeat(self, state: str, *, at_once: bool) -> AsyncIterator[None]:
        """The first beat gives the run's id to a client that may never see the reply."""

        async def beat() -> None:
            await anyio.sleep(0 if at_once else HEARTBEAT_SECONDS)
            while True:
                await self._send(f"run {self._run_id} {state}")
                await anyio.sleep(HEARTBEAT_SECONDS)

        async with background_tasks() as group:
            if self._is_watched:
                group.start_soon(beat)
            yield

    async def _send(self, message: str) -> None:
        async with self._in_order:
            self._sent += 1
            text = clip(self._scope.safe(message), _MAX_PROGRESS_CHARS)
            await self._ctx.session.report_progress(self._sent, message=text)


def _was_cancelled(ctx: RequestContext) -> bool:
    """Whether the client cancelled the call, as against its session or the server ending."""
    if ctx.request is not None and ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
        # Over HTTP this protocol has one way to cancel, which is to hang up.
        return True
    # The SDK tells its transports of a cancellation, but has no public way to tell a handler.
    return ctx.session._request_outbound.cancel_requested.is_set()
