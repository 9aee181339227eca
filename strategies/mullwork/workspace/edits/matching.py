"""Applying hunks: finding the one place in a file that each matches, and changing it."""

import re
from bisect import bisect_left
from collections.abc import Callable
from difflib import get_close_matches
from itertools import takewhile

from mullwork.core.prompts import fenced
from mullwork.workspace.edits.blocks import EditProblem
from mullwork.workspace.edits.diff import changes
from mullwork.workspace.edits.hunks import Hunk
from mullwork.workspace.edits.syntax import indent_of

_Row = tuple[str, str]
# Strictest first, so that whitespace is ignored only when nothing matches exactly.
_NORMALIZERS: tuple[Callable[[str], str], ...] = (str.rstrip, lambda line: "".join(line.split()))
_MAX_MATCHES = 100


def apply_hunks(text: str, hunks: list[Hunk], path: str) -> str:
    ending = "\n" if text.endswith("\n") or not text else ""
    lines = text.removesuffix("\n").split("\n") if text else []
    original, cursor = list(lines), 0
    for hunk in hunks:
        claimed = None if hunk.line is None else hunk.line - 1 + len(lines) - len(original)
        blocks = _scopes(lines, original, hunk, path)
        if not "".join(hunk.old).strip():
            start = end = _insertion_point(lines, hunk, blocks, claimed, path)
            new = hunk.new
        elif places := _find(lines, hunk, blocks, claimed, cursor * hunk.v4a, path):
            start, end = _span(lines, places, hunk.old)
            new = _rewritten(lines, places, hunk, start, end)
        elif blocks:
            raise _missing("\n".join(lines), hunk, f"{path} after `{hunk.anchors[-1][:200]}`")
        else:
            lines = _within_lines("\n".join(lines), hunk, path).split("\n")
            continue
        lines[start:end] = new
        cursor = start + len(new)
    return "\n".join(lines) + (ending if lines else "")


def _scopes(lines: list[str], original: list[str], hunk: Hunk, path: str) -> list[range]:
    try:
        return _anchored_blocks(lines, hunk.anchors, path) if hunk.anchors else []
    except EditProblem:
        # An earlier hunk may have changed the anchor. In a plain diff, it may be only a remark.
        if hunk.v4a:
            _anchored_blocks(original, hunk.anchors, path)
        return []


def _insertion_point(
    lines: list[str], hunk: Hunk, blocks: list[range], claimed: int | None, path: str
) -> int:
    """Where a hunk goes that has no old lines."""
    if hunk.at_end or not any(map(str.strip, lines)):
        return len(lines)
    if claimed is not None and claimed + 1 >= len(lines):
        return len(lines)
    if len(blocks) == 1:
        head, *body = filter(str.strip, lines[blocks[0].start : blocks[0].stop])
        first = next(filter(str.strip, hunk.new), "")
        depth, below, own = (len(indent_of(x)) for x in (head, "".join(body[:1]), first))
        # A line that is not indented under the anchor may be meant to follow its whole block.
        if own > depth or below <= depth:
            return blocks[0].start + 1
    raise EditProblem(
        f"A change to {path} does not show where it goes. Include the lines next to it."
    )


def _find(
    lines: list[str], hunk: Hunk, blocks: list[range], claimed: int | None, cursor: int, path: str
) -> list[int] | None:
    """The line of the file for each line of the hunk's old side that is not blank."""
    filled = [at for at, line in enumerate(lines) if line.strip()]
    wanted = [line for line in hunk.old if line.strip()]
    blanks, size = hunk.old.index(wanted[0]), len(wanted)
    # Regions count filled lines. The anchor's own block comes first, then all that follows it.
    inside = [range(bisect_left(filled, b.start), bisect_left(filled, b.stop)) for b in blocks]
    regions = [inside, [range(inside[0].start, len(filled))]] if blocks else [[range(len(filled))]]
    if hunk.at_end:
        regions.insert(0, [range(len(filled) - 1, len(filled))])
    for region in regions:
        for normalize in _NORMALIZERS:
            starts = _occurrences(
                [normalize(lines[at]) for at in filled], [*map(normalize, wanted)]
            )
            starts = [s for s in starts if any(r.start - size < s < r.stop for r in region)]
            starts = [s for s in starts if filled[s] - blanks == claimed] or starts
            starts = [s for s in starts if filled[s + size - 1] >= cursor] or starts
            if len(inside) == 1:
                starts = [s for s in starts if s <= inside[0].start + 1][-1:] or starts
            if len(starts) > 1:
                raise _ambiguous(hunk, path)
            if starts:
                return filled[starts[0] : starts[0] + size]
    return None


def _occurrences(lines: list[str], wanted: list[str]) -> list[int]:
    """Knuth-Morris-Pratt, which stays linear on a file of equal lines."""
    joined: list[str | None] = [*wanted, None, *lines]
    border = [0] * len(joined)
    for at in range(1, len(joined)):
        size = border[at - 1]
        while size and joined[at] != joined[size]:
            size = border[size - 1]
        border[at] = size + (joined[at] == joined[size])
    return [at - 2 * len(wanted) for at, size in enumerate(border) if size == len(wanted)]


def _span(lines: list[str], places: list[int], old: list[str]) -> tuple[int, int]:
    """The matched lines, with the blank ones at each end that both the file and the hunk have."""
    start, end = places[0], places[-1] + 1
    for _ in takewhile(_is_blank, old):
        start -= start > 0 and _is_blank(lines[start - 1])
    for _ in takewhile(_is_blank, reversed(old)):
        end += end < len(lines) and _is_blank(lines[end])
    return start, end


def _is_blank(line: str) -> bool:
    return not line.strip()


def _rewritten(lines: list[str], places: list[int], hunk: Hunk, at: int, end: int) -> list[str]:
    """What replaces the matched lines. Those that stay keep the file's own whitespace."""
    rows = _aligned(hunk)
    matched = zip((row for row in rows if row[0] != "+" and row[1].strip()), places, strict=True)
    # Context that lost its leading space is off by one, so removed lines have the last word.
    ranked = sorted(matched, key=lambda pair: pair[0][0] == "-")
    indents = {indent_of(line): indent_of(lines[at]) for (_, line), at in ranked}
    result = []
    upcoming = iter(places)
    for sign, line in rows:
        if sign == "+":
            result.append(_reindented(line, indents))
        elif line.strip():
            place = next(upcoming)
            result += lines[at : place + (sign == " ")]
            at = place + 1
        elif at < end and _is_blank(lines[at]):
            result += lines[at : at + (sign == " ")]
            at += 1
    return result


def _aligned(hunk: Hunk) -> list[_Row]:
    """The rows, with the lines that both sides have marked as staying."""
    if any(sign == " " for sign, _ in hunk.rows):
        return hunk.rows
    old, new = hunk.old, hunk.new
    rows: list[_Row] = []
    done = 0
    for change in changes(old, new):
        rows += [(" ", line) for line in old[done : change.start]]
        rows += [("-", line) for line in old[change.start : change.end]]
        rows += [("+", line) for line in new[change.new_start : change.new_end]]
        done = change.end
    return rows + [(" ", line) for line in old[done:]]


def _reindented(line: str, indents: dict[str, str]) -> str:
    """Indent a new line as the file would, given how the model indented the old ones."""
    own = indent_of(line)
    if not line.strip() or all(given == real for given, real in indents.items()):
        return line
    base = max((given for given in indents if own.startswith(given)), key=len, default=None)
    if base is None:
        least = min(indents, key=len)
        real = indents[least][: max(0, len(indents[least]) - len(least) + len(own))]
        return real + line[len(own) :]
    extra = own[len(base) :]
    if tabbed := [(given, real) for given, real in indents.items() if "\t" in real]:
        narrow = any(given == "  " * len(real) for given, real in tabbed) and len(extra) % 4
        extra = extra.replace("  " if narrow else "    ", "\t")
    return indents[base] + extra + line[len(own) :]


def _within_lines(text: str, hunk: Hunk, path: str) -> str:
    """The model may have quoted only part of a line."""
    old, new = "\n".join(hunk.old), "\n".join(hunk.new)
    start = text.find(old)
    if start >= 0 and text.find(old, start + 1) >= 0:
        raise _ambiguous(hunk, path)
    end = start + len(old)
    edges = (text[start - 1 : start] + old[0], old[-1] + text[end : end + 1])
    if start < 0 or any(len(edge) == 2 and edge.replace("_", "a").isalnum() for edge in edges):
        raise _missing(text, hunk, path)
    return text[:start] + new + text[end:]


def _ambiguous(hunk: Hunk, path: str) -> EditProblem:
    return EditProblem(
        f"These lines occur more than once in {path}. Include more of the lines around them.\n"
        + _excerpt(hunk.old)
    )


def _missing(text: str, hunk: Hunk, path: str) -> EditProblem:
    lines = text.split("\n")
    present = {line.strip() for line in lines}
    absent = [line for line in hunk.old if line.strip() not in present]
    message = f"These lines are not in {path}. Copy them exactly.\n{_excerpt(absent or hunk.old)}"
    short = [line[:200] for line in lines[:5_000]]
    if absent and (near := get_close_matches(absent[0][:200], short, n=1)):
        at = short.index(near[0])
        message += f"\nThe nearest are:\n{_excerpt(lines[max(0, at - 2) : at + 3])}"
    return EditProblem(message)


def _excerpt(lines: list[str]) -> str:
    return fenced("\n".join(line[:200] for line in lines[:8]))


def _anchored_blocks(lines: list[str], anchors: list[str], path: str) -> list[range]:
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
