"""Makes text from models and tools safe to print on a terminal."""

import re

# Control characters except tab and newline; line separators; bidi controls; lone surrogates.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]|\r(?!\n)"
)


def sanitize(text: str) -> str:
    """Escape what a terminal would interpret. The escapes are JSON's, so JSON stays valid."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def sanitize_line(text: str) -> str:
    return sanitize(" ".join(text.split()))
