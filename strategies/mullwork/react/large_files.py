"""Files too large for the model's window: those that are only read give way to passages."""

from collections.abc import Awaitable, Callable

from anyio import to_thread

from mullwork.core.context import Context
from mullwork.core.types.attempt import UNREAD
from mullwork.core.types.errors import ContextOverflow
from mullwork.core.types.model import Reply, estimate_tokens
from mullwork.core.types.task import File
from mullwork.workspace.retrieval import PASSAGE_LENGTH, retrieve, share_read

_FILES_SHARE = 0.7
"""How much of the window the files may fill before they are searched instead."""
_SMALL_WINDOW = 2_000
_MAX_PASSAGES = 24


async def ask_within_window(ctx: Context, ask: Callable[[Context], Awaitable[Reply]]) -> Reply:
    """Make the first request, with passages if the files do not fit or the endpoint says so."""
    tokens = sum(estimate_tokens(file.text) for file in ctx.task.files if not file.editable)
    if tokens > (room := int(ctx.context_tokens * _FILES_SHARE)):
        await _use_passages(ctx, room)
    try:
        return await ask(ctx)
    except ContextOverflow:
        if tokens <= _SMALL_WINDOW:
            raise
        await _use_passages(ctx, _SMALL_WINDOW)
        return await ask(ctx)


async def _use_passages(ctx: Context, tokens: int) -> None:
    """Rewrite the task's turn, with about `tokens` of passages for the files that are only read."""
    task, count = ctx.task, max(1, min(_MAX_PASSAGES, tokens * 3 // PASSAGE_LENGTH))
    read_only = [file for file in task.files if not file.editable]
    passages = await retrieve(read_only, task.text, count)
    if unread := await to_thread.run_sync(share_read, read_only, passages):
        ctx.data[UNREAD] = unread
    excerpts = (File(path=passage.place, text=passage.text) for passage in passages)
    files = (*excerpts, *(file for file in task.files if file.editable))
    turns = [at for at, turn in enumerate(ctx.messages) if turn.role != "system"]
    earlier = sum(turn.role != "system" for turn in task.messages)
    ctx.messages[turns[earlier]] = task.but(files=files, follow_ups=()).conversation()[-1]
    ctx.note("The files do not fit the model's window, so it read only the best passages.")
