"""Mending messages that the SDK's JSON parser would refuse whole."""

import re

_ANY = re.compile(rb"\\u[dD][89a-fA-F]")
_ESCAPE = re.compile(
    rb"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})", re.I
)


def mended(message: bytes) -> bytes:
    """Replace each half of a surrogate pair, which JavaScript makes by cutting a string."""
    if not _ANY.search(message):
        return message
    return _ESCAPE.sub(lambda found: rb"\ufffd" if found[1] else found[0], message)
