"""A model call: reserved, journaled, and refused as an answer if it is empty or cut off."""

from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Any

import anyio
import anyio.lowlevel

from mullwork.core.effects import telemetry
from mullwork.core.effects.once import next_entry
from mullwork.core.journal import Entry, State
from mullwork.core.text import clip
from mullwork.core.types.errors import (
    BudgetExhausted,
    ContextOverflow,
    FatalModelError,
    ModelError,
    ToolsUnsupported,
)
from mullwork.core.types.model import (
    Meter,
    Model,
    Reply,
    Request,
    Spend,
    estimate_input,
    metered_by,
)

if TYPE_CHECKING:
    from mullwork.core.context import Context

LONGEST_STORED_MESSAGE = 16_000
"""Files are stored once with the job, so the copy in each prompt may be cut."""
ANSWERABLE = {kind.__name__: kind for kind in (ContextOverflow, ToolsUnsupported)}
"""Refusals that a strategy can answer by asking in another way. Unanswered, they are failures."""
_BILLED = "Its usage is counted."
_MAY_BE_BILLED = (
    "It may have been billed, so the most that it could cost is counted, as an estimate."
)


async def ask(ctx: "Context", request: Request, model_name: str | None, label: str) -> Reply:
    name = model_name or ctx._frame.model
    entry, done = next_entry(ctx, "model", label, [name, request.model_dump(mode="json")])
    if not (done and done.finished):
        done = ctx._shared.earlier.reply_for(entry)
    live, breaker = done is None, ctx._frame.breaker
    if done is None:
        model = ctx._shared.model(name)
        shown = {"model": model.name, "messages": _shown(request)}
        entry = entry.model_copy(update={"request": shown})
        try:
            done = await _too_long(ctx, entry, name, request)
            done = done or await _Call(ctx, entry, model, request).run()
        except BudgetExhausted as refusal:
            breaker.request_refused(refusal)
            await anyio.lowlevel.checkpoint_if_cancelled()
            raise
        await ctx._shared.journal.save()
    if done.state == "done":
        ctx._asked = True
        breaker.request_worked()
        return Reply.model_validate(done.response)
    why = done.response["error"]
    kind = ANSWERABLE.get(done.response.get("type"), ModelError)
    if kind is ContextOverflow:
        breaker.overflowed(name, estimate_input(request), why)
    if live and kind is ModelError:
        # Thinking that fills the whole cap is the dearest way to fail, and it tends to recur.
        wasted = done.response.get("cut_off") and not done.response.get("text")
        breaker.request_failed(why, weight=3 if wasted else 1)
    raise kind(why)


async def _too_long(
    ctx: "Context", entry: Entry, model: str | None, request: Request
) -> Entry | None:
    """Fail a request unsent, if the model has refused one of this task that was no longer."""
    overflow = ctx._frame.breaker.overflows.get(model)
    if overflow is None or estimate_input(request) < overflow.tokens:
        return None
    await anyio.lowlevel.checkpoint()
    failure = {"error": overflow.why, "type": ContextOverflow.__name__}
    return ctx._shared.journal.end(entry, "failed", failure)


class _Call(Meter):
    """One `Model.chat`. Each of its requests that is paid for has a reservation and an entry."""

    _most: Spend
    _short: str | None
    """The part of the budget that lowered the cap on the reply."""

    def __init__(self, ctx: "Context", entry: Entry, model: Model, request: Request) -> None:
        self._shared, self._tier = ctx._shared, ctx._frame.tier
        self._entry, self._model, self._request = entry, model, request
        self._reservation = AsyncExitStack()
        self._open = False
        self._charged: tuple[Spend, str] | None = None

    def charge(self, spend: Spend | None, why: str) -> None:
        self._charged = spend or self._most, f"{why} {_BILLED if spend else _MAY_BE_BILLED}"

    async def reserve(self) -> int:
        if self._charged:
            self._end("dropped", {"error": self._charged[1]})
            await self._reservation.aclose()
            self._entry = self._entry.model_copy(update={"repeat": self._entry.repeat + 1})
        if not self._open:
            await self._begin()
        return self._most.output_tokens

    async def run(self) -> Entry:
        with self._shared.ledger.in_time(self._tier), metered_by(self):
            async with self._reservation:
                try:
                    cap = await self.reserve()
                    self.in_flight = True
                    reply = await _chat(self._model, self._request, cap)
                except ModelError as error:
                    failure = {"error": str(error), "type": type(error).__name__}
                    return self._end("failed", failure, error.spend)
                except BaseException as error:
                    self._drop(error)
                    raise
                return self._answered(reply)

    async def _begin(self) -> None:
        journal, self.in_flight = self._shared.journal, False
        self._most, self._short = await self._reservation.enter_async_context(
            self._shared.ledger.reserve(self._tier, self._model, estimate_input(self._request))
        )
        self._entry = self._entry.model_copy(update={"spend": self._most, "started": journal.now()})
        self._open = True
        journal.add(self._entry)
        await journal.save()
        await anyio.lowlevel.checkpoint_if_cancelled()

    def _answered(self, reply: Reply) -> Entry:
        self._shared.accepts[self._model.name] = True
        response = reply.model_dump(mode="json")
        if reply.cut_off and self._short:
            # Not a decision to replay: with more budget, it is asked again.
            self._end("dropped", response, reply.spend)
            raise BudgetExhausted(self._short)
        if fault := _fault(reply, self._most.output_tokens):
            response["error"] = fault
        return self._end("failed" if fault else "done", response, reply.spend)

    def _drop(self, error: BaseException) -> None:
        accepts, name = self._shared.accepts, self._model.name
        if isinstance(error, FatalModelError):
            accepts.setdefault(name, False)
        if not self._open:
            return
        if isinstance(error, Exception):
            self._end("dropped", {"error": str(error)})
        elif self.in_flight and accepts.get(name, True):
            # The provider has read the prompt of a cancelled request, and may bill it.
            usd = self._model.price(self._most.input_tokens, 0)
            self._end(
                "dropped", None, self._most.model_copy(update={"output_tokens": 0, "usd": usd})
            )
        else:
            self._end("dropped", None)

    def _end(
        self, state: State, response: dict[str, Any] | None, spend: Spend | None = None
    ) -> Entry:
        if self._charged:
            spend, why = self._charged
            response = {**(response or {}), "notes": [why]}
        self._open, self._charged = False, None
        entry = self._shared.journal.end(self._entry, state, response, spend=spend)
        self._shared.ledger.charge(entry)
        return entry


async def _chat(model: Model, request: Request, cap: int) -> Reply:
    with telemetry.span("chat", model.name) as span:
        reply = await model.chat(request.model_copy(update={"max_tokens": cap}))
        telemetry.describe_chat(span, request.messages, reply)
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
