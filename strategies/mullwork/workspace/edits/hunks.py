"""Reading search-and-replace blocks and unified diffs, however loosely they are written."""

import codecs
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

from mullwork.workspace.edits.blocks import (
    DIVIDER,
    HUNK,
    REPLACE,
    SEARCH,
    V4A_END,
    V4A_START,
    EditProblem,
    PathResolver,
    is_old_header,
)

_PATCH_FILE = re.compile(r"\*\*\* (?:Update|Add) File:(.+)")
_REMOVAL = ("+++ /dev/null", "*** Delete File:", "*** Move to:", "rename from ")
_NOISE = re.compile(r"diff -|index \w+\.\.|(new file|old|new) mode |\*\*\* Begin |\\ No newline")
_LINE_HINT = re.compile(r":(start|end)_line: *(\d{1,9})\s*")
_MAX_DIVIDERS = 20


@dataclass
class Hunk:
    """One change to one place in a file."""

    path: str | None
    rows: list[tuple[str, str]] = field(default_factory=list)
    """Each line with its sign: "-", "+", or " " for one that stays."""
    line: int | None = None
    """Where the model says that it starts. Used only to choose between equal matches."""
    anchors: list[str] = field(default_factory=list)
    """The text after each @@: lines that come before the change, from the outermost in."""
    v4a: bool = False
    """In V4A, anchors must exist, and a hunk comes after the one before it."""
    at_end: bool = False
    creates: bool = False

    @property
    def old(self) -> list[str]:
        return [text for sign, text in self.rows if sign != "+"]

    @property
    def new(self) -> list[str]:
        return [text for sign, text in self.rows if sign != "-"]


def replace_hunks(
    lines: list[str], names: PathResolver, path: str | None, in_files: Callable[[list[str]], object]
) -> list[Hunk]:
    hunks = []
    body: list[str] | None = None
    for above, line in pairwise(["", *lines]):
        if REPLACE.fullmatch(line) and REPLACE.fullmatch(above):
            continue  # Some models close a block in two styles.
        if body is None and SEARCH.fullmatch(line):
            body = []
        elif body is None:
            refuse_stray_marker(line)
            named = _PATCH_FILE.fullmatch(line)
            path = names.label(named[1] if named else line) or path
        elif REPLACE.fullmatch(line):
            hunks.append(_replacement(body, path, in_files))
            body = None
        else:
            body.append(line)
    if body is not None:
        raise EditProblem("A SEARCH block has no >>>>>>> REPLACE line. Send the whole block.")
    return hunks


def refuse_stray_marker(line: str) -> None:
    """The end of a block whose start is missing is an edit that would be lost."""
    if REPLACE.fullmatch(line):
        raise EditProblem(f"{line.strip()} has no <<<<<<< SEARCH before it. Send the whole block.")


def _replacement(
    body: list[str], path: str | None, in_files: Callable[[list[str]], object]
) -> Hunk:
    start = 0
    line = None
    while start < len(body) and (hint := _LINE_HINT.fullmatch(body[start])):
        line, start = int(hint[2]) if hint[1] == "start" else line, start + 1
    if body[start : start + 1] == ["-" * 7] and (start or not in_files(body[:2])):
        start += 1
    body = body[start:]
    dividers = [at for at, text in enumerate(body) if DIVIDER.fullmatch(text)]
    dividers = [at for at in dividers if body[at].strip() == "=" * 7] or dividers
    if 1 < len(dividers) <= _MAX_DIVIDERS:
        # The file's own ======= lines belong to the old side, and may be kept on the new.
        dividers = [at for at in dividers[len(dividers) // 2 :] if in_files(body[:at])][-1:]
    if len(dividers) != 1:
        raise EditProblem(
            "A SEARCH block needs exactly one ======= line, between the old and the new lines. "
            "If the text itself has such a line, send a unified diff or the complete file."
        )
    old, new = body[: dividers[0]], body[dividers[0] + 1 :]
    return Hunk(path, [("-", text) for text in old] + [("+", text) for text in new], line)


def diff_hunks(lines: list[str], names: PathResolver, path: str | None) -> list[Hunk]:
    """Counts in @@ lines are ignored: models rarely get them right."""
    lines = _unwrapped(lines)
    v4a = any(line.startswith(V4A_START) for line in lines)
    hunks = [Hunk(path)]
    for at, line in enumerate(lines):
        if line.startswith(_REMOVAL):
            raise EditProblem("Files cannot be deleted or renamed. Change their text instead.")
        if named := _header_path(lines, at, names):
            hunks.append(Hunk(named, v4a=v4a, creates=line.startswith("*** Add")))
        elif HUNK.match(line):
            hunks.append(_opened(line, hunks[-1], v4a))
        elif line.startswith(("*** End of File", V4A_END)):
            hunks[-1].at_end |= not line.startswith(V4A_END)
            hunks.append(Hunk(hunks[-1].path, v4a=v4a))
        elif not _NOISE.match(line) and not is_old_header(lines, at):
            signed = line.startswith(("+", "-", " "))
            hunks[-1].rows.append((line[0], line[1:]) if signed else (" ", line))
    for hunk in hunks:
        while hunk.rows and hunk.rows[-1][0] == " " and hunk.rows[-1][1].strip() in ("", "..."):
            hunk.rows.pop()
    if all(sign == " " for sign, _ in hunks[0].rows) and len(hunks) > 1:
        del hunks[0]
    # Keep a hunk with no + or -: if its lines are not in the file, the edit must fail.
    return [hunk for hunk in hunks if hunk.rows]


def _unwrapped(lines: list[str]) -> list[str]:
    """Without the shell command that would apply the patch."""
    for at, line in enumerate(lines[:5]):
        if tag := re.match(r"""[^\s+@-].*<<-? ?['"]?(\w+)""", line[:200]):
            ends = [end for end in range(at, len(lines)) if lines[end] == tag[1]]
            if ends and not any(x.startswith(("+", "-")) for x in lines[ends[-1] :]):
                kept = lines[at + 1 : ends[-1]]
                return [x for x in kept if x != tag[1] and not x.startswith(line)]
    return lines


def _opened(line: str, before: Hunk, v4a: bool) -> Hunk:
    """The hunk that an @@ line opens. Anchors with no lines between them add up."""
    stacked = not any(sign != " " or text.strip() for sign, text in before.rows)
    hunk = Hunk(before.path, v4a=v4a, creates=stacked and before.creates)
    anchor = line.strip("@ \t")
    if number := re.match(r"-(\d{1,9})", anchor):
        hunk.line = int(number[1])
    else:
        hunk.anchors = [*before.anchors[-8:] * stacked, *[anchor] * bool(anchor.strip(". "))]
    return hunk


def _header_path(lines: list[str], at: int, names: PathResolver) -> str | None:
    line = lines[at]
    if found := _PATCH_FILE.fullmatch(line):
        return names.resolve(found[1].strip())
    if line.startswith("diff --git ") and " b/" in line:
        return names.resolve(line.rpartition(" b/")[2].strip())
    if line.startswith("+++ ") and (at == 0 or is_old_header(lines, at - 1)):
        name = re.split(r"\t| \d{4}-\d\d-\d\d | \(\w+\)$", line[4:])[0].strip()
        return names.resolve(_unquoted(name))
    return names.label(line) if at == 0 and not line.startswith(("+", "-", " ")) else None


def _unquoted(name: str) -> str:
    """Undo git's C-style quoting."""
    if not (name.startswith('"') and name.endswith('"')):
        return name
    try:
        return codecs.decode(name[1:-1].encode(), "unicode_escape").encode("latin-1").decode()
    except UnicodeError:
        return name
