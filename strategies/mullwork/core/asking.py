"""A model call: reserved, journaled, and refused as an answer if it is empty or cut off."""

from typing import TYPE_CHECKING, Any

import anyio
import anyio.lowlevel

from mullwork.core import spans
from mullwork.core.clipping import clip
from mullwork.core.effects import next_entry
from mullwork.core.errors import BudgetExhausted, ContextOverflow, ModelError, ToolsUnsupported
from mullwork.core.journal import Entry
from mullwork.core.model import Model, Reply, Request, estimate_input

if TYPE_CHECKING:
    from mullwork.core.context import Context

LONGEST_STORED_MESSAGE = 16_000
"""Files are stored once with the job, so the copy in each prompt may be cut."""
ANSWERABLE = {kind.__name__: kind for kind in (ContextOverflow, ToolsUnsupported)}
"""Refusals that a strategy can answer by asking in another way. Unanswered, they are failures."""


async def ask(ctx: "Context", request: Request, model_name: str | None, label: str) -> Reply:
    name = model_name or ctx._frame.model
    entry, done = next_entry(ctx, "model", label, [name, request.model_dump(mode="json")])
    live = not (done and done.finished)
    if live or done is None:
        model = ctx._shared.model(name)
        shown = {"model": model.name, "messages": _shown(request)}
        try:
            done = await _send(ctx, entry.model_copy(update={"request": shown}), model, request)
        except BudgetExhausted as refusal:
            ctx._frame.breaker.request_refused(refusal)
            await anyio.lowlevel.checkpoint_if_cancelled()
            raise
        await ctx._shared.journal.save()
    if done.state == "done":
        ctx._asked = True
        ctx._frame.breaker.request_worked()
        return Reply.model_validate(done.response)
    why = done.response["error"]
    kind = ANSWERABLE.get(done.response.get("type"), ModelError)
    if live and kind is ModelError:
        # Thinking that fills the whole cap is the dearest way to fail, and it tends to recur.
        wasted = done.response.get("cut_off") and not done.response.get("text")
        ctx._frame.breaker.request_failed(why, weight=3 if wasted else 1)
    raise kind(why)


async def _send(ctx: "Context", entry: Entry, model: Model, request: Request) -> Entry:
    journal, ledger, tier = ctx._shared.journal, ctx._shared.ledger, ctx._frame.tier
    with ledger.in_time(tier):
        async with ledger.reserve(tier, model, estimate_input(request)) as (most, short):
            entry = entry.model_copy(update={"spend": most, "started": journal.now()})
            journal.add(entry)
            sent = False
            try:
                await journal.save()
                await anyio.lowlevel.checkpoint_if_cancelled()
                sent = True
                reply = await _chat(model, request, most.output_tokens)
            except ModelError as error:
                failure = {"error": str(error), "type": type(error).__name__}
                entry = journal.end(entry, "failed", failure, spend=error.spend)
                ledger.charge(entry)
                return entry
            except Exception as error:
                journal.end(entry, "dropped", {"error": str(error)}, spend=None)
                raise
            except BaseException:
                # The provider has read the prompt of a cancelled request, and may bill it.
                usd = model.price(most.input_tokens, 0)
                prompt = most.model_copy(update={"output_tokens": 0, "usd": usd})
                ledger.charge(journal.end(entry, "dropped", spend=prompt if sent else None))
                raise
            response = reply.model_dump(mode="json")
            if reply.cut_off and short:
                # Not a decision to replay: with more budget, it is asked again.
                ledger.charge(journal.end(entry, "dropped", response, spend=reply.spend))
                raise BudgetExhausted(short)
            if fault := _fault(reply, most.output_tokens):
                response["error"] = fault
            entry = journal.end(entry, "failed" if fault else "done", response, spend=reply.spend)
            ledger.charge(entry)
            return entry


async def _chat(model: Model, request: Request, cap: int) -> Reply:
    with spans.span("chat", model.name) as span:
        reply = await model.chat(request.model_copy(update={"max_tokens": cap}))
        spans.describe_chat(span, request.messages, reply)
    return reply


def _fault(reply: Reply, cap: int) -> str | None:
    if reply.cut_off:
        what = "The reply was cut off" if reply.text.strip() else "Thinking used up the reply"
        return f"{what} (the cap is {cap} tokens). Raise max_output_tokens in the model's profile."
    if not reply.text.strip() and not reply.tool_calls:
        return "The model's reply was empty."
    return None


def _shown(request: Request) -> list[dict[str, Any]]:
    return [
        {
            "role": message.role,
            "content": clip(message.content, LONGEST_STORED_MESSAGE),
            "tool_calls": [{"name": c.name, "arguments": c.arguments} for c in message.tool_calls],
        }
        for message in request.messages
    ]
