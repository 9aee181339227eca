"""Tool calls and results as tagged text, written so that nothing can forge a tag."""

import json
import re

from mullwork.core.prompts import Prompt
from mullwork.core.types.messages import ToolCall
from mullwork.parsing.call_markup import ENTITY
from mullwork.parsing.markdown import hide_quoted

_CALL = Prompt(__file__, "call.j2")
_RESULT = Prompt(__file__, "result.j2")
_INVENTED = re.compile("<TOOL_RESULT", re.IGNORECASE)
_FINAL = re.compile(r"^\**Final Answer\**:\**(?:\s+|\b)|^Final Answer:", re.MULTILINE)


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


def invents_result(text: str) -> bool:
    return bool(_INVENTED.search(hide_quoted(text)))


def without_final_label(text: str) -> str:
    label = _FINAL.search(hide_quoted(text))
    return (label and text[label.end() :]) or text
