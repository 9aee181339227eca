"""The numbers that a text mentions, however it spells them."""

import re
from collections.abc import Iterator
from decimal import Decimal

_GROUPED = (
    r"[1-9]\d{0,2}(?:,\d{3})++(?:\.\d++)?|[1-9]\d?(?:,\d\d(?=,))++,\d{3}(?:\.\d++)?"
    r"|[1-9]\d{0,2}(?:'\d{3})++(?:\.\d++)?"
)
_POINT = re.compile(rf"{_GROUPED}|\d++(?:\.\d++)?|\.\d++")
_COMMA = re.compile(r"[1-9]\d{0,2}(?:[. ]\d{3})++(?:,\d++)?|\d++,\d\d?")
_DIGITS = re.compile(
    r"(?:(?<![a-z\d_.])|(?<=usd|eur|gbp|chf)|(?<=[a-z]\.))(?P<minus>(?<![\w)%-])-[$€£¥]?)?"
    r"(?P<digits>(?:(?<![\w.])\.)?\d++(?:[.,']\d++)*+)"
)
_SPACED = re.compile(
    r"(?<![\w.,])(?P<minus>-)?(?P<digits>[1-9]\d{0,2}(?: \d{3})++(?:,\d++)?)(?!\d)"
)
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {
    **{word: value for value, word in enumerate(_SMALL.split())},
    **{word: 20 + 10 * index for index, word in enumerate(_TENS.split())},
}
_ANY_WORD = "|".join(_WORDS)
_IN_WORDS = re.compile(
    r"(?<!hundred[- ])(?<!hundred and )(?<!thousand )(?<!thousand and )"
    rf"\b((?:{_TENS.replace(' ', '|')})[- ](?:{_ANY_WORD})\b|(?:{_ANY_WORD})\b)"
    r"(?![- ](?:hundred|thousand|[mb]illion))"
)


def read_number(text: str) -> Decimal | None:
    """The number that is the whole of the text. A code with leading zeros is none."""
    match = _DIGITS.fullmatch(text)
    return _value(match["digits"], match["minus"]) if match and not re.match(r"0\d", text) else None


def read_words(text: str) -> Decimal | None:
    """The number up to ninety-nine that the whole of a lower-case text spells."""
    return _in_words(text) if _IN_WORDS.fullmatch(text) else None


def numbers_in(text: str) -> Iterator[Decimal]:
    """Each number in lower-case text: 1,234.5, 1.234,5, 1 234,5, -$7 or twenty-one."""
    for match in (*_DIGITS.finditer(text), *_SPACED.finditer(text)):
        digits, (start, end) = match["digits"], match.span()
        whole = _value(digits, match["minus"])
        # In "widget,3,50" the commas separate columns.
        in_row = text[start - 1 : start] == "," or re.match(r",\S", text[end : end + 2])
        cells = digits.split(",") if whole is None or in_row else []
        values = [_value(cell, None if i else match["minus"]) for i, cell in enumerate(cells)]
        yield from (value for value in values or [whole] if value is not None)
    for words in _IN_WORDS.findall(text):
        yield _in_words(words)


def _in_words(words: str) -> Decimal:
    return Decimal(sum(_WORDS[word] for word in re.split("[- ]", words)))


def _value(digits: str, minus: str | None) -> Decimal | None:
    if _POINT.fullmatch(digits):
        plain = re.sub("[,']", "", digits)
    elif _COMMA.fullmatch(digits):
        plain = re.sub("[. ]", "", digits).replace(",", ".")
    else:
        return None
    return Decimal(f"-{plain}" if minus else plain)
