"""Reading search-and-replace blocks and unified diffs, however loosely they are written."""

import codecs
import re
from dataclasses import dataclass, field

from mullwork.workspace.edits.blocks import DIVIDER, HUNK, REPLACE, SEARCH
from mullwork.workspace.edits.naming import Names
from mullwork.workspace.edits.problem import EditProblem

_PATCH_FILE = re.compile(r"\*\*\* (?:Update|Add) File: (.+)")
_REMOVAL = ("+++ /dev/null", "*** Delete File:", "*** Move to:", "rename from ")
_NOISE = re.compile(r"diff -|index \w+\.\.|new file mode |\*\*\* (Begin|End) |\\ No newline")


@dataclass
class Hunk:
    path: str | None
    rows: list[tuple[str, str]] = field(default_factory=list)
    """Each line with its sign: "-", "+", or " " for one that stays."""
    line: int | None = None
    """Where the model says that it starts. Used only to choose between equal matches."""

    @property
    def old(self) -> list[str]:
        return [text for sign, text in self.rows if sign != "+"]

    @property
    def new(self) -> list[str]:
        return [text for sign, text in self.rows if sign != "-"]


def replace_hunks(lines: list[str], names: Names, path: str | None) -> list[Hunk]:
    hunks = []
    body: list[str] | None = None
    for line in lines:
        if body is None and SEARCH.fullmatch(line):
            body = []
        elif body is None:
            path = names.label(line) or path
        elif REPLACE.fullmatch(line):
            hunks.append(_replacement(body, path))
            body = None
        else:
            body.append(line)
    if body is not None:
        raise EditProblem("A SEARCH block has no >>>>>>> REPLACE line. Send the whole block.")
    return hunks


def _replacement(body: list[str], path: str | None) -> Hunk:
    dividers = [at for at, line in enumerate(body) if DIVIDER.fullmatch(line)]
    dividers = [at for at in dividers if body[at].strip() == "=" * 7] or dividers
    if len(dividers) != 1:
        raise EditProblem(
            "A SEARCH block needs exactly one ======= line, between the old and the new lines."
        )
    old, new = body[: dividers[0]], body[dividers[0] + 1 :]
    return Hunk(path, [("-", line) for line in old] + [("+", line) for line in new])


def diff_hunks(lines: list[str], names: Names, path: str | None) -> list[Hunk]:
    """Counts in @@ lines are ignored: models rarely get them right."""
    hunks = [Hunk(path)]
    for at, line in enumerate(lines):
        if line.startswith(_REMOVAL):
            raise EditProblem("Files cannot be deleted or renamed. Change their text instead.")
        if named := _header_path(lines, at, names):
            hunks.append(Hunk(named))
        elif HUNK.match(line):
            number = re.match(r"@@ ?-(\d{1,9})", line)
            hunks.append(Hunk(hunks[-1].path, line=int(number[1]) if number else None))
        elif not _NOISE.match(line) and not _is_old_header(lines, at):
            signed = line.startswith(("+", "-", " "))
            hunks[-1].rows.append((line[0], line[1:]) if signed else (" ", line))
    for hunk in hunks:
        while hunk.rows and hunk.rows[-1][0] == " " and hunk.rows[-1][1].strip() in ("", "..."):
            hunk.rows.pop()
    return [hunk for hunk in hunks if any(sign != " " for sign, _ in hunk.rows)]


def _is_old_header(lines: list[str], at: int) -> bool:
    return lines[at].startswith("--- ") and "".join(lines[at + 1 : at + 2]).startswith("+++ ")


def _header_path(lines: list[str], at: int, names: Names) -> str | None:
    line = lines[at]
    if found := _PATCH_FILE.fullmatch(line):
        return names.resolve(found[1].strip())
    if line.startswith("diff --git ") and " b/" in line:
        return names.resolve(line.rpartition(" b/")[2].strip())
    if line.startswith("+++ ") and (at == 0 or _is_old_header(lines, at - 1)):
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
