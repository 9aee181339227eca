"""Cutting the work so far down to what a last request can afford."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mullwork.core.ledger import REPLY_TOKENS, WORK_TOKENS
from mullwork.core.text import clip
from mullwork.core.types.messages import Message
from mullwork.core.types.model import Request, estimate_input, estimate_tokens

if TYPE_CHECKING:
    from mullwork.core.context import Context

_SHORTEST = 200
_WORDING_TOKENS = 200
"""For the prompt around the texts."""


async def to_fit(ctx: "Context", texts: Sequence[str], beside: Sequence[Message]) -> list[str]:
    """`texts`, the longest cut first, so that a prompt of them and `beside` leaves a reply room."""
    fitted = list(texts)
    if _tokens(fitted) <= WORK_TOKENS:
        return fitted
    rest = estimate_input(Request(messages=tuple(beside))) + _WORDING_TOKENS
    room, longest = await _longest_prompt(ctx) - rest, max(map(len, texts))
    while _tokens(fitted) > room and longest > _SHORTEST:
        longest = max(_SHORTEST, longest * 7 // 8)
        fitted = [min(text, clip(text, longest), key=len) for text in texts]
    if fitted != list(texts):
        ctx.note("The work so far was shortened, to leave room for an answer.")
    return fitted


async def fit_conversation(ctx: "Context") -> None:
    """Shorten the turns that a strategy's rounds added to the task's own."""
    turns, given = ctx.messages, ctx.task.conversation()
    own = (at for at, turn in enumerate(turns) if turn.role == "assistant" and turn not in given)
    first = next(own, len(turns))
    bare = [turn.model_copy(update={"content": ""}) for turn in turns[first:]]
    texts = await to_fit(ctx, [turn.content for turn in turns[first:]], [*turns[:first], *bare])
    turns[first:] = (t.model_copy(update={"content": c}) for t, c in zip(bare, texts, strict=True))


async def _longest_prompt(ctx: "Context") -> float:
    model = ctx._shared.model(ctx._frame.model)
    limits: list[float] = [model.context_tokens - REPLY_TOKENS]
    if overflow := ctx._frame.breaker.overflows.get(ctx._frame.model):
        limits.append(overflow.tokens / 2)  # The window is smaller than the profile says.
    # A subtask that the budget stops has no use for an answer.
    if ctx._frame.competes:
        left, calls = await ctx.remaining(), 1 + len(ctx._frame.suite.rubrics)
        if left.tokens is not None:
            limits.append(left.tokens / calls - REPLY_TOKENS)
        if left.usd is not None and (a_thousand := model.price(1_000, 0)):
            reply = model.price(0, REPLY_TOKENS) or 0
            limits.append((left.usd / calls - reply) / a_thousand * 1_000)
    return min(limits)


def _tokens(texts: Sequence[str]) -> int:
    return sum(map(estimate_tokens, texts))
