"""A model call: reserved, journaled, and rejected if its reply is empty or cut off."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, nullcontext
from typing import Any, TypeVar

import anyio
import anyio.lowlevel

from mullwork.core.effects import telemetry
from mullwork.core.effects.branch import Branch
from mullwork.core.effects.replay import OPINIONS
from mullwork.core.journal import Entry, State
from mullwork.core.ledger import Amount
from mullwork.core.text import clip, one_line
from mullwork.core.types.attempt import UNREAD
from mullwork.core.types.errors import (
    BudgetExhausted,
    ContextOverflow,
    CutOff,
    FatalModelError,
    GaveUp,
    ModelError,
    ToolsUnsupported,
)
from mullwork.core.types.messages import Message, assistant, user
from mullwork.core.types.model import (
    Embedder,
    Meter,
    Model,
    Reply,
    Request,
    Spend,
    estimate_input,
    estimate_tokens,
    metered_by,
)
from mullwork.core.types.tool import Tool

T = TypeVar("T")
MAX_STORED_MESSAGE_CHARS = 16_000
"""Files are stored once with the job, so the copy in each prompt may be cut."""
RECOVERABLE = {kind.__name__: kind for kind in (ContextOverflow, ToolsUnsupported)}
"""Errors that a strategy can avoid by asking in another way. They count only if it does not."""
_BILLED = "Its usage is counted."
_MAY_BE_BILLED = (
    "It may have been billed, so the most that it could cost is counted, as an estimate."
)


async def ask(
    branch: Branch,
    messages: Sequence[Message],
    *,
    model: str | None = None,
    tools: Sequence[Tool] = (),
    schema: dict[str, Any] | None = None,
    label: str = "",
) -> Reply:
    name, breaker = model or branch.config.model, branch.config.breaker
    specs = tuple(tool.spec for tool in tools)
    request = Request(messages=tuple(messages), tools=specs, json_schema=schema)
    entry, done = branch.next_entry("model", label, [name, hashed_form(request)])
    if not (done and done.finished):
        done = branch.run.earlier.reply_for(entry)
    replayed = done is not None
    turn = branch.config.turn
    if done is None:
        with turn.request(name, is_limited=label not in OPINIONS) if turn else nullcontext():
            done = await _send(branch, entry, name, request)
    if turn:
        turn.entries.append(done)
    if done.state == "done":
        branch.has_asked = True
        breaker.request_worked()
        reply = Reply.model_validate(done.response)
        if reply.unseen:
            what = one_line("; ".join(reply.unseen), 150)
            branch.config.strategy.data[UNREAD] = f"the model cannot see, so it did not read {what}"
        return reply
    why = done.response["error"]
    kind = RECOVERABLE.get(done.response.get("type"), ModelError)
    if kind is ContextOverflow:
        breaker.overflowed(name, estimate_input(request), why)
    if kind is ModelError and not replayed:
        # Thinking that fills the whole cap is the costliest way to fail, and it tends to recur.
        wasted = done.response.get("cut_off") and not done.response.get("text")
        breaker.request_failed(why, weight=3 if wasted else 1)
    raise CutOff(why) if done.response.get("cut_off") and done.response["text"] else kind(why)


async def ask_for(
    branch: Branch,
    messages: Sequence[Message],
    read: Callable[[str], T],
    *,
    tries: int = 2,
    **how: Any,
) -> T | None:
    for _ in range(tries):
        try:
            text = (await ask(branch, messages, **how)).text
        except (ModelError, GaveUp):
            return None
        try:
            return read(text)
        except ValueError as error:
            messages = [*messages, assistant(text), user(str(error))]
    return None


def hashed_form(request: Request) -> dict[str, Any]:
    """Version 1 of what a request's journal key covers.

    Add a new field here only when it is set, or every stored key changes and is paid for again.
    """
    message = dict.fromkeys(("role", "content", "tool_call_id", "echo"), True)
    calls = {"__all__": {"name", "arguments", "id", "error", "echo"}}
    fields: dict[str, Any] = {
        "messages": {"__all__": message | {"tool_calls": calls}},
        "tools": {"__all__": {"name", "description", "parameters"}},
        "json_schema": True,
        "max_tokens": True,
    }
    images = {"images": [image.data for image in request.images]} if request.images else {}
    return request.model_dump(mode="json", include=fields) | images


async def _send(branch: Branch, entry: Entry, name: str | None, request: Request) -> Entry:
    model, breaker, journal = branch.run.model(name), branch.config.breaker, branch.run.journal
    shown = _shown(_latest(request.messages) if branch.config.copy else request.messages)
    entry = entry.model_copy(update={"request": {"model": model.name, "messages": shown}})
    overflow = breaker.overflows.get(name)
    try:
        if overflow and estimate_input(request) >= overflow.tokens:
            # The model has refused a prompt of this size, so this one is not sent.
            await anyio.lowlevel.checkpoint()
            failure = {"error": overflow.why, "type": ContextOverflow.__name__}
            done = journal.end(entry, "failed", failure)
        else:
            done = await _ChatMeter(branch, entry, model, request).run()
    except BudgetExhausted as refusal:
        breaker.request_refused(refusal)
        await anyio.lowlevel.checkpoint_if_cancelled()
        raise
    await journal.save()
    return done


class _ChatMeter(Meter):
    """One `Model.chat`. Each of its requests that is paid for has a reservation and an entry."""

    _reserved: Spend
    _limited_by: str | None
    """The part of the budget that lowered the cap on the reply."""

    def __init__(self, branch: Branch, entry: Entry, model: Model, request: Request) -> None:
        self._run, self._tier, self._share = branch.run, branch.config.tier, branch.config.share
        self._entry, self._model, self._request = entry, model, request
        self._reservation = AsyncExitStack()
        self._open = False
        self._charged: tuple[Spend, str] | None = None

    def charge(self, spend: Spend | None, why: str) -> None:
        self._charged = spend or self._reserved, f"{why} {_BILLED if spend else _MAY_BE_BILLED}"

    async def reserve(self) -> int:
        if self._charged:
            self._end("dropped", {"error": self._charged[1]})
            await self._reservation.aclose()
            self._entry = self._entry.model_copy(update={"repeat": self._entry.repeat + 1})
        if not self._open:
            await self._begin()
        return self._reserved.output_tokens

    async def run(self) -> Entry:
        with self._run.ledger.in_time(self._tier), metered_by(self):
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
        journal, self.in_flight = self._run.journal, False
        tokens = estimate_input(self._request)
        if self._share:
            least = Amount(1, tokens, self._model.price(tokens, 0) or 0)
            await self._reservation.enter_async_context(self._share.spending(least))
        self._reserved, self._limited_by = await self._reservation.enter_async_context(
            self._run.ledger.reserve(self._tier, self._model, tokens)
        )
        self._entry = self._entry.model_copy(
            update={"spend": self._reserved, "started": journal.now()}
        )
        self._open = True
        journal.add(self._entry)
        await journal.save()
        await anyio.lowlevel.checkpoint_if_cancelled()

    def _answered(self, reply: Reply) -> Entry:
        self._run.accepts[self._model.name] = True
        response = reply.model_dump(mode="json")
        if reply.cut_off and self._limited_by:
            # Dropped and not failed, so that a run with more budget asks again.
            self._end("dropped", response, reply.spend)
            raise BudgetExhausted(self._limited_by)
        if fault := _fault(reply, self._reserved.output_tokens):
            response["error"] = fault
        return self._end("failed" if fault else "done", response, reply.spend)

    def _drop(self, error: BaseException) -> None:
        accepts, name = self._run.accepts, self._model.name
        if isinstance(error, FatalModelError):
            accepts.setdefault(name, False)
        if not self._open:
            return
        if isinstance(error, Exception):
            self._end("dropped", {"error": str(error)})
        elif self.in_flight and accepts.get(name, True):
            # The provider has read the prompt of a cancelled request, and may bill it.
            usd = self._model.price(self._reserved.input_tokens, 0)
            self._end(
                "dropped", None, self._reserved.model_copy(update={"output_tokens": 0, "usd": usd})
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
        entry = self._run.journal.end(self._entry, state, response, spend=spend)
        self._run.ledger.charge(entry)
        if self._share:
            self._share.charge(entry)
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


def _latest(messages: Sequence[Message]) -> Sequence[Message]:
    """An agent's every request repeats its history, which earlier entries hold already."""
    last = max((at for at, turn in enumerate(messages) if turn.role == "assistant"), default=0)
    return [user(f"[… {last} earlier turns …]"), *messages[last:]] if last else messages


def _shown(messages: Sequence[Message]) -> list[dict[str, Any]]:
    return [
        {
            "role": message.role,
            "content": "".join(f"[Image: {image.name}]\n" for image in message.images)
            + clip(message.content, MAX_STORED_MESSAGE_CHARS),
            "tool_calls": [{"name": c.name, "arguments": c.arguments} for c in message.tool_calls],
        }
        for message in messages
    ]


async def with_embeddings(
    branch: Branch, label: str, work: Callable[[Embedder, dict[str, Any]], Awaitable[Any]]
) -> Any:
    inner = branch.child()

    async def derive() -> Any:
        embedder = branch.run.models.embedder()
        return await work(_MeteredEmbedder(inner, embedder), branch.run.cache) if embedder else None

    return await branch.once("effect", label, None, derive)


class _MeteredEmbedder(Meter):
    """An embedder that the run pays for."""

    def __init__(self, branch: Branch, embedder: Embedder) -> None:
        self._branch = branch
        self._embedder = embedder
        self._label = ""
        self.name = embedder.name

    async def embed(self, texts: Sequence[str]) -> tuple[list[list[float]], Spend]:
        tokens = sum(map(estimate_tokens, texts))
        self._branch.run.ledger.afford(self._branch.config.tier, Amount(tokens=tokens))
        self._label = f"embed {len(texts)} texts"
        with metered_by(self):
            vectors, spend = await self._embedder.embed(texts)
        self.charge(spend, "")
        return vectors, spend

    def charge(self, spend: Spend | None, why: str) -> None:
        run = self._branch.run
        entry, _ = self._branch.next_entry("effect", self._label, self.name)
        run.ledger.charge(run.journal.end(entry, "dropped" if why else "done", spend=spend))
