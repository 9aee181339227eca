"""Matching whole words and phrases, in any case and in scripts with or without spaces."""

import re
import unicodedata
from collections.abc import Iterable

from mullwork.core.text import UNSPACED

_UNSPACED = re.compile(f"[{UNSPACED}]")


def fold(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).replace("\u2019", "'")
    return " ".join(plain.casefold().split())


def strength(folded_text: str, keywords: Iterable[str]) -> int:
    """How many words of the keywords occur: a phrase says more than a word."""
    distinct = {fold(keyword) for keyword in keywords} - {""}
    return sum(_weight(keyword) for keyword in distinct if _occurs(keyword, folded_text))


def _weight(keyword: str) -> int:
    return max(len(keyword.split()), len(_UNSPACED.findall(keyword)) // 2)


def _occurs(keyword: str, text: str) -> bool:
    at = text.find(keyword)
    while at >= 0:
        before, after = text[at - 1 : at], text[at + len(keyword) : at + len(keyword) + 1]
        if not (_joined(before, keyword[0]) or _joined(keyword[-1], after)):
            return True
        at = text.find(keyword, at + 1)
    return False


def _joined(left: str, right: str) -> bool:
    return _in_spaced_word(left) and _in_spaced_word(right)


def _in_spaced_word(character: str) -> bool:
    if not character or _UNSPACED.match(character):
        return False
    return character == "_" or unicodedata.category(character)[0] in "LNM"
