"""`grounded`: catching JSON values that the model made up."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar

from anyio import from_thread

from mullwork.checks.format import JsonFormat
from mullwork.checks.json import MISSING, values_at
from mullwork.checks.results import failed, passed, truncate
from mullwork.core.text import UNSPACED
from mullwork.core.types.check import CheckResult
from mullwork.core.types.task import Task
from mullwork.parsing.numbers import numbers_in, read_number

T = TypeVar("T")

_PLAIN_MARKS = str.maketrans("‘’“”‐‑–—−", "''\"\"-----", "\u00ad\u200b\ufeff")
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # Their vowel signs are not in \w.
# A mailbox, a whole word or number, or one other character. Some scripts have no spaces.
_TOKEN = re.compile(
    r"[a-z\d][a-z\d._+-]{0,63}+(?=@)"
    rf"|(?:[^\W_{UNSPACED}]++|[{_INDIC}]|(?<=\d)(?:\.(?=\d)|,(?=\d{{3}})))++|.",
    re.DOTALL,
)
_AFTER_A_NUMBER = re.compile(r"\d(?=[²³¹⁰-⁹¼-¾⅐-⅞])|(?<=\d)，(?!\d)")
"""Where NFKC would make 10² into 102, or a full-width comma into a thousands separator."""
_PIECE = re.compile(r".{1,50000}+(?:[^\n]{0,50000}+\n|\S{0,50000}+)", re.DOTALL)
_Trie = dict[str, Any]


class Grounded(JsonFormat):
    """The values of these fields occur in the task or its files."""

    name = "grounded"

    def __init__(self, fields: Sequence[str], task: Task) -> None:
        self._fields = fields
        # Not the model's own earlier turns: it could ground a value by having made it up before.
        turns = [turn.content for turn in task.messages if turn.role == "user"]
        self._sources = [task.text, *turns, *(file.text for file in task.files)]

    @cached_property
    def _pieces(self) -> list[list[str]]:
        """Each source in chunks, so that the work can be cancelled and other threads can run."""
        return [[_fold(piece) for piece in _stoppable(_PIECE.findall(s))] for s in self._sources]

    @cached_property
    def _numbers(self) -> set[Decimal]:
        pieces = _stoppable(chain.from_iterable(self._pieces))
        return {number for piece in pieces for number in numbers_in(piece)}

    def check_value(self, value: Any) -> CheckResult:
        leaves = {
            (field, repr(leaf)): leaf
            for field in self._fields
            for held in values_at(value, field)
            for leaf in _leaves(held)
        }
        sought = {key: _sought(leaf) for key, leaf in leaves.items()}
        found = self._phrases_found({each for each in sought.values() if isinstance(each, str)})
        faults = [
            (key[0], leaves[key])
            for key, each in sought.items()
            if each not in (self._numbers if isinstance(each, Decimal) else found)
        ]
        if not faults:
            return passed("grounded in the source")
        lines = [_explain(field, leaf) for field, leaf in faults[:10]]
        return failed(
            "grounded",
            f"not in the source: {', '.join(dict.fromkeys(field for field, _ in faults))}",
            "\n".join([*lines, "Copy each value exactly as the source gives it."]),
            score=1 - len(faults) / len(leaves),
        )

    def _phrases_found(self, phrases: set[str]) -> set[str]:
        """One pass over the sources finds them all, by following a trie of their tokens."""
        trie: _Trie = {}
        for phrase in _stoppable(phrases):
            node = trie
            for token in _TOKEN.findall(phrase):
                node = node.setdefault(token, {})
            node[""] = phrase
        found: set[str] = set()
        for pieces in self._pieces:
            begun: list[_Trie] = []
            for piece in _stoppable(pieces):
                if len(found) == len(phrases):
                    return found
                for token in _TOKEN.findall(" ".join([*piece.split(), ""])):
                    if begun or token in trie:
                        begun = [node[token] for node in (*begun, trie) if token in node]
                        found.update(node[""] for node in begun if "" in node)
        return found


def _stoppable(items: Iterable[T]) -> Iterator[T]:
    """The check runs in a thread, which would go on after its run has ended."""
    for item in items:
        from_thread.check_cancelled()
        yield item


def _sought(leaf: Any) -> Decimal | str | None:
    if _is_empty(leaf):
        return None
    if isinstance(leaf, int | float) and not isinstance(leaf, bool):
        return Decimal(repr(leaf))
    text = " ".join(_fold(str(leaf)).split())
    number = read_number(text)
    return text if number is None else number


def _fold(text: str) -> str:
    text = _AFTER_A_NUMBER.sub(r"\g<0> ", text)
    return unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS).casefold()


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
    shown = truncate(json.dumps(leaf, ensure_ascii=False), 120)
    if _is_empty(leaf):
        return f"{field} holds an empty value: {shown}."
    return f"{field}: {shown} does not occur in the task or files."
