"""Bytes to text, keeping what it takes to get the same bytes back."""

import codecs
import re
from typing import NamedTuple

from mullwork.core.types.errors import Refused
from mullwork.workspace.legacy import guess_legacy

# UTF-32 comes first because its little-endian mark begins with that of UTF-16.
_MARKS = {
    "utf-32-le": codecs.BOM_UTF32_LE,
    "utf-32-be": codecs.BOM_UTF32_BE,
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
    "utf-8": codecs.BOM_UTF8,
}
_SIGNATURES = (b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"PK\x03\x04", b"\x1f\x8b", b"\x7fELF")
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x19\x1c-\x1e]")
_ENDING = re.compile(r"(?<!\r)\r*+\n")
_SAMPLE = 65_536


class Decoded(NamedTuple):
    text: str
    """Without a byte order mark, and with every line ending as a newline."""
    encoding: str
    """A Python codec, followed by "-sig" if there was a byte order mark."""
    newline: str
    """The line ending. If they are mixed: that of each line in turn, with spaces between."""


def decode(data: bytes, name: str) -> Decoded:
    """Read text in any usual encoding, or raise Refused with `name` in the message."""
    encoding = _encoding(data, name)
    try:
        raw = data.decode(codec(encoding)).removeprefix(mark(encoding))
    except UnicodeDecodeError as error:
        raise Refused(
            f"{name} is damaged: it is not valid {codec(encoding).upper()} at byte {error.start}. "
            "Save it again as UTF-8."
        ) from None
    if data.startswith(_SIGNATURES) or not _is_text(raw):
        raise _binary(name)
    if "\n" not in raw and "\r" in raw:
        return Decoded(raw.replace("\r", "\n"), encoding, "\r")
    endings = _ENDING.findall(raw) or ["\n"]
    newline = endings[0] if len(set(endings)) == 1 else " ".join(endings)
    return Decoded(with_newlines(raw), encoding, newline)


def with_newlines(text: str) -> str:
    """Turn CRLF to LF. As in git, a lone CR among other endings does not end a line."""
    return _ENDING.sub("\n", text) if "\r" in text else text


def codec(encoding: str) -> str:
    return encoding.removesuffix("-sig")


def mark(encoding: str) -> str:
    """The byte order mark that goes before text in this encoding, if any."""
    return "\ufeff" if encoding.endswith("-sig") else ""


def _encoding(data: bytes, name: str) -> str:
    for encoding, start in _MARKS.items():
        if data.startswith(start):
            return f"{encoding}-sig"
    if b"\0" in data or data.startswith(_SIGNATURES):
        return _wide_encoding(data, name)
    lenient = data.decode(errors="ignore")
    invalid = len(data) - len(lenient.encode())
    valid = len(lenient) - len(lenient.encode("ascii", "ignore"))
    # Mostly UTF-8 means damaged UTF-8: a legacy encoding would garble all the sound part.
    return "utf-8" if invalid == 0 or valid > invalid else guess_legacy(data)


def _wide_encoding(data: bytes, name: str) -> str:
    """UTF-16 or UTF-32 with no mark: the reading in which spaces and ASCII appear."""
    shares = {}
    for encoding in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        try:
            sample = data.decode(encoding)[:_SAMPLE]
        except UnicodeDecodeError:
            continue
        plain, stored = len(sample.encode("ascii", "ignore")), sample.encode(encoding)
        # Narrow text with a stray NUL also decodes, but its spaces vanish into other characters.
        if not _CONTROL.search(sample) and 2 * plain >= stored.count(b" ") + stored.count(b"\n"):
            shares[encoding] = plain / len(sample)
    best = max(shares, key=shares.__getitem__, default=None)
    if best is None or shares[best] < 0.02:
        raise _binary(name)
    return best


def _is_text(raw: str) -> bool:
    sample = raw[:_SAMPLE]
    return "\0" not in raw and len(_CONTROL.findall(sample)) <= 1 + len(sample) // 25


def _binary(name: str) -> Refused:
    return Refused(f"{name} is a binary file, or has NUL or control bytes. Only text can be read.")
