"""A call that waits for its run: progress on the way, and what a cancellation means."""

import anyio
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from mullwork.core.result import Result
from mullwork.core.text import clip
from mullwork.core.types.errors import background_tasks
from mullwork_server.protocol.visit import Context, Visit

HEARTBEAT_SECONDS = 15
"""Some clients give up on a call that is silent for long."""
_LONGEST_MESSAGE = 2_000


async def wait_for(
    ctx: Context, visit: Visit, run_id: str, seconds: float, *, owns: bool
) -> Result:
    """Cancelling a call that `owns` the run, as one that began it does, cancels the run."""
    progress = _Progress(ctx, visit)
    watched = seconds > 0 and (ctx.meta or {}).get("progress_token") is not None
    async with background_tasks() as group:
        if watched:
            group.start_soon(progress.beat, run_id, owns)
        return await visit.runs.wait(
            run_id,
            visit.caller,
            seconds,
            progress.send if watched else None,
            cancel_if_abandoned=lambda: owns and _was_cancelled(ctx),
        )


def _was_cancelled(ctx: Context) -> bool:
    """Whether the client cancelled the call, as against its session or the server ending."""
    if ctx.request is not None and ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
        # Over HTTP this protocol has one way to cancel, which is to hang up.
        return True
    # The SDK tells its transports of a cancellation, but has no public way to tell a handler.
    return ctx.session._request_outbound.cancel_requested.is_set()


class _Progress:
    def __init__(self, ctx: Context, visit: Visit) -> None:
        self._ctx = ctx
        self._visit = visit
        self._sent = 0
        self._in_order = anyio.Lock()

    async def send(self, message: str) -> None:
        async with self._in_order:
            self._sent += 1
            text = clip(self._visit.safe(message), _LONGEST_MESSAGE)
            await self._ctx.session.report_progress(self._sent, message=text)

    async def beat(self, run_id: str, at_once: bool) -> None:
        """The first beat gives the run's id to a client that may never see the reply."""
        await anyio.sleep(0 if at_once else HEARTBEAT_SECONDS)
        while True:
            await self.send(f"run {run_id} is running")
            await anyio.sleep(HEARTBEAT_SECONDS)
