"""The part of a file that V4A's `@@ class Cart` lines point to."""

import re

from mullwork.workspace.edits.problem import EditProblem
from mullwork.workspace.edits.syntax import indent_of

_MAX_MATCHES = 100


def scopes(lines: list[str], anchors: list[str], path: str) -> list[range]:
    """Each block that the last anchor heads, under or else after those before it."""
    found = [range(-1, len(lines))]
    for anchor in anchors:
        heads = [at for at in _matches(lines, anchor) if at > found[0].start]
        heads = [at for at in heads if any(at in scope[1:] for scope in found)] or heads
        if not 0 < len(heads) <= _MAX_MATCHES:
            raise EditProblem(
                f"`@@ {anchor[:200]}` does not name one line of {path}. After @@, copy the line "
                "that begins the function or section."
            )
        found = [range(at, _block_end(lines, at)) for at in heads]
    return found


def _matches(lines: list[str], anchor: str) -> list[int]:
    """The lines that equal the anchor, or else hold it, or else hold it up to its parameters."""
    found = [at for at, line in enumerate(lines) if line.strip() == anchor]
    for part in (anchor, anchor.partition("(")[0].rstrip(": {")):
        if part and not found:
            pattern = re.compile(rf"(\w+ ){{0,4}}{re.escape(part)}(?!(?<=\w)\w)")
            found = [at for at, line in enumerate(lines) if pattern.match(line.strip())]
    return found


def _block_end(lines: list[str], head: int) -> int:
    """A block ends with its indentation; a [section] or a heading, at the next one."""
    depth, mark = len(indent_of(lines[head])), lines[head][:1]
    for at in range(head + 1, len(lines)):
        line = lines[at]
        if mark in ("[", "#"):
            if line.startswith(mark):
                return at
        elif line.strip() and len(indent_of(line)) <= depth and line.lstrip()[0] not in "{)":
            return at
    return len(lines)
