"""The forms in which chat templates write a tool call."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from mullwork.core.types.messages import ToolCall
from mullwork.core.types.model import ToolSpec
from mullwork.parsing.markdown import unfence

MAX_CALLS = 100
UNREADABLE = "The arguments are not valid JSON. Send the call again."
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&"}
ENTITY = re.compile("|".join(_ENTITIES))

_NAME = r"[\w.-]{1,128}+"
OPENER = re.compile(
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
SPECIAL_TOKEN = re.compile("[|｜]")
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


def bare_name(name: str) -> str:
    """A tool's name without its template's additions, as in "functions.add:0<|channel|>json"."""
    head = _HEAD.match(name)
    return head["name"] if head else name


class CallMarkup:
    """Parses the calls in a text, given the tools on offer."""

    def __init__(self, tools: Sequence[ToolSpec]) -> None:
        self._tools = {tool.name: tool for tool in tools}

    def whole(self, text: str) -> list[ToolCall]:
        text = text.strip()
        if opener := OPENER.match(text):
            return self.run_of_calls(text, opener)[0]
        with suppress(ValueError, RecursionError):
            return self._offered(json.loads(text, strict=False))
        return self.pythonic(text) if text.startswith("[") else []

    def unmarked(self, text: str, at: int) -> list[ToolCall]:
        line = text[at:].partition("\n")[0].strip()
        if tag := re.match(rf"<({_NAME})>", line):
            return [ToolCall(name=tag[1])] if f"</{tag[1]}>" in text else []
        value, _ = json_at(text, at)
        return self._offered(value) or self.pythonic(line) or self.pythonic(text[at:])

    def run_of_calls(self, text: str, first: re.Match[str]) -> tuple[list[ToolCall], int]:
        """The calls that have only markup between them, and where they end."""
        calls: list[ToolCall] = []
        opener: re.Match[str] | None = first
        at = first.end()
        while opener and len(calls) < MAX_CALLS:
            at = _skip_markup(text, opener.end())
            if opener["name"] or not OPENER.match(text, at):
                found, at = self._call_at(text, at, opener["name"])
                calls += found
                if not found and SPECIAL_TOKEN.search(opener[0]) and opener.start() == 0:
                    return [ToolCall(name="", error=UNREADABLE)], len(text)
                at = _skip_markup(text, at)
            opener = OPENER.match(text, at)
        if not _ONLY_FOR_CALLS.search(first[0]):
            calls = [call for call in calls if call.name in self._tools]
        return calls, len(text[:at].rstrip(" "))

    def _call_at(self, text: str, at: int, name: str | None) -> tuple[list[ToolCall], int]:
        if name is None and text.startswith(("{", "["), at):
            value, end = json_at(text, at)
            if calls := _json_calls(value):
                return calls, end
        if name is None:
            code = re.split(r"<[/|]|\nObservation", text[at:], maxsplit=1)[0]
            if calls := self.pythonic(unfence(code)):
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
            value, end = json_at(text, at)
            return (value, end) if value is not None else _token_quoted(text, at)
        tool, arguments, end = self._tools.get(name), {}, at
        properties = tool.parameters.get("properties", {}) if tool else {}
        while found := _PARAMETER.match(text, at):
            key, raw = found["key"] or found["keyed"], found["value"]
            if (found["tag"] or "").lower() == "param":  # Our own protocol, which escapes.
                raw = ENTITY.sub(lambda entity: _ENTITIES[entity[0]], raw)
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

    def pythonic(self, code: str) -> list[ToolCall]:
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


def _skip_markup(text: str, at: int) -> int:
    """Past closing tags and special tokens, up to the next call or argument."""
    while not (OPENER.match(text, at) or _PARAMETER_TAG.match(text, at)):
        markup = _MARKUP.match(text, at)
        if not markup:
            break
        at = markup.end()
    return at


def _has_arguments(text: str, at: int) -> bool:
    at = _skip_markup(text, at)
    return text.startswith("{", at) or bool(_PARAMETER_TAG.match(text, at))


def json_at(text: str, at: int) -> tuple[Any, int]:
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
            arguments = json_at(arguments, 0)[0]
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
    return json_at("".join(spelt), 0)[0], at + len(body)


def _typed(raw: str, schema: Any) -> Any:
    """A parameter stays text if its schema allows that; else it is read as JSON."""
    options = [schema, *schema.get("anyOf", ())] if isinstance(schema, dict) else []
    if any(isinstance(each, dict) and "string" in each.get("type", ()) for each in options):
        return raw
    try:
        return json.loads(raw)
    except (ValueError, RecursionError):
        return raw
