"""Makes text from models and tools safe to print on a terminal."""

import re

# Controls but tab and newline; the marks that reorder text; line separators; lone surrogates.
_ACTIVE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def harmless(text: str) -> str:
    """Spell out each character that a terminal would obey, so that nothing is hidden either."""
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def harmless_line(text: str) -> str:
    return harmless(" ".join(text.split()))
