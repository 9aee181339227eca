"""Telling a tool call that a model wrote as text from one that it only shows.

A call is run only if it can be read in just one way. If it cannot be read, or may be an example,
it gets an `error`, which asks the model again.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import islice

from mullwork.core.types.messages import Message, ToolCall
from mullwork.core.types.model import ToolSpec
from mullwork.parsing.call_markup import MAX_CALLS, OPENER, SPECIAL_TOKEN, CallMarkup, json_at
from mullwork.parsing.markdown import code_blocks, hide_quoted

UNCLEAR = (
    "It is not clear whether that was a call or an example. To call the tool, send the call alone. "
    "To answer, put any example in a code block, with words before and after it."
)

_IN_SENTENCE = re.compile(r"[^\s.!?。][ \t]*+\Z")
_SHOWS = re.compile(r"(?i)\b(?:examples?|e\.g|sa(?:ys|id)|not (?:run|call))\b|(?:^|\n) {4}\Z")
_KEY = r"""(?:["']{0}["']\s?:|[<=]["']?{0}["']?>)"""
_INVENTED = re.compile(r"\s*+(?:<tool_res|\**observation\b)", re.IGNORECASE)


def calls_in_text(
    text: str, tools: Sequence[ToolSpec], messages: Sequence[Message] = ()
) -> tuple[str, list[ToolCall]]:
    """The words before the calls, and the calls. What follows them is invented, so dropped.

    With no call, it is the whole text. `messages` are what the model may be quoting from.
    """
    reader = _Reader(text, tools, messages)
    before, calls = reader.marked()
    if not calls and tools:
        before, calls = reader.set_apart()
    if not calls and tools:
        before, calls = reader.of_unknown_form()
    return (before.strip(), calls) if calls else (text, [])


class _Reader:
    def __init__(self, text: str, tools: Sequence[ToolSpec], messages: Sequence[Message]) -> None:
        self._text = text
        self._tools = {tool.name: tool for tool in tools}
        self._markup = CallMarkup(tools)
        self._given = [turn.content for turn in messages if turn.role in ("user", "tool")]

    @cached_property
    def _hidden(self) -> str:
        return hide_quoted(self._text)

    def marked(self) -> tuple[str, list[ToolCall]]:
        """Calls behind an opening tag or label that is not quoted."""
        text, end = self._text, 0
        openers = (tag for tag in OPENER.finditer(text) if self._hidden[tag.start()] == tag[0][0])
        for opener in islice(openers, MAX_CALLS):
            if opener.start() < end:
                continue
            calls, end = self._markup.run_of_calls(text, opener)
            before = re.split("(?i)<tool_res", text[: opener.start()])[0]
            after = "" if _INVENTED.match(text, end) else text[end:]
            in_sentence = _IN_SENTENCE.search(before[-100:])
            if in_sentence and after.partition("\n")[0].strip() and text[end - 1] != "\n":
                continue
            # With no tools on offer, only a special token shows that the model meant to call one.
            has_token = SPECIAL_TOKEN.search(opener[0])
            if calls and (self._tools or (has_token and not in_sentence)):
                is_shown = _is_shown(before, after) or self._is_copied(text[opener.start() : end])
                is_native = has_token and not after.strip()
                return before, _unclear(calls) if is_shown and not is_native else calls
        return text, []

    def set_apart(self) -> tuple[str, list[ToolCall]]:
        """A call that is the whole reply, a whole code block, or has no tag and its own lines."""
        text = self._text
        if calls := self._markup.whole(text):
            return "", _unclear(calls) if self._is_copied(text) else calls
        for block in code_blocks(text)[-MAX_CALLS:]:
            before, after = text[: block.start].strip(), text[block.end :].strip()
            after = "" if _INVENTED.match(after) else after
            named = [name for name in self._tools if f"{name}(" in block.text]
            if block.language in ("tool_code", "tool_call") and named and not after:
                unclear = [ToolCall(name=named[0], error=UNCLEAR)]
                return before, self._markup.pythonic(block.text) or unclear
            if (before and after) or not (calls := self._markup.whole(block.text)):
                continue
            if not self._is_copied(block.text):
                return before, _unclear(calls) if before or after else calls
        names = "|".join(map(re.escape, self._tools))
        starts = re.finditer(rf"(?m)(?:^|(?<=[.:] ))(?:[\[{{]|<?(?:{names})[(>])", self._hidden)
        for start in islice(starts, MAX_CALLS):
            if calls := self._markup.unmarked(text, start.start()):
                return text[: start.start()], _unclear(calls)
        return text, []

    def of_unknown_form(self) -> tuple[str, list[ToolCall]]:
        """A tool's name and then a parameter of it, in markup with which the reply ends."""
        text = self._text
        blocks = code_blocks(text)
        start = max(blocks[-1].end if blocks else 0, len(text) - 20_000)
        is_document = json_at(text.strip(), 0)[1] == len(text.strip())
        if is_document or not self._hidden.rstrip().endswith(("}", "]", ">")):
            return text, []
        for name, tool in self._tools.items():
            keys = "|".join(map(re.escape, tool.parameters.get("properties", ())))
            call = rf"(?s)(?<![a-z_]){re.escape(name)}\b.{{0,60}}?{_KEY.format(f'(?:{keys})')}"
            if keys and re.search(call, text[start:]):
                return "", [ToolCall(name=name, error=UNCLEAR)]
        return text, []

    def _is_copied(self, call: str) -> bool:
        return any(call.strip() in content for content in self._given)


def _is_shown(before: str, after: str) -> bool:
    """Whether the words around a call may present it as an example."""
    if _SHOWS.search(before[-300:]) or _SHOWS.search(after[:300]):
        return True
    if before.rstrip().endswith(":"):
        return bool(after.strip())
    return bool(_IN_SENTENCE.search(before[-100:])) and not before.rstrip().endswith(">")


def _unclear(calls: Sequence[ToolCall]) -> list[ToolCall]:
    return [ToolCall(name=calls[0].name, arguments=calls[0].arguments, error=UNCLEAR)]
