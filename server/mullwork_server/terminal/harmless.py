"""Makes text from models and tools safe to print on a terminal."""

import re

# Controls but tab and newline; line separators; the marks that reorder text; lone surrogates.
_ACTIVE = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]|\r(?!\n)"
)


def harmless(text: str) -> str:
    """Spell out each character that a terminal would obey, as JSON does, so JSON stays valid."""
    return _ACTIVE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def harmless_line(text: str) -> str:
    return harmless(" ".join(text.split()))
