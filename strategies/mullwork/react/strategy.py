"""The ReAct loop."""

import math
from typing import Literal

from pydantic import Field

from mullwork.core.context import Context
from mullwork.core.journal import digest
from mullwork.core.prompts import Prompt
from mullwork.core.strategy import SHELL_ROUNDS, STOPPED, Answer, StepStrategy
from mullwork.core.truncation import fit_conversation
from mullwork.core.types import Record
from mullwork.core.types.errors import ContextOverflow, ModelError, ToolsUnsupported
from mullwork.core.types.messages import ToolCall, ToolResult, assistant, user
from mullwork.core.types.model import Reply
from mullwork.parsing.tool_calls import calls_in_text
from mullwork.react.large_files import ask_within_window
from mullwork.react.old_results import drop_old_images, make_room, size_of
from mullwork.react.protocols import PROTOCOLS, NativeProtocol, without_final_label

_REPEATED = Prompt(__file__, "repeated.j2")
_INVENTED = Prompt(__file__, "invented.j2")
_STUCK = "(It kept repeating a command, and was stopped.)"
_MAX_STALLS = 2
"""How many rounds in a row may only repeat earlier calls and results."""


class ReAct(StepStrategy):
    """Use for look-ups whose steps you do not want in your context: the model calls `tools` until
    it can answer. With no tools it is one checked call."""

    name = "react"
    category = "agent-mixed"
    cost = "One call a round: 1 to max_iterations + 1."
    example = {"task": "Which module defines the retry policy?", "tools": ["files"]}

    class Options(Record):
        max_iterations: int = Field(10, ge=1, le=200, description="shell: 75.")
        protocol: Literal["auto", "native", "xml", "text"] = Field(
            "auto", description="xml: history as text. text: if tools are refused."
        )
        stop_on_repeats: bool = Field(True, description="false to poll.")

    options: Options
    protocol = ""
    """The protocol in use: native, xml or text."""
    _seen: frozenset[str] = frozenset()
    _stalls = 0
    _opening_turns = 0
    _has_edited = False
    _window = math.inf

    async def single_execute(self, ctx: Context) -> bool:
        reply = _with_written_call(ctx, await self._think(ctx))
        if reply.tool_calls:
            await self._act(ctx, reply)
            if self._stalls < _MAX_STALLS:
                return True
            if ctx.needs_diff:
                ctx.messages.append(assistant(_STUCK))
                return False
            ctx.note("The model kept repeating a tool call, so it was told to answer.")
            self.append_stop_message(ctx)
            with ctx.branch("write the answer", final=True) as last:
                ctx.messages.append(assistant(await _forced_answer(last)))
        elif ctx.tools and self._protocol.invents_result(reply.text):
            ctx.messages.append(user(_INVENTED.render()))
            return True
        else:
            ctx.messages.append(assistant(_answer_in(ctx, reply)))
        return False

    def append_reasoning(self, ctx: Context, reply: Reply) -> None:
        """Put what the model said with its calls into the conversation."""
        self._protocol.append_reasoning(ctx.messages, reply)

    def append_result(self, ctx: Context, result: ToolResult) -> None:
        self._protocol.append_result(ctx.messages, result)

    def append_error(self, ctx: Context, result: ToolResult) -> None:
        """`append_result`, for a call that failed."""
        self.append_result(ctx, result)

    def max_rounds(self, ctx: Context) -> int:
        is_default = "max_iterations" not in self.options.model_fields_set
        return SHELL_ROUNDS if ctx.has_copy and is_default else self.options.max_iterations

    async def on_exception(self, ctx: Context, exc: Exception) -> Answer:
        """The edits so far are paid for, and may be right, so they are checked."""
        if ctx.needs_diff and isinstance(exc, ModelError) and self._has_edited:
            return f"(It was stopped. {exc})"
        return None

    def keeps_back(self, ctx: Context) -> bool:
        return bool(ctx.tools) or type(self).on_limited is not ReAct.on_limited

    async def on_limited(self, ctx: Context) -> Answer:
        if not ctx.tools and len(ctx.messages) == self._opening_turns:
            return None  # Its one call did not fit, and the reserve is another strategy's.
        if ctx.needs_diff:  # The answer is in the files, so there is no need to ask for one.
            return STOPPED if len(ctx.messages) > self._opening_turns else None
        await fit_conversation(ctx)
        self.append_stop_message(ctx)
        return await _forced_answer(ctx)

    @property
    def _protocol(self) -> NativeProtocol:
        return PROTOCOLS[self.protocol or "native"]

    async def _think(self, ctx: Context) -> Reply:
        ask = self._ask_with_room if ctx.has_copy else self._ask
        if self.protocol:
            return await ask(ctx)
        self._opening_turns = len(ctx.messages)
        self._use(ctx, "native" if self.options.protocol == "auto" else self.options.protocol)
        return await ask_within_window(ctx, ask)

    async def _ask_with_room(self, ctx: Context) -> Reply:
        make_room(ctx.messages, min(self._window, ctx.context_tokens))
        try:
            return await self._ask(ctx)
        except ContextOverflow:  # The window is smaller than the model's profile says.
            self._window = size_of(ctx.messages)
            if not make_room(ctx.messages, self._window):
                raise
        return await self._ask(ctx)

    async def _ask(self, ctx: Context) -> Reply:
        if not ctx.tools:
            return await ctx.ask(schema=ctx.answer_schema)
        try:
            return await self._protocol.ask(ctx)
        except ToolsUnsupported:
            if self.options.protocol != "auto" or self.protocol == "text":
                raise
        ctx.note("The endpoint refuses tool calls, so the text protocol was used.")
        self._use(ctx, "text")
        return await self._protocol.ask(ctx)

    def _use(self, ctx: Context, protocol: str) -> None:
        self.protocol = protocol
        if ctx.tools:
            self._protocol.introduce(ctx)

    async def _act(self, ctx: Context, reply: Reply) -> None:
        results = self._flag_repeats(await ctx.call_tools(reply.tool_calls))
        drop_old_images(ctx.messages)
        calls = tuple(result.call for result in results)  # Now each has an id.
        self.append_reasoning(ctx, reply.model_copy(update={"tool_calls": calls}))
        for result in results:
            (self.append_error if result.failed else self.append_result)(ctx, result)

    def _flag_repeats(self, results: list[ToolResult]) -> list[ToolResult]:
        """Count a round that found nothing new as a stall, and tell the model so."""
        keys = [
            digest([r.call.name, r.call.arguments, r.text, [image.data for image in r.images]])
            for r in results
        ]
        if any(result.changed for result in results):  # The same call may now give more.
            self._seen, self._has_edited = frozenset(), True
        stalled = self.options.stop_on_repeats and self._seen.issuperset(keys)
        self._seen = self._seen.union(keys)
        self._stalls = self._stalls + 1 if stalled else 0
        if not stalled:
            return results
        return [r.model_copy(update={"text": f"{r.text}\n\n{_REPEATED.render()}"}) for r in results]


def _with_written_call(ctx: Context, reply: Reply) -> Reply:
    """Take the first call that the model wrote as text. What follows it is invented."""
    if reply.tool_calls or not ctx.tools:
        return reply
    before, calls = _written_calls(ctx, reply)
    return reply.model_copy(update={"text": before, "tool_calls": (calls[0],)}) if calls else reply


def _written_calls(ctx: Context, reply: Reply) -> tuple[str, list[ToolCall]]:
    return calls_in_text(reply.text, [tool.spec for tool in ctx.tools], ctx.messages)


async def _forced_answer(ctx: Context) -> str:
    reply = await ctx.ask(schema=ctx.answer_schema, label="answer")
    if reply.tool_calls or _written_calls(ctx, reply)[1]:
        raise ModelError("Told to answer, the model wrote another tool call.")
    return _answer_in(ctx, reply)


def _answer_in(ctx: Context, reply: Reply) -> str:
    return without_final_label(reply.text) if ctx.tools else reply.text
