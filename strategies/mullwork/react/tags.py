"""Tool calls and results as tagged text: writing them so that nothing can forge a tag, and
reading the first call that a model wrote."""

import json
import re
from collections.abc import Sequence
from typing import Any

from mullwork.core.messages import ToolCall
from mullwork.core.model import ToolSpec
from mullwork.core.prompts import Prompt

_CALL = Prompt(__file__, "call.j2")
_RESULT = Prompt(__file__, "result.j2")
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&"}
_ENTITY = re.compile("|".join(_ENTITIES))

_NAME = r"""\s{1,9}name\s{0,9}=\s{0,9}["']?([^"'<>\s]{1,200})["']?\s{0,9}/?>"""
_CALL_OPEN = re.compile("<TOOL_CALL" + _NAME, re.IGNORECASE)
_CALL_END = re.compile("</TOOL_CALL|<TOOL_CALL|<TOOL_RESULT", re.IGNORECASE)
_PARAM_OPEN = re.compile("<PARAM" + _NAME, re.IGNORECASE)
_PARAM_END = re.compile("</PARAM", re.IGNORECASE)
_ACTION = re.compile(r"^Action: {0,9}([\w.-]{1,200})\s{1,9}Action Input:\s{0,9}", re.MULTILINE)
_INVENTED = re.compile("<TOOL_RESULT", re.IGNORECASE)
_FINAL = re.compile(r"^Final Answer:\s*", re.MULTILINE)


def escape(text: str) -> str:
    """With no opening bracket left, text can form no tag, in any case, spacing or nesting."""
    text = _ENTITY.sub(lambda entity: "&amp;" + entity[0][1:], text)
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


def read_call(text: str, tools: Sequence[ToolSpec]) -> tuple[str, ToolCall] | None:
    """The words before the first call, and that call. What follows it is invented, so dropped."""
    specs = {tool.name: tool for tool in tools}
    tagged = _CALL_OPEN.search(text)
    action = next((each for each in _ACTION.finditer(text) if each[1] in specs), None)
    if action and not (tagged and tagged.start() < action.start()):
        opening, call = action, _from_json(action[1], text[action.end() :])
    elif tagged:
        end = _CALL_END.search(text, tagged.end())
        body = text[tagged.end() : end.start() if end else None]
        opening, call = tagged, _from_tags(tagged[1], body, specs.get(tagged[1]))
    else:
        return None
    return _INVENTED.split(text[: opening.start()])[0].strip(), call


def invents_result(text: str) -> bool:
    return bool(_INVENTED.search(text))


def without_final_label(text: str) -> str:
    return _FINAL.split(text, maxsplit=1)[-1] or text


def _from_json(name: str, text: str) -> ToolCall:
    try:
        arguments, _ = json.JSONDecoder().raw_decode(text.lstrip())
    except (ValueError, RecursionError):
        arguments = None
    if isinstance(arguments, dict):
        return ToolCall(name=name, arguments=arguments)
    return ToolCall(name=name, error="they are not a JSON object")


def _from_tags(name: str, body: str, spec: ToolSpec | None) -> ToolCall:
    if body.lstrip().startswith("{"):
        return _from_json(name, body)
    properties = spec.parameters.get("properties", {}) if spec else {}
    parts = _PARAM_OPEN.split(body)
    arguments = {}
    for key, rest in zip(parts[1::2], parts[2::2], strict=True):
        raw = _ENTITY.sub(lambda entity: _ENTITIES[entity[0]], _PARAM_END.split(rest)[0])
        arguments[key] = _typed(raw, properties.get(key))
    return ToolCall(name=name, arguments=arguments)


def _typed(raw: str, schema: Any) -> Any:
    """A parameter stays text if its schema allows that; else it is read as JSON."""
    options = [schema, *schema.get("anyOf", ())] if isinstance(schema, dict) else []
    if any(isinstance(each, dict) and "string" in each.get("type", ()) for each in options):
        return raw
    try:
        return json.loads(raw)
    except (ValueError, RecursionError):
        return raw
