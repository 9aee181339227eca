"""Guessing the encoding of text that is not Unicode."""

import codecs
import re
from collections import Counter

_SAMPLE = 65_536
_DECLARED = re.compile(rb"""(?:coding|charset)\s{0,3}[:=]\s{0,3}["']?([\w-]{3,20})""", re.I)
_LATIN = ("cp1252", "cp1250", "iso8859-2", "cp1254", "cp1257", "mac-roman", "cp850")
_OTHER = (
    *("cp1251", "koi8-r", "cp866", "cp1253", "cp1255", "cp1256", "cp874"),
    *("cp932", "euc_jp", "gb18030", "cp950", "cp949"),
)
# The letters beyond ASCII that one language, or a few that are often mixed, would use.
_ALPHABETS = (
    "àâæçéèêëîïôœùûüÿäößáíóúñãõìòåø",
    "áðéíóúýþæö",
    "ąćęłńóśźż",
    "áäčďéěíĺľňóôřšťúůýž",
    "áéíóöőúüű",
    "ăâîşţ",
    "čćđšž",
    "çğıöşüâîİ",
    "āčēģīķļņšūžąęėįų",
)
_JOINERS = "’–—…´·×°\xa0\xad"
_SYMBOLS = _JOINERS + "‘“”„«»€£¥¢§©®™±µ²³¼½¾¿¡ºª•÷"


def guess_legacy(data: bytes) -> str:
    """An encoding in which `data` survives a round trip. Windows-1252 wins any doubt."""
    if (declared := _declared(data)) and _round_trips(data, declared):
        return declared
    sample = b"\n".join(line for line in data.split(b"\n") if not line.isascii())
    latin = [name for name in _LATIN if _round_trips(data, name)]
    oddness = {name: _oddness(sample[:_SAMPLE].decode(name)) for name in latin}
    best = min(latin, key=oddness.__getitem__)
    # Accents come singly among ASCII letters, while other scripts fill whole words.
    runs = re.findall(rb"[\x80-\xff]+", sample[:_SAMPLE])
    high = sum(map(len, runs))
    in_words = sum(len(run) for run in runs if len(run) > 2)
    if high < 4 or (in_words < high / 3 and oddness[best] < high / 4):
        return best
    return _other_script(data, sample) or best


def _declared(data: bytes) -> str | None:
    found = _DECLARED.search(data[:1024])
    try:
        name = codecs.lookup(found[1].decode()).name if found else None
    except LookupError:
        return None
    if name is None or name.startswith("utf"):
        return None
    # Files that claim Latin-1 hold Windows' quotes and euro signs as often as not.
    return "cp1252" if name == "iso8859-1" else name


def _round_trips(data: bytes, name: str) -> bool:
    try:
        return data.decode(name).encode(name) == data
    except (UnicodeError, LookupError):
        return False


def _oddness(text: str) -> int:
    """How many characters beyond ASCII no writer of one language would have put there."""
    odd = 0
    letters: Counter[str] = Counter()
    for found in re.finditer(r"[^\x00-\x7f]", text):
        char, at = found[0], found.start()
        before, after = text[at - 1 : at], text[at + 1 : at + 2]
        if char in _SYMBOLS:
            odd += before.isalpha() and after.isalpha() and char not in _JOINERS
        elif char.isupper() and before.islower():
            odd += 1
        else:
            letters[char if char == "İ" else char.lower()] += 1
    explained = max(sum(letters[char] for char in alphabet) for alphabet in _ALPHABETS)
    return odd + letters.total() - explained


def _other_script(data: bytes, sample: bytes) -> str | None:
    from charset_normalizer import from_bytes

    fitting = [name for name in _OTHER if _round_trips(data, name)]
    if not fitting:
        return None
    # Kana are a surer sign than anything that the library weighs in a short text.
    for name in (name for name in fitting if name in ("cp932", "euc_jp")):
        text = sample.decode(name)
        if len(re.findall("[ぁ-ヶ]", text)) > len(re.findall(r"[^\x00-\x7f]", text)) / 4:
            return name
    match = from_bytes(sample, cp_isolation=fitting, preemptive_behaviour=False).best()
    return match.encoding if match else None
