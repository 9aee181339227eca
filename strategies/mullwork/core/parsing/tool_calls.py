"""Tool calls that a model wrote as text, in its chat template's markup or with none.

A call is run only if it can be read in just one way. If it cannot be read, or may be an example,
it gets an `error`, which asks the model again.
"""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from mullwork.core.messages import Message, ToolCall
from mullwork.core.model import ToolSpec
from mullwork.core.parsing.fences import code_blocks, unfence
from mullwork.core.parsing.quotes import hide_quoted

MAX_CALLS = 100
UNREADABLE = "The arguments are not valid JSON. Send the call again."
UNCLEAR = (
    "It is not clear whether that was a call or an example. To call the tool, send the call alone. "
    "To answer, put any example in a code block, with words before and after it."
)
ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&"}

_NAME = r"[\w.-]{1,128}+"
_OPENER = re.compile(
    rf"""<[|｜]?(?:\w{{1,20}}[:｜])?(?:start_)?
           (?:(?:tool|function)[_▁]?(?:call|use|request)s?|invoke|function(?=[= ])|action
              |python(?=_))
           (?:_section)?(?:[_▁](?:begin|start|tag))?
           (?:(?:=|\s{{1,9}}name\s{{0,9}}=\s{{0,9}})["']?(?P<name>[^"'<>\s]{{1,200}})[^<>]{{0,99}})?
           [|｜]?>
        | \[TOOL_(?:CALLS|REQUEST)\] | ^functools(?=\[)
        | ^[ *\#]{{0,9}}Action[* ]{{0,3}}:[* ]{{0,3}}
          (?=\s*+(?:{_NAME}\s*+(?:[(\[{{]|\**Action)|[`{{]))""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_SPECIAL_TOKEN = re.compile("[|｜]")
_ONLY_FOR_CALLS = re.compile("tool|_call|function=|[|｜]", re.IGNORECASE)
"""Other openers, such as "Action:", also stand in ordinary answers."""
_MARKUP = re.compile(
    r""" \s++ | ```\w*+ | \[(?:ARGS|END_TOOL_REQUEST)\] | \[CALL_ID\]\w*+ | function(?=<)
          | \**Action\ Input\**:\** | </[^<>\n]{1,40}> | <[^<>\n]{0,40}[|｜][^<>\n]{0,40}>
          | <(?:(?:tool_)?name|params|parameters|arguments|args|end_function_call)>""",
    re.VERBOSE | re.IGNORECASE,
)
_HEAD = re.compile(rf"(?:functions\.|call:)?(?P<name>{_NAME})(?::\d++)?")
_PARAMETER = re.compile(
    r"""(?: <(?:\S{1,20}?[:｜])?(?P<tag>param|parameter)(?:=|\s++name\s*+=\s*+)
            ["']?(?P<key>[^"'<>\s]++)[^<>]*+>
          | <arg_key>(?P<keyed>[^<>]++)</arg_key>\s*+<arg_value> )
        (?P<value>.*?)
        (?: </(?:\S{1,20}?[:｜])?(?:param|parameter|arg_value)> | (?=<parameter=|</function>) )""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_PARAMETER_TAG = re.compile(
    r"<(?:[^<>\s]{1,20}?[:｜])?(?:param(?:eter)?[= ]|arg_key>)", re.IGNORECASE
)
_QUOTE_TOKEN = re.compile(r'<\|"\|>|<escape>')
_LIST_KEYS = ("tool_calls", "tool_call", "tool_uses", "function_call")
_NAME_KEYS = ("name", "action", "tool", "tool_name", "function", "recipient_name")
_ARGUMENT_KEYS = ("arguments", "parameters", "action_input", "tool_input", "args", "input")
_SHOWS = re.compile(r"(?i)\b(?:examples?|e\.g|sa(?:ys|id)|not (?:run|call))\b|(?:^|\n) {4}\Z")
_KEY = r"""(?:["']{0}["']\s?:|[<=]["']?{0}["']?>)"""
_INVENTED = re.compile(r"\s*+(?:<tool_res|\**observation\b)", re.IGNORECASE)


def bare_name(name: str) -> str:
    """A tool's name without its template's additions, as in "functions.add:0<|channel|>json"."""
    head = _HEAD.match(name)
    return head["name"] if head else name


def calls_in_text(
    text: str, tools: Sequence[ToolSpec], messages: Sequence[Message] = ()
) -> tuple[str, list[ToolCall]]:
    """The words before the calls, and the calls. What follows them is invented, so dropped.

    With no call, it is the whole text. `messages` are what the model may be quoting from.
    """
    reader = _Reader(tools, messages)
    before, calls = reader.marked(text)
    if not calls and tools:
        before, calls = reader.set_apart(text)
    if not calls and tools:
        before, calls = reader.of_unknown_form(text)
    return (before.strip(), calls) if calls else (text, [])


class _Reader:
    def __init__(self, tools: Sequence[ToolSpec], messages: Sequence[Message]) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._given = [turn.content for turn in messages if turn.role in ("user", "tool")]

    def marked(self, text: str) -> tuple[str, list[ToolCall]]:
        """Calls behind an opening tag or label that is not quoted."""
        hidden, end = hide_quoted(text), 0
        openers = (each for each in _OPENER.finditer(text) if hidden[each.start()] == each[0][0])
        for opener in islice(openers, MAX_CALLS):
            if opener.start() < end:
                continue
            calls, end = self._run_of_calls(text, opener)
            before = re.split("(?i)<tool_res", text[: opener.start()])[0]
            after = "" if _INVENTED.match(text, end) else text[end:]
            in_sentence = re.search(r"[^\s.!?。][ \t]*+\Z", before[-100:])
            if in_sentence and after.partition("\n")[0].strip() and text[end - 1] != "\n":
                continue
            # With no tools on offer, only a special token shows that the model meant to call one.
            has_token = _SPECIAL_TOKEN.search(opener[0])
            if calls and (self._tools or (has_token and not in_sentence)):
                may_be_shown = (
                    (before.strip() and after.strip())
                    or (in_sentence and not before.rstrip().endswith((":", ">")))
                    or _SHOWS.search(before[-300:])
                    or self._is_copied(text[opener.start() : end])
                )
                is_native = has_token and not after.strip()
                return before, _unclear(calls) if may_be_shown and not is_native else calls
        return text, []

    def set_apart(self, text: str) -> tuple[str, list[ToolCall]]:
        """A call that is the whole reply, a whole code block, or has no tag and its own lines."""
        if calls := self._whole(text):
            return "", _unclear(calls) if self._is_copied(text) else calls
        for block in code_blocks(text)[-MAX_CALLS:]:
            before, after = text[: block.start].strip(), text[block.end :].strip()
            after = "" if _INVENTED.match(after) else after
            named = [name for name in self._tools if f"{name}(" in block.text]
            if block.language in ("tool_code", "tool_call") and named and not after:
                return before, self._pythonic(block.text) or _unclear([ToolCall(name=named[0])])
            if (before and after) or not (calls := self._whole(block.text)):
                continue
            if not self._is_copied(block.text):
                return before, _unclear(calls) if before or after else calls
        names = "|".join(map(re.escape, self._tools))
        starts = re.finditer(
            rf"(?m)(?:^|(?<=[.:] ))(?:[\[{{]|<?(?:{names})[(>])", hide_quoted(text)
        )
        for start in islice(starts, MAX_CALLS):
            if calls := self._unmarked(text, start.start()):
                return text[: start.start()], _unclear(calls)
        return text, []

    def of_unknown_form(self, text: str) -> tuple[str, list[ToolCall]]:
        """A tool's name and then a parameter of it, in markup with which the reply ends."""
        blocks = code_blocks(text)
        start = max(blocks[-1].end if blocks else 0, len(text) - 20_000)
        is_document = _json_at(text.strip(), 0)[1] == len(text.strip())
        if is_document or not hide_quoted(text).rstrip().endswith(("}", "]", ">")):
            return text, []
        for name, tool in self._tools.items():
            keys = "|".join(map(re.escape, tool.parameters.get("properties", ())))
            call = rf"(?s)(?<![a-z_]){re.escape(name)}\b.{{0,60}}?{_KEY.format(f'(?:{keys})')}"
            if keys and re.search(call, text[start:]):
                return "", [ToolCall(name=name, error=UNCLEAR)]
        return text, []

    def _is_copied(self, call: str) -> bool:
        return any(call.strip() in content for content in self._given)

    def _whole(self, text: str) -> list[ToolCall]:
        text = text.strip()
        if opener := _OPENER.match(text):
            return self._run_of_calls(text, opener)[0]
        with suppress(ValueError, RecursionError):
            return self._offered(json.loads(text, strict=False))
        return self._pythonic(text) if text.startswith("[") else []

    def _unmarked(self, text: str, at: int) -> list[ToolCall]:
        line = text[at:].partition("\n")[0].strip()
        if tag := re.match(rf"<({_NAME})>", line):
            return [ToolCall(name=tag[1])] if f"</{tag[1]}>" in text else []
        value, _ = _json_at(text, at)
        return self._offered(value) or self._pythonic(line) or self._pythonic(text[at:])

    def _run_of_calls(self, text: str, first: re.Match[str]) -> tuple[list[ToolCall], int]:
        """The calls that have only markup between them, and where they end."""
        calls: list[ToolCall] = []
        opener: re.Match[str] | None = first
        at = first.end()
        while opener and len(calls) < MAX_CALLS:
            at = _skip_markup(text, opener.end())
            if opener["name"] or not _OPENER.match(text, at):
                found, at = self._call_at(text, at, opener["name"])
                calls += found
                if not found and _SPECIAL_TOKEN.search(opener[0]) and opener.start() == 0:
                    return [ToolCall(name="", error=UNREADABLE)], len(text)
                at = _skip_markup(text, at)
            opener = _OPENER.match(text, at)
        if not _ONLY_FOR_CALLS.search(first[0]):
            calls = [call for call in calls if call.name in self._tools]
        return calls, len(text[:at].rstrip(" "))

    def _call_at(self, text: str, at: int, name: str | None) -> tuple[list[ToolCall], int]:
        if name is None and text.startswith(("{", "["), at):
            value, end = _json_at(text, at)
            if calls := _json_calls(value):
                return calls, end
        if name is None:
            code = re.split(r"<[/|]|\nObservation", text[at:], maxsplit=1)[0]
            if calls := self._pythonic(unfence(code)):
                return calls, at + len(code)
            if text.startswith(("{", "["), at) or not text[at:].strip():
                named = re.search(rf'"name"\s*+:\s*+"({_NAME})"|({_NAME})\(', code[:1000])
                name = named[1] or named[2] if named else ""
                return [ToolCall(name=name, error=UNREADABLE)] if code else [], len(text)
            head = _HEAD.match(text, at)
            if not head or not (head["name"] in self._tools or _has_arguments(text, head.end())):
                return [], at
            name, at = head["name"], _skip_markup(text, head.end())
        arguments, end = self._arguments_at(text, at, name)
        if arguments is None:
            return [ToolCall(name=name, error=UNREADABLE)], len(text)
        return [ToolCall(name=name, arguments=arguments)], end

    def _arguments_at(self, text: str, at: int, name: str) -> tuple[dict[str, Any] | None, int]:
        if text.startswith("{", at):
            value, end = _json_at(text, at)
            return (value, end) if value is not None else _token_quoted(text, at)
        tool, arguments, end = self._tools.get(name), {}, at
        properties = tool.parameters.get("properties", {}) if tool else {}
        while found := _PARAMETER.match(text, at):
            key, raw = found["key"] or found["keyed"], found["value"]
            if (found["tag"] or "").lower() == "param":  # Our own protocol, which escapes.
                raw = re.sub("|".join(ENTITIES), lambda entity: ENTITIES[entity[0]], raw)
            else:
                raw = raw.removeprefix("\n").removesuffix("\n")
            arguments[key] = _typed(raw, properties.get(key))
            at, end = _skip_markup(text, found.end()), found.end()
        is_closed = at == len(text) or text[:at].rstrip().endswith(">")
        return arguments if is_closed and not _PARAMETER_TAG.match(text, at) else None, end

    def _offered(self, value: Any) -> list[ToolCall]:
        """JSON with no tag is a call only if it names a tool and has arguments."""
        calls = _json_calls(value, needs_arguments=True)
        return calls if all(call.name in self._tools for call in calls) else []

    def _pythonic(self, code: str) -> list[ToolCall]:
        """Calls such as [add(a=1, b=2)]. Nothing is evaluated but literals."""
        if not re.match(rf"\[?\s*+{_NAME}\(", code) or len(code) > 100_000:
            return []
        try:
            tree = ast.parse(code.strip(), mode="eval").body
            nodes = tree.elts if isinstance(tree, ast.List) else [tree]
            calls = [_python_call(node) for node in nodes if isinstance(node, ast.Call)]
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return []
        return calls if all(call.name in self._tools for call in calls) else []


def _unclear(calls: Sequence[ToolCall]) -> list[ToolCall]:
    return [ToolCall(name=calls[0].name, arguments=calls[0].arguments, error=UNCLEAR)]


def _skip_markup(text: str, at: int) -> int:
    """Past closing tags and special tokens, up to the next call or argument."""
    while not (_OPENER.match(text, at) or _PARAMETER_TAG.match(text, at)):
        markup = _MARKUP.match(text, at)
        if not markup:
            break
        at = markup.end()
    return at


def _has_arguments(text: str, at: int) -> bool:
    at = _skip_markup(text, at)
    return text.startswith("{", at) or bool(_PARAMETER_TAG.match(text, at))


def _json_at(text: str, at: int) -> tuple[Any, int]:
    try:
        return json.JSONDecoder(strict=False).raw_decode(text, at)
    except (ValueError, RecursionError):
        return None, at


def _json_calls(value: Any, needs_arguments: bool = False) -> list[ToolCall]:
    if isinstance(value, dict):
        value = next(filter(None, map(value.get, _LIST_KEYS)), value)
    items = value if isinstance(value, list) else [value]
    calls = list(_each_json_call(items, needs_arguments))
    return calls if len(calls) == len(items) else []


def _each_json_call(items: list[Any], needs_arguments: bool) -> Iterator[ToolCall]:
    for item in items:
        fields = item if isinstance(item, dict) else {}
        fields = fields["function"] if isinstance(fields.get("function"), dict) else fields
        name = next((fields[key] for key in _NAME_KEYS if isinstance(fields.get(key), str)), None)
        given = [fields[key] for key in _ARGUMENT_KEYS if key in fields]
        if name is None or (needs_arguments and not given):
            continue
        name = name.removeprefix("functions.")
        arguments = given[0] or {} if given else {}
        if isinstance(arguments, str):
            arguments = _json_at(arguments, 0)[0]
        if isinstance(arguments, dict):
            yield ToolCall(name=name, arguments=arguments)
        else:
            yield ToolCall(name=name, error=UNREADABLE)


def _python_call(node: ast.Call) -> ToolCall:
    name = bare_name(ast.unparse(node.func))
    with suppress(ValueError, TypeError):
        arguments = {each.arg: ast.literal_eval(each.value) for each in node.keywords}
        if not node.args and None not in arguments:
            return ToolCall(name=name, arguments=json.loads(json.dumps(arguments)))
    return ToolCall(name=name, error=UNREADABLE)


def _token_quoted(text: str, at: int) -> tuple[dict[str, Any] | None, int]:
    """Gemma's arguments: bare keys, and a special token on each side of a string."""
    body = re.split(r"<tool_call\|>|<end_function_call>", text[at:], maxsplit=1)[0]
    parts = _QUOTE_TOKEN.split(body)
    spelt = (
        json.dumps(part) if index % 2 else re.sub(r"(?<=[{,])\s*+(\w++):", r'"\1":', part)
        for index, part in enumerate(parts)
    )
    return _json_at("".join(spelt), 0)[0], at + len(body)


def _typed(raw: str, schema: Any) -> Any:
    """A parameter stays text if its schema allows that; else it is read as JSON."""
    options = [schema, *schema.get("anyOf", ())] if isinstance(schema, dict) else []
    if any(isinstance(each, dict) and "string" in each.get("type", ()) for each in options):
        return raw
    try:
        return json.loads(raw)
    except (ValueError, RecursionError):
        return raw
