"""Bytes to text, keeping what it takes to get the same bytes back."""

import re
from typing import NamedTuple

from mullwork.core.types.errors import Refused

_ENDING = re.compile(r"(?<!\r)\r*+\n")
# Left to choose among all that it knows, chardet misreads more Western files as rare code pages.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("iso8859-1", "iso8859-2", "iso8859-5", "iso8859-7", "iso8859-15"),
    *("mac-roman", "cp850", "cp866", "koi8-r", "koi8-u"),
    *("cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949"),
)


class Decoded(NamedTuple):
    """A file's text, and how it was stored."""

    text: str
    """Without a byte order mark, and with every line ending as a newline."""
    encoding: str
    """A Python codec, followed by "-sig" if there was a byte order mark."""
    newline: str
    """The line ending. If they are mixed: that of each line in turn, with spaces between."""


def decode(data: bytes, name: str) -> Decoded:
    """Read text in any usual encoding, or raise Refused with `name` in the message."""
    encoding = _detect(data)
    try:
        raw = data.decode(codec(encoding)).removeprefix(bom(encoding)) if encoding else None
    except UnicodeDecodeError as error:
        raise Refused(
            f"{name} is damaged: it is not valid {codec(encoding).upper()} at byte {error.start}. "
            "Save it again as UTF-8."
        ) from None
    if raw is None or "\0" in raw:  # chardet takes some arrays and archives for UTF-16.
        raise Refused(
            f"{name} is a binary file, or has NUL or control bytes. Only text can be read."
        )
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


def bom(encoding: str) -> str:
    """The byte order mark that goes before text in this encoding, if any."""
    return "\ufeff" if encoding.endswith("-sig") else ""


def is_guess(encoding: str) -> bool:
    """Only valid UTF-8 or a byte order mark makes the encoding certain."""
    return encoding not in ("ascii", "utf-8") and not bom(encoding)


def guess_note(name: str, encoding: str) -> str:
    """What to tell the user if the encoding is a guess. Empty if it is certain."""
    note = f"{name} was read as {encoding}, which is a guess. If that is wrong, save it as UTF-8."
    return note if is_guess(encoding) else ""


def _detect(data: bytes) -> str:
    """chardet's answer, spelt as in `Decoded.encoding`. Empty if the data is binary."""
    import chardet

    found = chardet.detect(
        # chardet takes a log with colour codes for binary, and has no option to allow them.
        data.replace(b"\x1b", b" "),
        max_bytes=len(data) + 1,  # The first byte beyond ASCII may be anywhere.
        include_encodings=_ENCODINGS,
        compat_names=False,
    )
    encoding = found["encoding"]
    if encoding and data.isascii() and b"\0" not in data:
        # As UTF-8, an edit can add any character. That is unsafe if markup declares a code page.
        declared = found["mime_type"] != "text/plain" and encoding != "utf-8"
        return "ascii" if declared else "utf-8"
    if encoding in ("utf-16", "utf-32"):  # chardet omits the byte order, which a patch must keep.
        return f"{encoding}-{'le' if data[0] == 0xFF else 'be'}-sig"
    return encoding or ""
