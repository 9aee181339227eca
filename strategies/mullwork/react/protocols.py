"""The three ways to exchange tool calls with a model, and the tags that two of them use."""

import json
import re

from mullwork.core.context import Context
from mullwork.core.prompts import Prompt
from mullwork.core.types.messages import Message, ToolCall, ToolResult, assistant, system, user
from mullwork.core.types.model import Reply
from mullwork.parsing.call_markup import ENTITY
from mullwork.parsing.markdown import hide_quoted

_CALL = Prompt(__file__, "call.j2")
_RESULT = Prompt(__file__, "result.j2")
_INSTRUCTIONS = Prompt(__file__, "text_protocol.j2")
_NEXT = Prompt(__file__, "next.j2")
RESULT_TAG = "<TOOL_RESULT"
_INVENTED = re.compile(RESULT_TAG, re.IGNORECASE)
_FINAL = re.compile(r"^\**Final Answer\**:\**(?:\s+|\b)|^Final Answer:", re.MULTILINE)


class NativeProtocol:
    """Tools, calls and results all travel in the API's own fields."""

    def introduce(self, ctx: Context) -> None:
        """Tell the model how to call tools."""

    async def ask(self, ctx: Context) -> Reply:
        return await ctx.ask(tools=ctx.tools)

    def invents_result(self, text: str) -> bool:
        return False

    def append_reasoning(self, messages: list[Message], reply: Reply) -> None:
        messages.append(reply.message)

    def append_result(self, messages: list[Message], result: ToolResult) -> None:
        turn = next(message for message in reversed(messages) if message.role != "tool")
        if all(call.id != result.call.id for call in turn.tool_calls):  # After a rollback.
            messages.append(Message(role="assistant", tool_calls=(result.call,)))
        messages.append(result.message)


class XmlProtocol(NativeProtocol):
    """The model calls tools natively, and the history shows calls and results as tagged text."""

    def append_reasoning(self, messages: list[Message], reply: Reply) -> None:
        if reply.text.strip():
            messages.append(assistant(escape(reply.text)))

    def append_result(self, messages: list[Message], result: ToolResult) -> None:
        said = messages.pop().content if messages[-1].role == "assistant" else ""
        messages.append(assistant(f"{said}\n{write_call(result.call)}".strip()))
        messages.append(user(self._written(result), result.images))

    def _written(self, result: ToolResult) -> str:
        return write_result(result.call.name, result.text)


class TextProtocol(XmlProtocol):
    """The tools are described in the system message, and the model writes its calls as text."""

    def introduce(self, ctx: Context) -> None:
        specs = [tool.spec for tool in ctx.tools]
        names = specs[0].parameters.get("required", ())
        example = ToolCall(name=specs[0].name, arguments=dict.fromkeys(names, "…"))
        instructions = _INSTRUCTIONS.render(tools=specs, example=write_call(example))
        given = ctx.messages.pop(0).content if ctx.messages[0].role == "system" else ""
        ctx.messages.insert(0, system(f"{given}\n\n{instructions}".strip()))

    async def ask(self, ctx: Context) -> Reply:
        return await ctx.ask()

    def invents_result(self, text: str) -> bool:
        return bool(_INVENTED.search(hide_quoted(text)))

    def _written(self, result: ToolResult) -> str:
        # Without the reminder, a small model copies the history and writes the same call again.
        return super()._written(result) + ("" if result.failed else f"\n{_NEXT.render()}")


PROTOCOLS = {"native": NativeProtocol(), "xml": XmlProtocol(), "text": TextProtocol()}


def escape(text: str) -> str:
    """With no opening bracket left, text can form no tag, in any case, spacing or nesting."""
    text = ENTITY.sub(lambda entity: "&amp;" + entity[0][1:], text)
    return re.sub("[<\ufe64\uff1c]", "&lt;", text)


def _attribute(text: str) -> str:
    return escape(text).replace('"', "&quot;").replace(">", "&gt;")


def write_call(call: ToolCall) -> str:
    params = [
        (_attribute(name), escape(v if isinstance(v, str) else json.dumps(v, ensure_ascii=False)))
        for name, v in call.arguments.items()
    ]
    return _CALL.render(name=_attribute(call.name), params=params)


def write_result(name: str, text: str) -> str:
    return _RESULT.render(name=_attribute(name), text=escape(text))


def without_final_label(text: str) -> str:
    label = _FINAL.search(hide_quoted(text))
    return (label and text[label.end() :]) or text
