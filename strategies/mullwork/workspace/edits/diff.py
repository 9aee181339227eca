"""Comparing lines; writing exact diffs against a file's bytes, and reading those diffs back."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from mullwork.core.types.snapshot import Changes, Content, FileChange
from mullwork.core.types.task import File
from mullwork.workspace.decoding import bom, codec, with_newlines

# difflib is worse than quadratic, so it only gets the gaps between lines that are unique.
_MAX_COMPARISONS = 40_000
_CONTEXT = 3
_NO_NEWLINE = "\n\\ No newline at end of file\n"
_RANGE = re.compile(r"@@ -(\d{1,9}),(\d{1,9}) \+\d+,(\d{1,9}) @@\n")


class Change(NamedTuple):
    """old[start:end] became new[new_start:new_end]."""

    start: int
    end: int
    new_start: int
    new_end: int


def split_lines(text: str) -> list[str]:
    """Split after each newline. str.splitlines would also split at form feeds and the like."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def changes(old: Sequence[str], new: Sequence[str]) -> list[Change]:
    found: list[Change] = []
    start = new_start = 0
    for end, new_end in [*_anchors(old, new), (len(old), len(new))]:
        found += _compare(old, new, Change(start, end, new_start, new_end))
        start, new_start = end + 1, new_end + 1
    return found


def _compare(old: Sequence[str], new: Sequence[str], gap: Change) -> Iterator[Change]:
    a, b, c, d = gap
    while a < b and c < d and old[a] == new[c]:
        a, c = a + 1, c + 1
    while a < b and c < d and old[b - 1] == new[d - 1]:
        b, d = b - 1, d - 1
    if 1 < (b - a) * (d - c) <= _MAX_COMPARISONS:
        for tag, i, j, k, m in SequenceMatcher(None, old[a:b], new[c:d], False).get_opcodes():
            if tag != "equal":
                yield Change(a + i, a + j, c + k, c + m)
    elif a < b or c < d:
        yield Change(a, b, c, d)


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The longest run of lines that occur once in each text and in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    where = {line: at for at, line in enumerate(new) if in_new[line] == 1 == in_old[line]}
    pairs = [(at, where[line]) for at, line in enumerate(old) if line in where]
    tails: list[int] = []
    depths = []
    for _, at in pairs:
        depths.append(bisect_left(tails, at))
        tails[depths[-1] : depths[-1] + 1] = [at]
    run: list[tuple[int, int]] = []
    for pair, depth in zip(reversed(pairs), reversed(depths), strict=True):
        if depth == len(tails) - len(run) - 1:
            run.append(pair)
    return run[::-1]


def file_bytes(file: File, text: str) -> bytes:
    """`text` in the file's own encoding and line endings; for `file.text`, its very bytes."""
    return _as_stored(file, text).encode(codec(file.encoding))


def changes_of(edits: Mapping[str, str], files: Sequence[File]) -> Changes:
    """The edits as they are on disk."""

    def content(file: File, text: str) -> Content:
        return Content(text=_as_stored(file, text), encoding=codec(file.encoding), kind=None)

    return {
        file.path: FileChange(
            before=content(file, file.text) if file.digest or file.text else None,
            after=content(file, edits[file.path]),
        )
        for file in files
        if file.path in edits
    }


def text_patch(edits: Mapping[str, str], files: Sequence[File]) -> str:
    """The diff as text. Saved as UTF-8, it applies to any file that is UTF-8."""
    return "".join(
        _header(file) + _hunks(_as_stored(file, file.text), _as_stored(file, edits[file.path]))
        for file in files
        if file.path in edits
    )


def byte_patch(edits: Mapping[str, str], files: Sequence[File]) -> bytes:
    """The diff of the bytes, which applies whatever their encoding."""
    parts = []
    for file in files:
        if file.path in edits:
            # Latin-1 maps bytes to characters one for one.
            old, new = (
                file_bytes(file, t).decode("latin-1") for t in (file.text, edits[file.path])
            )
            parts += [_header(file).encode(), _hunks(old, new).encode("latin-1")]
    return b"".join(parts)


def read_patch(patch: str, files: Sequence[File]) -> dict[str, str] | None:
    """The edits that `text_patch` made into exactly this text, if it did."""
    if not patch.startswith("--- "):
        return None
    lines = split_lines(patch)
    headers = {_header(file): file for file in files if file.editable}
    edits, at = {}, 0
    while file := headers.get("".join(lines[at : at + 2])):
        stored, at = _replay(split_lines(_as_stored(file, file.text)), lines, at + 2)
        stored = stored.removeprefix(bom(file.encoding))
        edits[file.path] = (
            stored.replace("\r", "\n") if file.newline == "\r" else with_newlines(stored)
        )
    return edits if text_patch(edits, files) == patch else None


def _replay(old: list[str], lines: list[str], at: int) -> tuple[str, int]:
    new: list[str] = []
    done = 0
    while at < len(lines) and (found := _RANGE.fullmatch(lines[at])):
        start, to_remove, to_add = map(int, found.groups())
        start -= to_remove > 0
        new += old[done:start]
        done, at = start + to_remove, at + 1
        while at < len(lines) and (to_remove > 0 or to_add > 0):
            sign, line = lines[at][0], lines[at][1:]
            at += 1
            if at < len(lines) and lines[at].startswith("\\"):
                line, at = line[:-1], at + 1
            to_remove, to_add = to_remove - (sign != "+"), to_add - (sign != "-")
            new += [line] * (sign != "-")
    return "".join(new + old[done:]), at


def _as_stored(file: File, text: str) -> str:
    """Restore the BOM and line endings. Where they are mixed, untouched lines keep their own."""
    endings = file.newline.split(" ")
    if len(endings) == 1:
        return bom(file.encoding) + text.replace("\n", file.newline)
    usual = Counter(endings).most_common(1)[0][0]
    old, new = split_lines(file.text), split_lines(text)
    endings.append(usual)
    chosen: list[str] = []
    done = 0
    for change in changes(old, new):
        chosen += endings[done : change.start] + [usual] * (change.new_end - change.new_start)
        done = change.end
    pairs = zip(new, chosen + endings[done:], strict=False)
    return bom(file.encoding) + "".join(line.replace("\n", end) for line, end in pairs)


def _header(file: File) -> str:
    # With a "diff --git" line, paths would count from the top of the repository, and
    # `git apply` in a workspace further down would skip the patch without a word.
    old = _quoted(f"a/{file.path}") if file.digest or file.text else "/dev/null"
    return f"--- {old}\n+++ {_quoted(f'b/{file.path}')}\n"


def _quoted(path: str) -> str:
    escaped = re.sub(r'[\x00-\x1f"\\]', lambda found: f"\\{ord(found[0]):03o}", path)
    if escaped != path:
        return f'"{escaped}"'
    return f"{path}\t" if " " in path else path


def _hunks(old_text: str, new_text: str) -> str:
    old, new = split_lines(old_text), split_lines(new_text)
    groups: list[list[Change]] = []
    for change in changes(old, new):
        if not groups or change.start - groups[-1][-1].end > 2 * _CONTEXT:
            groups.append([])
        groups[-1].append(change)
    lines = (line for group in groups for line in _hunk(old, new, group))
    return "".join(line if line.endswith("\n") else line + _NO_NEWLINE for line in lines)


def _hunk(old: list[str], new: list[str], group: list[Change]) -> Iterator[str]:
    first, last = group[0], group[-1]
    before, after = min(_CONTEXT, first.start), min(_CONTEXT, len(old) - last.end)
    old_range = _range(first.start - before, last.end + after)
    yield f"@@ -{old_range} +{_range(first.new_start - before, last.new_end + after)} @@\n"
    done = first.start - before
    for change in group:
        yield from (f" {line}" for line in old[done : change.start])
        yield from (f"-{line}" for line in old[change.start : change.end])
        yield from (f"+{line}" for line in new[change.new_start : change.new_end])
        done = change.end
    yield from (f" {line}" for line in old[done : done + after])


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"
