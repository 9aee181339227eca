"""Finding the one place in a file that a hunk means, and changing it."""

from collections.abc import Callable
from difflib import get_close_matches
from itertools import takewhile

from mullwork.core.prompts import fenced
from mullwork.workspace.edits.hunks import Hunk
from mullwork.workspace.edits.lines import changes
from mullwork.workspace.edits.problem import EditProblem

_Row = tuple[str, str]
# Strictest first, so that drift in whitespace is forgiven only when nothing fits better.
_LIKENESSES: tuple[Callable[[str], str], ...] = (str.rstrip, lambda line: "".join(line.split()))


def apply_hunk(text: str, hunk: Hunk, path: str, shift: int) -> str:
    """`shift` is how many lines the earlier hunks added."""
    lines = text.removesuffix("\n").split("\n") if text else []
    ending = "\n" if text.endswith("\n") or not text else ""
    if not "".join(hunk.old).strip():
        if text.strip() and (hunk.line is None or hunk.line + shift < len(lines)):
            raise EditProblem(
                f"A change to {path} does not show where it goes. Include the lines next to it."
            )
        return "\n".join([*lines, *hunk.new]) + ending
    places = _find(lines, hunk, None if hunk.line is None else hunk.line - 1 + shift, path)
    if places is None:
        return _within_lines(text, hunk, path)
    start, end = _span(lines, places, hunk.old)
    lines[start:end] = _rewritten(lines, places, hunk, start, end)
    return "\n".join(lines) + (ending if lines else "")


def _find(lines: list[str], hunk: Hunk, claimed: int | None, path: str) -> list[int] | None:
    """The line of the file for each line of the hunk's old side that is not blank."""
    filled = [at for at, line in enumerate(lines) if line.strip()]
    wanted = [line for line in hunk.old if line.strip()]
    blanks = hunk.old.index(wanted[0])
    for likeness in _LIKENESSES:
        starts = _occurrences([likeness(lines[at]) for at in filled], list(map(likeness, wanted)))
        starts = [start for start in starts if filled[start] - blanks == claimed] or starts
        if len(starts) > 1:
            raise _ambiguous(hunk, path)
        if starts:
            return filled[starts[0] : starts[0] + len(wanted)]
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
    indents = {_indent(line): _indent(lines[at]) for (_, line), at in ranked}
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


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _reindented(line: str, indents: dict[str, str]) -> str:
    """Indent a new line as the file would, given how the model indented the old ones."""
    own = _indent(line)
    if not line.strip() or all(given == real for given, real in indents.items()):
        return line
    base = max((given for given in indents if own.startswith(given)), key=len, default=None)
    if base is None:
        least = min(indents, key=len)
        real = indents[least][: max(0, len(indents[least]) - len(least) + len(own))]
        return real + line[len(own) :]
    extra = own[len(base) :]
    if any("\t" in real for real in indents.values()):
        extra = extra.replace("    ", "\t")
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
