"""The line of a failed command's output that says what went wrong."""

import re

from mullwork.core.text import one_line

_MAX_CHARS = 200
_OUTPUT = re.compile(r"^(`{3,})\w*\n(.*?)\n\1$", re.M | re.S)
_TELLING = [
    re.compile(pattern, re.M)
    for pattern in (
        r"^E {2,}(\S.*)",  # pytest
        r"^[ \t]*(?:error: )?([\w.$]*(?:Error|Exception)(?: \[\w+\])?(?::[ \t]*\S.*|:?$))",
        r"panicked at .*\n(.+)",  # Rust
        r"^[ \t]*((?:fatal )?(?:error|panic)(?:\[\w+\])?: .*)",
        r"^[ \t]*(\S+:\d+(?::\d+)?:? \S.*)",  # Go's tests, compilers and linters
    )
]
"""The most telling first."""


def error_line(feedback: str) -> str | None:
    """`feedback` is a command check's: a sentence, and then the output in a fence."""
    if not (fenced := _OUTPUT.search(feedback)):
        return None
    # unittest puts this line before the error that caused it.
    output = fenced[2].replace("ImportError: Failed to import test module", "").strip()
    found = (match[1] for pattern in _TELLING if (match := pattern.search(output)))
    return one_line(next(found, output.rpartition("\n")[2]), _MAX_CHARS) or None
