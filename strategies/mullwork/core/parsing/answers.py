"""Reading the final answer of a worked reply, and telling when two answers are one."""

import json
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from mullwork.core.parsing.fences import code_blocks, unfence
from mullwork.core.parsing.json_values import find_json

MAX_BARE_CHARS = 80
"""A one-line reply up to this long is its own answer."""

_LABEL = re.compile(
    r"\banswer[*_ ]{0,4}+(?::|=|is\b[*_ ]{0,4}+:?)|^[#* ]{0,8}final answer[* ]{0,4}$"
    r"|^#### (?=\W?\d[\d,.]*+ *+$)|<answer>|\\boxed\{",
    re.IGNORECASE | re.MULTILINE,
)
_SENTENCE_END = re.compile(r"""(?:(?<=[^\W\d]{4})|(?<=[\d"'*)$]))[.!] +(?=[A-Z])|</answer>""")
_WRAPPERS = (
    *((mark, mark) for mark in ("**", "__", "*", "`", '"', "'", "$$", "$")),
    *(("“", "”"), ("\\(", "\\)"), ("\\[", "\\]"), ("\\boxed{", "}"), ("\\text{", "}")),
)
_NUMBER = re.compile(
    r"(?P<sign>[-+]?)(?:\\?[$€£] ?)?(?P<late_sign>-?)"
    r"(?P<whole>[1-9]\d{0,2}(?:,\d{3})++|0|[1-9]\d*+|(?=\.\d))(?:\.(?P<fraction>\d++))?"
)
_FRACTION = re.compile(r"\\[dt]?frac\{(\d++)\}\{(\d++)\}")
_NEGATION = re.compile(r"(?:\bnot|n['’]t|\bnever|\bneither|\bnor)(?: an?| the)?\W{1,4}\Z", re.I)


def final_answer(text: str, choices: Sequence[str] = ()) -> str | None:
    """The answer that a reply ends on, as written; with `choices`, the one that it names."""
    stated = _stated(text)
    if choices:
        return _choice(text if stated is None else stated, choices)
    if stated is not None:
        return stated or None
    bare = unfence(text) if text.lstrip().startswith("`") else text.strip()
    if _json_document(bare) is not None:
        return bare
    return (_unwrap(bare) or None) if len(bare) <= MAX_BARE_CHARS and "\n" not in bare else None


def _stated(text: str) -> str | None:
    """What follows the last label, which may be nothing; None if there is no label."""
    labels = list(_LABEL.finditer(text))
    if not labels or _json_document(unfence(text)) is not None:
        return None
    rest = text[labels[-1].end() :]
    if labels[-1][0].endswith("{"):
        return _unwrap(_braced(rest))
    rest = re.sub(r"\A[*_]++(?=\s)", "", rest).strip()
    if rest.startswith("```") and (blocks := code_blocks(rest)):
        return blocks[0].text.strip()
    if _json_document(rest) is not None:
        return rest
    line = _SENTENCE_END.split(rest.partition("\n")[0], maxsplit=1)[0].strip().removesuffix(".")
    if line.count("**") == 1 and line.endswith("**"):  # The bold began before the label.
        line = line.removesuffix("**")
    return _unwrap(line)


def _braced(text: str) -> str:
    """The text up to the brace that closes one already open; empty if it was cut off."""
    depth = 1
    for brace in re.finditer(r"\\.|[{}]", text):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if depth == 0:
            return text[: brace.start()]
    return ""


def _unwrap(answer: str) -> str:
    """Take off emphasis, quotes, maths delimiters and the full stop."""
    for _ in range(6):
        answer = answer.strip()
        if not answer.endswith(".."):
            answer = answer.removesuffix(".")
        for left, right in _WRAPPERS:
            inner = answer[len(left) : -len(right)]
            if inner and answer == f"{left}{inner}{right}" and left not in inner:
                answer = inner
                break
        else:
            break
    return answer.strip()


def _choice(text: str, choices: Sequence[str]) -> str | None:
    key = answer_key(text)
    same = [choice for choice in choices if choice == text.strip()]
    if same := same or [choice for choice in choices if answer_key(choice) == key]:
        return same[0]
    # Longest first, so that "very good" is not also read as "good".
    ordered = sorted((choice for choice in choices if choice.strip()), key=len, reverse=True)
    pattern = "|".join(f"({_mention(choice.strip())})" for choice in ordered)
    named = {
        ordered[match.lastindex - 1]
        for match in re.finditer(rf"(?<![\w-])(?<!\d[.,])(?:{pattern})(?![\w+#]|[-.,]\w)", text)
        if match.lastindex and not _NEGATION.search(text, max(0, match.start() - 16), match.start())
    }
    return named.pop() if len(named) == 1 else None


def _mention(choice: str) -> str:
    if choice.lower() in ("a", "i"):  # Also words: "A cat", "I think".
        return rf"(?i:{choice})(?! (?!is\b|or\b|and\b|because\b)[a-z]|['’])"
    if choice.lower() == "no":  # "no doubt" chooses nothing.
        return r"(?i:no)(?! (?!or\b|and\b|because\b)[a-z])"
    return rf"(?<!\w['’])(?i:{re.escape(choice)})"


def answer_key(answer: str) -> str:
    """The form in which answers are compared: alike for spellings of one answer, and only those."""
    text = unfence(answer) if answer.lstrip().startswith("`") else answer
    text = _unwrap(unicodedata.normalize("NFC", text))
    if (document := _json_document(text)) is not None:
        return json.dumps(_canonical(document), sort_keys=True, ensure_ascii=False)
    text = " ".join(text.replace("−", "-").replace("{,}", ",").casefold().split())
    return _number_key(text) or _FRACTION.sub(r"\1/\2", text)


def _number_key(text: str) -> str | None:
    number = _NUMBER.fullmatch(text)
    if not number or (number["sign"] and number["late_sign"]):
        return None
    whole = number["whole"].replace(",", "") or "0"
    digits = f"{whole}.{number['fraction'] or ''}".rstrip("0").removesuffix(".")
    negative = "-" in number["sign"] + number["late_sign"] and digits != "0"
    return f"-{digits}" if negative else digits


def _json_document(text: str) -> Any:
    """The object or array that is the whole of the text, or None."""
    if not text.startswith(("{", "[")) or not text.endswith(("}", "]")):
        return None
    found = find_json(text)
    return found.value if found and found.text.replace("\\", "") == text.replace("\\", "") else None


def _canonical(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _canonical(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_canonical(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
