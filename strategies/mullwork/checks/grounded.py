"""`grounded`: the values of these JSON fields occur in the task or its files."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

from mullwork.checks.documents import MISSING, JsonChecker, values_at
from mullwork.checks.numbers import numbers_in, read_number
from mullwork.checks.results import clip, failed, passed
from mullwork.core.check import CheckResult
from mullwork.core.scripts import UNSPACED
from mullwork.core.task import Task

_PLAIN_MARKS = str.maketrans("‘’“”‐‑–—−", "''\"\"-----", "\u00ad\u200b\ufeff")
# A letter or digit of a script that puts spaces between its words.
_SPACED = rf"[^\W_{UNSPACED}]"


class Grounded(JsonChecker):
    name = "grounded"

    def __init__(self, fields: Sequence[str], task: Task) -> None:
        self._fields = fields
        # Not the model's own earlier turns: it could ground a value by having made it up before.
        turns = [turn.content for turn in task.messages if turn.role == "user"]
        self._sources = [task.text, *turns, *(file.text for file in task.files)]

    @cached_property
    def _text(self) -> str:
        return "\n".join(_normal(source) for source in self._sources)

    @cached_property
    def _numbers(self) -> set[Decimal]:
        return {n for source in self._sources for n in numbers_in(_fold(source))}

    def check_value(self, value: Any) -> CheckResult:
        leaves = {
            (field, repr(leaf)): leaf
            for field in self._fields
            for found in values_at(value, field)
            for leaf in _leaves(found)
        }
        faults = [(field, leaf) for (field, _), leaf in leaves.items() if not self._occurs(leaf)]
        if not faults:
            return passed("grounded in the source")
        lines = [_explain(field, leaf) for field, leaf in faults[:10]]
        return failed(
            "grounded",
            f"not in the source: {', '.join(dict.fromkeys(field for field, _ in faults))}",
            "\n".join([*lines, "Copy each value exactly as the source gives it."]),
            score=1 - len(faults) / len(leaves),
        )

    def _occurs(self, leaf: Any) -> bool:
        if _is_empty(leaf):
            return False
        if isinstance(leaf, int | float) and not isinstance(leaf, bool):
            return Decimal(repr(leaf)) in self._numbers
        text = _normal(str(leaf))
        if (number := read_number(text)) is not None:
            return number in self._numbers
        return text in self._text and bool(re.search(_whole(text), self._text))


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS).casefold()


def _normal(text: str) -> str:
    return " ".join(_fold(text).split())


def _whole(text: str) -> str:
    """A pattern for the text where it is no part of a longer word or number."""
    before = f"(?<!{_SPACED})" if re.match(_SPACED, text[0]) else ""
    after = f"(?!{_SPACED})" if re.match(_SPACED, text[-1]) else ""
    before += r"(?<!\d\.)(?<!\d,(?=\d{3}))" if text[0].isdigit() else ""
    after += r"(?!\.\d|,\d{3})" if text[-1].isdigit() else ""
    return before + re.escape(text) + after


def _leaves(value: Any) -> Iterator[Any]:
    pending = [value]
    while pending:
        item = pending.pop()
        if item and isinstance(item, dict | list):
            pending += reversed(item.values() if isinstance(item, dict) else item)
        else:
            yield item


def _is_empty(leaf: Any) -> bool:
    if isinstance(leaf, str):
        return not any(unicodedata.category(character)[0] in "LNS" for character in leaf)
    return not isinstance(leaf, int | float)


def _explain(field: str, leaf: Any) -> str:
    if leaf is MISSING:
        return f"{field} is missing."
    shown = clip(json.dumps(leaf, ensure_ascii=False), 120)
    if _is_empty(leaf):
        return f"{field} holds an empty value: {shown}."
    return f"{field}: {shown} does not occur in the task or files."
