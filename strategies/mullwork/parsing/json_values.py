"""Finding the JSON in a reply."""

import json
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple

from mullwork.parsing.markdown import code_blocks, unfence

MAX_DEPTH = 200
MAX_REPAIRED_CHARS = 20_000
"""For one reply, since json-repair does not take linear time."""

# What sets JSON, sloppy or not, apart from the brackets of prose: {x, y}, a[0], [0, 1).
_OPENER = re.compile(
    r"""\{(?=[ \t]*+[\r\n]|\s*+(?:["'“{}]|/[/*]|\.\.\.|\w++\s*+:))
      | (?<![\w\])])\[(?![^\[\]{}"\n(]*\))(?=\s*+(?:[-\d"'“{\[\]]|/[/*]|\.\.\.|\w++\s*+[,\]]))""",
    re.VERBOSE,
)
_TOKEN = re.compile(
    r"""[{}\[\]] | "(?:[^"\\]|\\.)*+"? | (?<=[{\[,:\s])'(?:[^'\\\n]|\\.)*+'""",
    re.VERBOSE | re.DOTALL,
)
_KEY_BEFORE = re.compile(r'"\s*+:\s*+\Z')
_KEY_AFTER = re.compile(r'\s*+,\s*+"[^"\n]{0,100}"\s*+:')
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?', re.DOTALL)
_ESCAPE = re.compile(
    r"""\\(?:(?P<doubtful>[bfnrt](?=[a-z]))|u[0-9a-fA-F]{4}|["'\\/bfnrt]|(?P<invalid>.))""",
    re.DOTALL,
)
_LINE_START = re.compile(r"(?:^|:)[ \t]*+\Z", re.MULTILINE)
_LINE_END = re.compile(r"\.?[ \t\r]*+(?:\n|\Z)")
_CITATION = re.compile(r"\[(?:\d++| )\]")


@dataclass(frozen=True)
class FoundJson:
    """A JSON value from a reply."""

    value: Any
    text: str
    """Strict JSON for `value`: as the model wrote it, where that is strict."""


def find_json(
    text: str, accept: Callable[[Any], object] = lambda value: True, *, repair: bool = False
) -> FoundJson | None:
    """The JSON value that the text gives, among those that `accept` takes.

    One that is set apart, by a code block, a colon or lines of its own, outranks one inside a
    sentence, which may be an aside. Of two that rank alike and differ, neither is taken. Nor is a
    part of a larger value, even if that one is broken or cut off.
    `repair` fixes quotes, commas and comments, but does not finish what was cut off.
    """
    text = text.removeprefix("\ufeff").strip()
    if whole := _decode(text):
        return whole if accept(whole.value) else None
    spans = [*_spans(text)]
    allowance = MAX_REPAIRED_CHARS if repair else 0
    for set_apart in (True, False):
        accepted, is_broken = [], False
        for span in dict.fromkeys(span.text for span in spans if span.set_apart == set_apart):
            found = _decode(span)
            if not found and len(span) <= allowance:
                allowance -= len(span)
                found = _repair(span)
            is_broken |= not found
            accepted += [found] if found and accept(found.value) else []
        if accepted or is_broken:
            readings = {json.dumps(found.value, sort_keys=True) for found in accepted}
            is_one = len(readings) == 1 and not _follows_rival(accepted[0], spans)
            return accepted[-1] if is_one else None
    return None


def _follows_rival(found: FoundJson, spans: list["_Span"]) -> bool:
    """After an object with the same fields, even one that is set apart may be the aside."""
    for span in takewhile(lambda span: not span.set_apart, spans):
        rival = earlier.value if (earlier := _decode(span.text)) else None
        are_objects = isinstance(rival, dict) and isinstance(found.value, dict)
        if are_objects and rival != found.value and set(rival or ()) == set(found.value):
            return True
    return False


class _Span(NamedTuple):
    """A stretch that may be one value."""

    text: str
    set_apart: bool


def _spans(text: str) -> Iterator[_Span]:
    """None runs across a fence."""
    position = 0
    for block in code_blocks(text):
        yield from _bracketed(text[position : block.start])
        body = block.text.strip()
        if body[:1] not in "{[" and block.closed and _decode(body):
            yield _Span(body, True)
        else:
            yield from _bracketed(body)
        position = block.end
    if position == 0 and text.startswith("`") and _decode(inline := unfence(text)):
        yield _Span(inline, True)
    else:
        yield from _bracketed(text[position:])


def _bracketed(text: str) -> Iterator[_Span]:
    position = 0
    while opener := _OPENER.search(text, position):
        start = opener.start()
        end = _end_of_value(text, start)
        begins_line = bool(_LINE_START.search(text, max(0, start - 20), start))
        if end is None:
            yield _Span(text[start:], begins_line)
            return
        is_member = _KEY_BEFORE.search(text, position, start) or _KEY_AFTER.match(text, end)
        if not is_member and not _is_citation(text, start, end):
            yield _Span(text[start:end], begins_line and bool(_LINE_END.match(text, end)))
        position = end


def _is_citation(text: str, start: int, end: int) -> bool:
    """Tell "as shown in [1]" and "- [ ] to do" from "The list is: [1]"."""
    before = text[max(0, start - 20) : start].rstrip(" `*")
    introduced = not before or before.endswith(("\n", ":", "=", " is"))
    return not introduced and bool(_CITATION.fullmatch(text, start, end))


def _end_of_value(text: str, start: int) -> int | None:
    """Where the bracket at `start` is closed; None if it never is, or nests too deeply."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        first = text[token.start()]
        depth += (first in "{[") - (first in "}]")
        if depth == 0:
            return token.end()
        if depth > MAX_DEPTH:
            break
    return None


def finite(number: str) -> float:
    """For `json.loads`, which would take NaN, Infinity and 1e999."""
    if not math.isfinite(value := float(number)):
        raise ValueError(f"{number[:40]} is not a JSON number")
    return value


def _with_backslashes_escaped(text: str) -> str:
    r"""`\sigma` is no JSON escape, so it is meant as written. Valid JSON is left as it is.

    So is a text that also has `\times` or the like, which may or may not begin with a tab.
    """
    escapes = [each for string in _STRING.findall(text) for each in _ESCAPE.finditer(string)]
    if not any(each["invalid"] for each in escapes) or any(each["doubtful"] for each in escapes):
        return text
    return _ESCAPE.sub(lambda escape: f"\\{escape[0]}" if escape["invalid"] else escape[0], text)


def _decode(text: str) -> FoundJson | None:
    if text.startswith(("{", "[")) and _end_of_value(text, 0) != len(text):
        return None
    strict = _with_backslashes_escaped(text)
    try:
        return FoundJson(json.loads(strict, parse_constant=finite, parse_float=finite), strict)
    except (ValueError, RecursionError):
        return None


def _repair(text: str) -> FoundJson | None:
    # Without a colon or a quote it is prose, such as [a, b], and repair would make data of it.
    if not re.search(r":" if text.startswith("{") else r"""["'\d]""", text):
        return None
    if _end_of_value(text, 0) is None:
        return None
    import json_repair

    try:
        value = json_repair.loads(_with_backslashes_escaped(text), skip_json_loads=True)
        strict = json.dumps(value, ensure_ascii=False, allow_nan=False)
    except Exception:  # It guesses at hostile text, and documents no list of what it may raise.
        return None
    return FoundJson(value, strict) if value and strict[0] == text[0] else None
