"""Cutting the work so far down to what a last request can afford."""

from collections.abc import Sequence

from mullwork.core.context import Context
from mullwork.core.ledger import WORK_TOKENS
from mullwork.core.text import clip
from mullwork.core.types.messages import Message
from mullwork.core.types.model import Request, estimate_input, estimate_tokens

_MIN_CHARS = 200
_WORDING_TOKENS = 200
"""For the prompt around the texts."""


async def to_fit(ctx: Context, texts: Sequence[str], beside: Sequence[Message]) -> list[str]:
    """Shorten `texts`, longest first, until a prompt of them and `beside` has room for a reply."""
    fitted = list(texts)
    if _tokens(fitted) <= WORK_TOKENS:
        return fitted
    rest = estimate_input(Request(messages=tuple(beside))) + _WORDING_TOKENS
    room, longest = await ctx.max_prompt_tokens() - rest, max(map(len, texts))
    while _tokens(fitted) > room and longest > _MIN_CHARS:
        longest = max(_MIN_CHARS, longest * 7 // 8)
        fitted = [min(text, clip(text, longest), key=len) for text in texts]
    if fitted != list(texts):
        ctx.note("The work so far was shortened, to leave room for an answer.")
    return fitted


async def fit_conversation(ctx: Context) -> None:
    """Shorten the turns that a strategy's rounds added to the task's own."""
    turns, given = ctx.messages, ctx.task.conversation()
    own = (at for at, turn in enumerate(turns) if turn.role == "assistant" and turn not in given)
    first = next(own, len(turns))
    bare = [turn.model_copy(update={"content": ""}) for turn in turns[first:]]
    texts = await to_fit(ctx, [turn.content for turn in turns[first:]], [*turns[:first], *bare])
    turns[first:] = (t.model_copy(update={"content": c}) for t, c in zip(bare, texts, strict=True))


def _tokens(texts: Sequence[str]) -> int:
    return sum(map(estimate_tokens, texts))
