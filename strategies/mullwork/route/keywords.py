"""Matching words and phrases: in any case, with English endings, and with or without spaces."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from mullwork.core.text import UNSPACED

_UNSPACED = re.compile(f"[{UNSPACED}]")
_LATIN_WORD = re.compile("[a-z\\u00e0-\\u024f]+")
_ENDINGS = re.compile("(?:ing|ed|[eisy])+$")
_MAX_WORD_CHARS = 40


class Match(NamedTuple):
    """The keywords of one route that a text has."""

    keywords: list[str]
    strength: tuple[int, int]
    """How many words they have, since a phrase says more than a word; then, how many as written."""


def fold(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).replace("\u2019", "'")
    return " ".join(plain.casefold().split())


def matches(text: str, keywords: Mapping[str, Sequence[str]]) -> dict[str, Match]:
    """By route, for the routes that have any."""
    folded = {keyword: fold(keyword) for own in keywords.values() for keyword in own}
    text = fold(text)
    roots = _roots(_LATIN_WORD.findall(" ".join(folded.values())), _LATIN_WORD.findall(text))

    def uninflected(words: str) -> str:
        return _LATIN_WORD.sub(lambda word: roots.get(word[0], word[0]), words) if roots else words

    plain_text, found = uninflected(text), {}
    for route, own in keywords.items():
        # By their plain form, so that "crash" and "crashes" in one list count once.
        as_written, inflected = dict[str, str](), dict[str, str]()
        for keyword in filter(folded.get, own):
            plain = uninflected(folded[keyword])
            if _occurs(plain, plain_text):
                is_exact = _occurs(folded[keyword], text)
                (as_written if is_exact else inflected).setdefault(plain, keyword)
        if both := inflected | as_written:
            strength = sum(map(_weight, both)), sum(map(_weight, as_written))
            found[route] = Match(list(both.values()), strength)
    return found


def _roots(keyword_words: Iterable[str], text_words: Iterable[str]) -> dict[str, str]:
    """One spelling for each set of words that differ only by an ending such as -s, -ed or -ing.

    Both tests are needed. The stemmer alone takes "important" for "import", and cutting off
    endings alone takes "his" for "hi".
    """
    alike: dict[str, set[str]] = {}
    for word in keyword_words:
        alike.setdefault(_without_endings(word), set()).add(word)
    for word in set(text_words):
        alike.get(_without_endings(word), set()).add(word)
    groups = [sorted(words) for words in alike.values() if len(words) > 1]
    if not groups:
        return {}
    from snowballstemmer.english_stemmer import EnglishStemmer

    stem, roots = EnglishStemmer().stemWord, dict[str, str]()
    for words in groups:
        first: dict[str, str] = {}
        roots |= {word: first.setdefault(stem(word), word) for word in words}
    return roots


def _without_endings(word: str) -> str:
    if len(word) > _MAX_WORD_CHARS:
        return word
    bare = _ENDINGS.sub("", word)
    return bare[:-1] if bare[-1:] == bare[-2:-1] else bare  # As in "shipped".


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
