"""Finding phrases and numbers in texts, however these are spaced, cased or spelt."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar

from anyio import from_thread

from mullwork.core.text import UNSPACED
from mullwork.parsing.numbers import numbers_in, read_number

T = TypeVar("T")
Sought = str | Decimal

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


class Sources:
    """Some texts, prepared once for many searches."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._sources = list(texts)

    def find(self, sought: set[Sought]) -> set[Sought]:
        """Those that occur."""
        numbers = {each for each in sought if isinstance(each, Decimal)}
        phrases = self._phrases_found({each for each in sought if isinstance(each, str)})
        return {*phrases, *(numbers and numbers & self._numbers)}

    @cached_property
    def _pieces(self) -> list[list[str]]:
        """Each source in chunks, so that the work can be cancelled and other threads can run."""
        return [[_fold(piece) for piece in _stoppable(_PIECE.findall(s))] for s in self._sources]

    @cached_property
    def _numbers(self) -> set[Decimal]:
        pieces = _stoppable(chain.from_iterable(self._pieces))
        return {number for piece in pieces for number in numbers_in(piece)}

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


def as_sought(value: str | float) -> Sought:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Decimal(repr(value))
    text = " ".join(_fold(str(value)).split())
    number = read_number(text)
    return text if number is None else number


def _fold(text: str) -> str:
    text = _AFTER_A_NUMBER.sub(r"\g<0> ", text)
    return unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS).casefold()
