"""Comparing answers: two are equal only if they are spellings of the same value."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

from mullwork.core.text import map_strings
from mullwork.parsing.json_values import find_json
from mullwork.parsing.markdown import unfence
from mullwork.parsing.numbers import read_words

MAX_FORMULA_CHARS = 200

_WRAPPERS = (
    *((mark, mark) for mark in ("**", "*", "`", '"', "'", "$$", "$")),
    *(("“", "”"), ("\\(", "\\)"), ("\\[", "\\]"), ("\\boxed{", "}"), ("\\text{", "}")),
)
_SYMBOLS = {
    **{"cdot": "*", "times": "*", "div": "/", "pi": "π", "infty": "∞", "sqrt": "√", "pm": "±"},
    **{"le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "circ": "°", "degree": "°", "euro": "€"},
    **{"lt": "<", "gt": ">", "ne": "≠", "neq": "≠", "left": "", "right": "", "displaystyle": ""},
    **{"dfrac": "\\frac", "tfrac": "\\frac", "cfrac": "\\frac"},
}
_SIGNS = str.maketrans({"−": "-", "×": "*", "·": "*", "⁄": "/", "²": "^2", "³": "^3"})
_LATEX = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<!\\)\$([^$]++)\$|\\\((.+?)\\\)", r"\1\2"),
        (r"\\(?:text[a-z]{0,6}|mathrm|mathbf|mbox)\{([^{}]*+)\}", r" \1"),
        (r"\\[,;: ]", " "),
        (r"\\! ?|\\(?=[$%])|\^\{?(?=°)|(?<=°)\}", ""),
        (r"\{,\}", ","),
        (r"^(\d\S* [^\W\d]++)(?:,? and|,) (?=\d)", r"\1 "),
        (r"^≈|[✅✔✓]\ufe0f?$", ""),
        (r"(?<=\d )\(([^\W\d]++)\)$", r"\1"),
        *(("<=", "≤"), (">=", "≥"), (" != ", "≠")),
        (r"\\frac ?(\d) ?(\d)", r"\\frac{\1}{\2}"),
        (r"(?<=\d) ?\\frac\{(\d++)\}\{(\d++)\}", r" \1/\2"),
        (r"(?:√|\bsqrt) ?(?:\{([^{}]++)\}|\(([^()]++)\)|(\d++|[a-z]))", r"√(\1\2\3)"),
        (r"\^\{(-?\d++|\w)\}(?!\d)", r"^\1"),
        (r"\\frac\{([^{}]++)\}\{([^{}]++)\}", r"(\1)/(\2)"),
        (r"(?<![\w√^)])\((-?\d*+(?:[\wπ]|√\(\w++\))?)\)(?=/)", r"\1"),
        (r"(?<=/)\((\d++|\w|√\(\w++\))\)(?![\w(√^])", r"\1"),
        (r" ?([-+*/=^<>≤≥±√(),]) ?(?<!\d, )", r"\1"),
        (r"(?<=\d) ?\*? ?(?=[√π])", ""),
    )
]
_QUANTITY = re.compile(
    r"""(?:(?P<name>[^\W\d]\w?)=)?
        (?P<sign>[-+]?) (?:(?P<currency>[A-Z]{0,2}[$¢-¥₠-₿]|USD|EUR|GBP|CHF)\ ?)? (?P<late_sign>-?)
        (?: (?:(?P<whole>[1-9]\d*+)\ )?(?P<over>0|[1-9]\d*+)/(?P<under>[1-9]\d*+)
          | (?P<point>(?:[1-9]\d{0,2}(?:,\d{3})++|[1-9]\d{0,2}(?:\ \d{3})++|0|[1-9]\d*+|(?=\.\d))
                      (?:\.\d++)?+)(?!,)
          | (?P<comma>(?:[1-9]\d{0,2}(?:[. ]\d{3})++|0|[1-9]\d*+),\d++) )
        (?:(?:e|\*10\^)(?P<power>[-+]?\d{1,3}))?
        (?:\ (?P<scale>thousand|million|billion))?
        (?P<unit>\ ?[%°$¢-¥₠-₿].*|\ [^\W\d_].*|[kcm][mgl]|[元円원个個岁])?""",
    re.VERBOSE,
)
_SCALES = {None: 1, "thousand": 10**3, "million": 10**6, "billion": 10**9}
# Words after a number that make it another number, or hedge it.
_NOT_A_UNIT = re.compile(
    r"\b(?i:n?or|and|not|to|if|but|than|more|less|fewer|least|most|plus|minus|over|under|below|above"
    r"|dozens?|hundreds?|thousands?|\w*illi[oa]\w*|mill[oó]n\w*|mil|tausend|mio|mrd|lakhs?|crores?"
    r"|half|halves|thirds?|quarters?|\w+ths?(?<!months)(?<!month)|squared|cubed|factorial|pi|bce?"
    r"|bn|тыс|млн|sin|cos|tan|log|ln)\b|^(?:(?![mgshl])[a-z]|[KMB])$"
    r"|[万亿億千百]|(?<!\^)\d|[^\w %°$¢-¥₠-₿/^.]"
)
_UNITS = {
    spelling: names[0]
    for line in [
        "$ US$ USD dollar",
        "€ EUR euro",
        "£ GBP",
        "¢ cent",
        "% percent",
        "° degree deg",
        "°C celsius",
        "°F fahrenheit",
        "km kilometer kilometre",
        "m meter metre",
        "cm centimeter centimetre",
        "mm millimeter millimetre",
        "kg kilogram",
        "g gram",
        "L l liter litre",
        "mL ml milliliter",
        "h hr hrs hour",
        "min mins minute",
        "s sec secs second",
        "ft foot feet",
        "lb lbs pound",
        "mi mile",
    ]
    for names in [line.split()]
    for spelling in names
} | {"kph": "km per h", "mph": "mi per h"}


class _Key(NamedTuple):
    value: str
    unit: str = ""
    name: str = ""
    """The unknown in "x = 5"."""


def answer_key(answer: str) -> str:
    """The form in which answers are compared. A number keeps its unit: see `group_answers`."""
    key = _key(answer)
    return f"{key.name}{'=' * bool(key.name)}{key.value} {key.unit}".rstrip()


def is_number(answer: str) -> bool:
    return bool(re.fullmatch(r"-?\d++(?:/\d++)?", _key(answer).value))


def group_answers(answers: Iterable[str]) -> dict[str, str]:
    """For each answer, the first one that is the same.

    "18" is the same as "$18", unless there is also "€18": then it could be either, and is neither.
    """
    keys = {answer: _key(answer) for answer in dict.fromkeys(answers)}
    fuller = defaultdict[_Key, set[_Key]](set)
    for key in keys.values():
        units = (key.unit, key.unit.partition(" of ")[0], "")
        for plainer in {_Key(key.value, u, name) for u in units for name in (key.name, "")} - {key}:
            fuller[plainer].add(key)
        if key.unit == "%" and _Key(key.value) not in keys.values():
            fuller[_Key(str(Fraction(key.value) / 100))].add(key)
    first: dict[_Key, str] = {}
    groups = {}
    for answer, key in keys.items():
        fullest = {each for each in fuller.get(key, ()) if each not in fuller}
        groups[answer] = first.setdefault(fullest.pop() if len(fullest) == 1 else key, answer)
    return groups


def same_answer(one: str, other: str) -> bool:
    return group_answers([one, other])[other] == one


def unwrap(answer: str) -> str:
    """Take off emphasis, quotes, maths delimiters and the full stop."""
    for _ in range(6):
        answer = answer.strip()
        if not answer.endswith(".."):
            answer = answer.removesuffix(".").removesuffix("。")
        for left, right in _WRAPPERS:
            inner = answer[len(left) : -len(right)]
            if inner and answer == f"{left}{inner}{right}" and left not in inner:
                answer = inner
                break
        else:
            break
    return answer.strip()


def json_document(text: str) -> Any:
    """The object or array that is the whole of the text, or None."""
    if not text.startswith(("{", "[")) or not text.endswith(("}", "]")):
        return None
    found = find_json(text)
    return found.value if found and found.text == text else None


@lru_cache(4096)
def _short_key(text: str) -> _Key:
    text = re.sub(r"\\([a-zA-Z]++)", lambda word: _SYMBOLS.get(word[1], word[0]), text)
    text = re.sub("[¼-¾⅐-⅞]", lambda part: f" {unicodedata.normalize('NFKC', part[0])}", text)
    text = re.sub("[！-～]", lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
    is_bold = re.search(r"(?<![\w)])\*\*\S", text)
    text = text.translate(_SIGNS).replace("**", "" if is_bold else "^")
    for pattern, replacement in _LATEX:
        text = " ".join(pattern.sub(replacement, text).split())
    if (number := read_words(text.casefold())) is not None:
        return _Key(str(number))
    is_symbol = len(text) == 2 and text.casefold() != "no"  # Co is not CO, nor Aa AA.
    return _quantity(text) or _Key(text if is_symbol else text.casefold())


def _key(answer: str) -> _Key:
    text = unfence(answer) if answer.lstrip().startswith("`") else answer
    text = unwrap(unicodedata.normalize("NFC", text))
    if (document := json_document(text)) is not None:
        canonical = map_strings(document, str, _whole_as_int)
        return _Key(json.dumps(canonical, sort_keys=True, ensure_ascii=False))
    if "\n" in text:  # It may be code, in which case and indentation count.
        return _Key("\n".join(line.rstrip() for line in text.splitlines() if line.strip()))
    text = " ".join(text.split())
    return _short_key(text) if len(text) <= MAX_FORMULA_CHARS else _Key(text.casefold())


def _quantity(text: str) -> _Key | None:
    found = _QUANTITY.fullmatch(text)
    if not found or (found["sign"] and found["late_sign"]):
        return None
    unit = (found["unit"] or "").strip()
    if _NOT_A_UNIT.search(unit) or len(unit.split()) > 4:
        return None
    if found["over"]:
        value = int(found["whole"] or 0) + Fraction(int(found["over"]), int(found["under"]))
    elif found["point"]:
        value = Fraction(re.sub("[, ]", "", found["point"]))
    else:
        value = Fraction(re.sub("[. ]", "", found["comma"]).replace(",", "."))
    value *= Fraction(10) ** int(found["power"] or 0) * _SCALES[found["scale"]]
    sign = -1 if "-" in found["sign"] + found["late_sign"] else 1
    unit = re.sub(
        r"\b(?:square|sq\.?) (\w++)|(\w++)\^2", r"square \1\2", unit.replace("/", " per ")
    )
    words = map(_unit, f"{found['currency'] or ''} {unit}".split())
    units = " ".join(word for word, _ in groupby(words)).replace("° °", "°").replace("° ", "°")
    return _Key(str(sign * value), units, found["name"] or "")


def _unit(word: str) -> str:
    """A symbol keeps its case, since mW is not MW."""
    if len(word) > 3 and word[1:].islower():
        word = re.sub(r"(?:(?<=ch|sh|ss)|(?<=x))es$|(?<!s)s$", "", word.casefold())
    return _UNITS.get(word, word)


def _whole_as_int(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value
