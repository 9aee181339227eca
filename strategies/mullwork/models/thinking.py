"""Tell a model's thinking from its answer."""

import re
from collections.abc import Iterator
from typing import Any

from mullwork.core.parsing.quotes import hide_quoted
from mullwork.models import loose

_OPENING = re.compile(
    r"<(?:\w{1,12}:)?(?:think|thinking|thought|reasoning)>|\[THINK\]|◁think▷|<\|channel>thought"
    r"|<\|(?:start_thinking|begin_of_thought|inner_prefix)\|>",
    re.I,
)
_CLOSING = re.compile(
    r"</(?:\w{1,12}:)?(?:think|thinking|thought|reasoning)>|\[/THINK\]|◁/think▷|<channel\|>"
    r"|<\|(?:end_thinking|end_of_thought|inner_suffix)\|>",
    re.I,
)
_MAX_BLOCKS = 20
_ANSWER_TAGS = re.compile(r"<(answer|response)>(.*)</\1>\s*", re.S)
# OpenAI's harmony format: each message has a header that names its channel.
_HEADER = re.compile(
    r"(?:<\|start\|>[^<]{0,200})?<\|channel\|>(?P<channel>\w++)[^\n]{0,200}?<\|message\|>"
)
_WITHOUT_TOKENS = re.compile(r"analysis(?=[A-Z])(.*?)assistantfinal", re.S)


def split_thinking(message: dict[str, Any], prompt: str) -> tuple[str, str, bool]:
    """The answer, the thinking, and whether the thinking was left unfinished."""
    content = message.get("content")
    given = loose.string(message.get("reasoning_content")) or loose.string(message.get("reasoning"))
    thoughts = [given, _parts(content, "thinking"), _parts(content, "reasoning")]
    whole = content if isinstance(content, str) else _parts(content, "text")
    text, unfinished = _without_channels(whole, thoughts), False
    if "<" in text or "[" in text or "◁" in text:
        text, unfinished = _without_blocks(text, prompt, thoughts)
    if text != whole:
        text = text.lstrip()
        if (tagged := _ANSWER_TAGS.fullmatch(text)) and f"<{tagged[1]}>" not in prompt:
            text = tagged[2].strip()
    return text, "\n".join(filter(None, map(str.strip, thoughts))), unfinished


def _without_channels(text: str, thoughts: list[str]) -> str:
    """The final channel, or else any calls, as text. The rest is added to `thoughts`."""
    if stripped := _WITHOUT_TOKENS.match(text):  # The server took the special tokens out.
        thoughts.append(stripped[1])
        return text[stripped.end() :]
    headers = list(_HEADER.finditer(text))
    if not headers:
        return text
    opening = text[: headers[0].start()]
    if opening.strip() and not opening.rstrip().endswith(("<|end|>", "assistant")):
        return text  # It shows the format, and does not use it.
    thoughts.append(opening)
    for header, following in zip(headers, [*headers[1:], None], strict=True):
        if header["channel"] == "final":
            return text[header.end() :]
        body = text[header.end() : following.start() if following else None]
        if recipient := re.search(r"\bto=([\w.-]++)", opening + header[0]):
            return f"<|tool_call|>{recipient[1]}{body}"
        thoughts.append(body.removesuffix("<|end|>"))
    return ""


def _without_blocks(text: str, prompt: str, thoughts: list[str]) -> tuple[str, bool]:
    hidden, kept, position = hide_quoted(text), "", 0
    opening = _OPENING.search(hidden)
    closing = _end_of_opening_thoughts(text, hidden, prompt, any(thoughts))
    if closing and (opening is None or opening.start() > closing.start()):
        thoughts.append(text[: closing.start()])
        position = closing.end()
    for _ in range(_MAX_BLOCKS):
        if not (opening := _OPENING.search(text, position)):
            break
        before = text[position : opening.start()]
        leads = not (kept + before).strip()
        if not _opens(opening, kept + before, hidden, prompt):
            break
        closings = [each for each in _CLOSING.finditer(text, opening.end()) if _pair(opening, each)]
        closing = next(_in_use(closings, hidden), None) or next(iter(closings), None)
        if closing is None and not leads:
            break
        thoughts.append(text[opening.end() : closing.start() if closing else None])
        if closing is None:
            return "", True
        kept, position = kept + before, closing.end()
        hidden = text[:position] + hide_quoted(text[position:])
    return (kept + text[position:].lstrip() if kept.strip() else text[position:]), False


def _end_of_opening_thoughts(
    text: str, hidden: str, prompt: str, has_thoughts: bool
) -> re.Match[str] | None:
    """Some templates put the opening tag in the prompt, so the reply has only the closing one."""
    closing = next(_in_use(list(_CLOSING.finditer(text)), hidden), None)
    if closing is None or not text[: closing.start()].strip():
        return closing
    if has_thoughts or "reasoning" in closing[0]:
        return None
    # If the task is about the tag, it must stand just as a template writes it.
    is_plain = text.startswith(f"\n{closing[0]}\n\n", closing.start() - 1)
    return closing if is_plain or closing[0] not in prompt else None


def _opens(opening: re.Match[str], before: str, hidden: str, prompt: str) -> bool:
    if not before.strip():
        return opening[0] != "<reasoning>" or opening[0] not in prompt
    on_own_line = before.endswith("\n") and not before.rstrip().endswith((":", ">"))
    is_quoted = hidden[opening.start()] != opening[0][0]
    return on_own_line and not is_quoted and opening[0] not in prompt and "reas" not in opening[0]


def _pair(opening: re.Match[str], closing: re.Match[str]) -> bool:
    is_xml = re.fullmatch(r"<[\w:]+>", opening[0])
    return not is_xml or closing[0].lower() == f"</{opening[0][1:]}".lower()


def _in_use(closings: list[re.Match[str]], hidden: str) -> Iterator[re.Match[str]]:
    """The closing tags that are neither quoted nor a word in a sentence."""
    for tag in closings:
        before = tag.string[max(0, tag.start() - 100) : tag.start()]
        after = tag.string[tag.end() : tag.end() + 3]
        apart = not before or before[-1].isspace()
        in_sentence = (
            re.search(r"[^\s.!?。…][ \t]+\Z|:\s*\Z", before)
            or re.match(r"[,.;:)\]}|]", after)
            or (apart and re.match(r" +[a-z(]", after))
        )
        if hidden[tag.start()] == tag[0][0] and not in_sentence:
            yield tag


def _parts(content: Any, kind: str) -> str:
    texts = []
    for part in loose.items(content):
        fields = {"text": part} if isinstance(part, str) else loose.table(part)
        if loose.string(fields.get("type", "text")).removeprefix("output_") == kind:
            inner = fields.get(kind) or fields.get("text")
            texts.append(inner if isinstance(inner, str) else _parts(inner, "text"))
    return "".join(texts)
