"""The ReAct loop, under each of its protocols."""

import json
from typing import Literal

from pydantic import Field

from mullwork.core.context import Context
from mullwork.core.prompts import Prompt
from mullwork.core.shortening import fit_conversation
from mullwork.core.strategy import Answer, StepStrategy
from mullwork.core.types import Record
from mullwork.core.types.errors import ContextOverflow, ModelError, ToolsUnsupported
from mullwork.core.types.messages import Message, ToolCall, assistant, system, user
from mullwork.core.types.model import Reply
from mullwork.core.types.tool import ToolResult
from mullwork.parsing.tool_calls import calls_in_text
from mullwork.react import fitting, tags

_TEXT_PROTOCOL = Prompt(__file__, "text_protocol.j2")
_REPEATED = Prompt(__file__, "repeated.j2")
_INVENTED = Prompt(__file__, "invented.j2")
_NEXT = Prompt(__file__, "next.j2")
_FILES_SHARE = 0.7
"""How much of the window the files may fill before they are searched instead."""
_SMALL_WINDOW = 2_000


class ReAct(StepStrategy):
    """Let the model call `tools` in a loop until it can answer. For look-ups whose steps you do
    not want in your own context. With no tools it is one checked call."""

    name = "react"
    category = "agent-mixed"
    cost = "One call a round: 1 to max_iterations + 1."
    example = {"task": "Which module defines the retry policy?", "tools": ["files"]}

    class Options(Record):
        max_iterations: int = Field(10, ge=1, le=200)
        protocol: Literal["auto", "native", "xml", "text"] = Field(
            "auto", description="xml: history as text. text: for endpoints that refuse tools."
        )

    options: Options
    protocol = ""
    """The protocol in use: native, xml or text."""
    _seen: frozenset[str] = frozenset()
    _stalls = 0
    _opening = 0

    async def single_execute(self, ctx: Context) -> bool:
        reply = await (self._ask(ctx) if self.protocol else self._begin(ctx))
        if ctx.tools and not reply.tool_calls:
            before, written = _written_calls(ctx, reply)
            if written:
                reply = reply.model_copy(update={"text": before, "tool_calls": (written[0],)})
            elif self.protocol == "text" and tags.invents_result(reply.text):
                ctx.messages.append(user(_INVENTED.render()))
                return True
        if not reply.tool_calls:
            text = tags.without_final_label(reply.text) if ctx.tools else reply.text
            ctx.messages.append(assistant(text))
            return False
        results = self._noting_repeats(await ctx.call_tools(reply.tool_calls))
        calls = tuple(result.call for result in results)
        self.append_reasoning(ctx, reply.model_copy(update={"tool_calls": calls}))
        for result in results:
            (self.append_error if result.failed else self.append_result)(ctx, result)
        if self._stalls >= 2:
            ctx.note("The model kept repeating a tool call, so it was told to answer.")
            self.append_stop_message(ctx)
            with ctx.branch("write the answer", final=True) as last:
                ctx.messages.append(assistant(await self._last_words(last)))
        return self._stalls < 2

    def append_reasoning(self, ctx: Context, reply: Reply) -> None:
        """Put what the model said with its calls into the conversation."""
        if self.protocol == "native":
            ctx.messages.append(reply.message)
        elif reply.text.strip():
            ctx.messages.append(assistant(tags.escape(reply.text)))

    def append_result(self, ctx: Context, result: ToolResult) -> None:
        call = result.call
        if self.protocol in ("xml", "text"):
            said = ctx.messages.pop().content if ctx.messages[-1].role == "assistant" else ""
            written = tags.write_result(call.name, result.text)
            if self.protocol == "text" and not result.failed:
                # Left to the pattern of the history, a small model just writes the call again.
                written += f"\n{_NEXT.render()}"
            ctx.messages += [assistant(f"{said}\n{tags.write_call(call)}".strip()), user(written)]
        elif _awaits_result(ctx.messages, call):
            ctx.messages.append(Message(role="tool", content=result.text, tool_call_id=call.id))
        else:
            super().append_result(ctx, result)

    def append_error(self, ctx: Context, result: ToolResult) -> None:
        self.append_result(ctx, result)

    def keeps_back(self, ctx: Context) -> bool:
        return bool(ctx.tools) or type(self).on_limited is not ReAct.on_limited

    async def on_limited(self, ctx: Context) -> Answer:
        if not ctx.tools and len(ctx.messages) == self._opening:
            return None  # Its one call did not fit, and the reserve is another strategy's.
        await fit_conversation(ctx)
        self.append_stop_message(ctx)
        return await self._last_words(ctx)

    async def _last_words(self, ctx: Context) -> str:
        reply = await ctx.ask(schema=ctx.answer_schema, label="answer")
        if reply.tool_calls or _written_calls(ctx, reply)[1]:
            raise ModelError("Told to answer, the model wrote another tool call.")
        return tags.without_final_label(reply.text) if ctx.tools else reply.text

    async def _begin(self, ctx: Context) -> Reply:
        self.protocol = "native" if self.options.protocol == "auto" else self.options.protocol
        self._opening = len(ctx.messages)
        files, room = fitting.file_tokens(ctx.task), int(ctx.context_tokens * _FILES_SHARE)
        if files > room:
            await self._retrieve(ctx, room)
        if self.protocol == "text" and ctx.tools:
            self._teach_text(ctx)
        try:
            return await self._ask(ctx)
        except ContextOverflow:
            if files <= _SMALL_WINDOW:
                raise
            await self._retrieve(ctx, _SMALL_WINDOW)
            return await self._ask(ctx)

    async def _ask(self, ctx: Context) -> Reply:
        if not ctx.tools:
            return await ctx.ask(schema=ctx.answer_schema)
        if self.protocol != "text":
            try:
                return await ctx.ask(tools=ctx.tools)
            except ToolsUnsupported:
                if self.options.protocol != "auto":
                    raise
            ctx.note("The endpoint refuses tool calls, so the text protocol was used.")
            self._teach_text(ctx)
        return await ctx.ask()

    async def _retrieve(self, ctx: Context, tokens: int) -> None:
        task = await fitting.with_passages(ctx.task, tokens)
        shorter = task.but(follow_ups=()).conversation()[-1]
        turns = [at for at, turn in enumerate(ctx.messages) if turn.role != "system"]
        earlier = sum(turn.role != "system" for turn in task.messages)
        ctx.messages[turns[earlier]] = shorter
        ctx.note("The files do not fit the model's window, so it read only the best passages.")

    def _teach_text(self, ctx: Context) -> None:
        self.protocol = "text"
        specs = [tool.spec for tool in ctx.tools]
        names = specs[0].parameters.get("required", ())
        example = ToolCall(name=specs[0].name, arguments=dict.fromkeys(names, "…"))
        lesson = _TEXT_PROTOCOL.render(tools=specs, example=tags.write_call(example))
        given = ctx.messages.pop(0).content if ctx.messages[0].role == "system" else ""
        ctx.messages.insert(0, system(f"{given}\n\n{lesson}".strip()))

    def _noting_repeats(self, results: list[ToolResult]) -> list[ToolResult]:
        keys = [
            json.dumps([r.call.name, r.call.arguments, r.text], sort_keys=True) for r in results
        ]
        stalled = self._seen.issuperset(keys)
        self._seen = self._seen.union(keys)
        self._stalls = self._stalls + 1 if stalled else 0
        if not stalled:
            return results
        return [r.model_copy(update={"text": f"{r.text}\n\n{_REPEATED.render()}"}) for r in results]


def _written_calls(ctx: Context, reply: Reply) -> tuple[str, list[ToolCall]]:
    return calls_in_text(reply.text, [tool.spec for tool in ctx.tools], ctx.messages)


def _awaits_result(messages: list[Message], call: ToolCall) -> bool:
    turn = next(message for message in reversed(messages) if message.role != "tool")
    return any(made.id == call.id for made in turn.tool_calls)
