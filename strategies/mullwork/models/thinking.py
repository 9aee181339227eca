"""Tell a model's thinking from its answer."""

import re
from typing import Any

from mullwork.models import loose

_OPENING = re.compile(r"\s*(?:<(think|thinking|thought)>|\[(THINK)\])", re.I)
# A tag in quotes or backticks is being talked about, not used.
_CLOSING = re.compile(r"(?<![`'\"])</think(?:ing)?>|</think(?:ing)?>(?![`'\"])", re.I)


def split_thinking(message: dict[str, Any]) -> tuple[str, str, bool]:
    """The answer, the thinking, and whether the thinking was left unfinished."""
    content = message.get("content")
    given = loose.string(message.get("reasoning_content")) or loose.string(message.get("reasoning"))
    thoughts = [given, _parts(content, "thinking"), _parts(content, "reasoning")]
    text = content if isinstance(content, str) else _parts(content, "text")
    closing = _CLOSING.search(text)
    if closing and not any(thoughts) and "<think" not in text[: closing.start()].lower():
        text = f"<think>{text[: closing.start()]}</think>{text[closing.end() :]}"
    start, unfinished = 0, False
    while opening := _OPENING.match(text, start):
        tag = f"</{opening[1]}>" if opening[1] else "[/THINK]"
        end = re.compile(re.escape(tag), re.I).search(text, opening.end())
        thoughts.append(text[opening.end() : end.start() if end else None])
        start, unfinished = (end.end(), False) if end else (len(text), True)
    answer = text[start:].lstrip() if start else text
    return answer, "\n".join(filter(None, map(str.strip, thoughts))), unfinished


def _parts(content: Any, kind: str) -> str:
    texts = []
    for part in loose.items(content):
        fields = {"text": part} if isinstance(part, str) else loose.table(part)
        if loose.string(fields.get("type", "text")).removeprefix("output_") == kind:
            inner = fields.get(kind) or fields.get("text")
            texts.append(inner if isinstance(inner, str) else _parts(inner, "text"))
    return "".join(texts)
