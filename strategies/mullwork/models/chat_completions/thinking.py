"""Separate a model's answer from its thinking, and from its chat template's control tokens."""

import re
from collections.abc import Iterator
from typing import Any

from mullwork.core.text import UNSPACED
from mullwork.models.lenient_json import as_dict, as_list, as_str
from mullwork.parsing.markdown import hide_quoted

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
_WITHOUT_TOKENS = re.compile(r"analysis(?=\w)(.*?)assistantfinal", re.S)
_FENCE_LINE = re.compile(r"^[ \t]*+(?:```|~~~)", re.M)
_WORDS_AROUND = re.compile(
    rf"(?:[^\s.!?。…][ \t]+|:\s+)\0(?! [A-Z\d])|\0[,.;:)\]}}|]|(?:^|\s)\0 +[a-z(]|(?:^|\s)\*++\0"
    rf"|[{UNSPACED}]\0[{UNSPACED}]"
)
"""Matches where a tag, replaced by \\0, is only a word in a sentence."""

# A chat template's special tokens, which some servers leave in the reply.
_TOKEN = re.compile(
    r"<[|｜][\w▁/]{2,40}[|｜]>|<\|turn>|<turn\|>|<(?:start|end)_of_turn>|<(?:seed:)?[be]os>"
    r"|</s>(?=\s*+\Z)"
)
_OWN_HEADER = re.compile(
    r"\s*+(?:<[|｜]?[\w▁]++[|｜]?>)++(?:assistant|model)(?:<\|\w++\|>\s*+|\n)", re.IGNORECASE
)
_ENDS_THE_TURN = re.compile(
    r"turn|im_(end|start)|eo[st]|end.?of.?(text|sentence)|\|(end|user|call|start_header_id)[|｜]",
    re.IGNORECASE,
)
_INTRODUCES = re.compile(r"(?:[(\[,]|[|:=] ?|(?:^|\s)(?:\*++|[-•] )|\bis )\Z|\{\{")
_NEXT_TURN = re.compile(r"\s*+(?:\Z|<[|｜])|(?:user|assistant|system|model)\b(?:\n|<|\Z)")


def split_thinking(message: dict[str, Any], prompt: str) -> tuple[str, str, bool]:
    """The answer, the thinking, and whether the thinking was left unfinished."""
    content = message.get("content")
    given = as_str(message.get("reasoning_content")) or as_str(message.get("reasoning"))
    thoughts = [given, _join_parts(content, "thinking"), _join_parts(content, "reasoning")]
    whole = content if isinstance(content, str) else _join_parts(content, "text")
    text, unfinished = _without_blocks(_without_channels(whole, thoughts), prompt, thoughts)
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
    is_quoted = hide_quoted(text)[len(opening)] != "<" or "<|start|>" in opening
    if is_quoted or (opening.strip() and not opening.rstrip().endswith(("<|end|>", "assistant"))):
        return text  # The reply only quotes the format.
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
    kept = ""
    for _ in range(_MAX_BLOCKS):
        if not (_OPENING.search(text) or _CLOSING.search(text)):
            break
        hidden = hide_quoted(text)
        opening = next((t for t in _OPENING.finditer(text) if hidden[t.start()] == t[0][0]), None)
        before = kept + text[: opening.start()] if opening else ""
        closing = None if kept.strip() else _unopened_closing(text, hidden, prompt, any(thoughts))
        if closing and (opening is None or opening.start() > closing.start()):
            thoughts.append(text[: closing.start()])
        elif opening and _is_real_opening(opening, before, prompt):
            later = _CLOSING.finditer(text, opening.end())
            closings = [tag for tag in later if _tags_match(opening, tag)]
            closing = next(_real_closings(closings, hidden), None) or next(iter(closings), None)
            if closing is None and before.strip():
                break
            thoughts.append(text[opening.end() : closing.start() if closing else None])
            if closing is None:
                return "", True
            kept = before
        else:
            break
        text = text[closing.end() :].lstrip()
    return (kept + text if kept.strip() else text), False


def _unopened_closing(
    text: str, hidden: str, prompt: str, has_thoughts: bool
) -> re.Match[str] | None:
    """Some templates put the opening tag in the prompt, so the reply has only the closing one."""
    closing = next(_real_closings(list(_CLOSING.finditer(text)), hidden), None)
    if closing is None or not text[: closing.start()].strip():
        return closing
    # Each of these makes it likelier that the tag is part of the answer.
    doubts = has_thoughts + (closing[0] in prompt)
    if "reasoning" in closing[0] or doubts > _has_template_spacing(closing):
        return None
    return closing


def _has_template_spacing(closing: re.Match[str]) -> bool:
    return closing.string.startswith(f"\n{closing[0]}\n\n", closing.start() - 1)


def _is_real_opening(opening: re.Match[str], before: str, prompt: str) -> bool:
    is_also_xml = opening[0].lower() in ("<thinking>", "<thought>", "<reasoning>")
    if not before.strip():
        return not is_also_xml or opening[0] not in prompt
    on_own_line = before.endswith("\n") and not before.rstrip().endswith((":", ">"))
    in_document = before.lstrip().startswith("<") or opening[0] == "<reasoning>"
    return on_own_line and not in_document and opening[0] not in prompt


def _tags_match(opening: re.Match[str], closing: re.Match[str]) -> bool:
    is_xml = re.fullmatch(r"<[\w:]+>", opening[0])
    return not is_xml or closing[0].lower() == f"</{opening[0][1:]}".lower()


def _real_closings(closings: list[re.Match[str]], hidden: str) -> Iterator[re.Match[str]]:
    """The closing tags that are neither quoted nor a word in a sentence."""
    for number, tag in enumerate(closings):
        text, (start, end) = tag.string, tag.span()
        is_quoted = hidden[start] != tag[0][0]
        if _has_template_spacing(tag):
            # Thinking may leave a fence open. A tag is inside a block only if one closes after it.
            stray_fence = number == 0 and len(_FENCE_LINE.findall(text, 0, start)) % 2
            if not is_quoted or (stray_fence and len(_FENCE_LINE.findall(text, end)) % 2 == 0):
                yield tag
        elif not is_quoted:
            around = f"{text[max(0, start - 100) : start]}\0{text[end : end + 3]}"
            if not _WORDS_AROUND.search(around):
                yield tag


def _join_parts(content: Any, kind: str) -> str:
    texts = []
    for part in as_list(content):
        fields = {"text": part} if isinstance(part, str) else as_dict(part)
        if as_str(fields.get("type", "text")).removeprefix("output_") == kind:
            inner = fields.get(kind) or fields.get("text")
            texts.append(inner if isinstance(inner, str) else _join_parts(inner, "text"))
    return "".join(texts)


def without_control_tokens(text: str, prompt: str) -> str:
    """Remove control tokens, unless they are quoted, or the prompt or the reply discusses them.

    What follows the end of the turn is dropped: the model went on as the user.
    """
    if not _TOKEN.search(text):
        return text
    header = _OWN_HEADER.match(text)
    reply = text[header.end() :] if header and header[0].strip() not in prompt else text
    asked_about = {*_TOKEN.findall(prompt), *(["</s>"] if "<s>" in reply else [])}
    tokens = [each for each in _TOKEN.finditer(hide_quoted(reply)) if each[0] not in asked_about]
    if tokens and _is_mentioned(tokens[0], reply):
        last = tokens[-1]
        follows_sentence = reply.endswith((".", "!", "?", "。"), 0, last.start())
        tokens = [last] if follows_sentence and not reply[last.end() :].strip() else []
    kept, position = [], 0
    for token in tokens:
        kept.append(reply[position : token.start()])
        position = token.end()
        if _ENDS_THE_TURN.search(token[0]) and any(map(str.strip, kept[-1:] + kept[:1])):
            position = len(reply)
            break
    return "".join([*kept, reply[position:]]).strip() if kept else reply


def _is_mentioned(token: re.Match[str], reply: str) -> bool:
    """Whether the token is used as a word, a value, a list item or a part of a template."""
    before = reply[max(0, token.start() - 80) : token.start()].rpartition("\n")[2]
    after = reply[token.end() : token.end() + 40]
    if not _ENDS_THE_TURN.search(token[0]) and re.match(r"[^\s.,;:)*]", after):
        return False  # It marks what follows it, as <|begin_of_box|> does.
    if _INTRODUCES.search(before):
        return True
    in_words = re.search(rf"(?:[^\W\d] |[{UNSPACED}])\Z", before)
    return bool(in_words) and not _NEXT_TURN.match(after)
