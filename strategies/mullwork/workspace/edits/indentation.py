"""Indenting new lines with tabs or with spaces, as the rest of the file is."""

import re
from collections import Counter
from itertools import pairwise

from mullwork.core.types.task import File
from mullwork.workspace.edits.diff import changes
from mullwork.workspace.edits.syntax import in_strings, indent_of, is_prose

_MAKEFILE = re.compile(r"(^|/)(GNU)?makefile(\.\w+)?$|\.ma?k$", re.I)
_MAKE_RULE = re.compile(r"[^\s#=:][^#=:]*::?(?!:?=)")
_MAKE_CONDITIONAL = re.compile(r"\s*(ifn?eq|ifn?def|else|endif)\b")


def with_file_indentation(file: File, text: str) -> str:
    if is_prose(file.path) or file.path.endswith((".tsv", ".csv", ".diff", ".patch")):
        return text
    old, new = file.text.split("\n"), text.split("\n")
    if _MAKEFILE.search(file.path):
        return "\n".join(_with_recipe_tabs(old, new))
    # Where only whitespace changes, that is the edit.
    if text.split() == file.text.split():
        return text
    quoted = in_strings(old, file.path)
    indents = [indent_of(x) for x, skip in zip(old, quoted, strict=False) if x.strip() and not skip]
    styles = {indent[0] for indent in indents if indent not in ("", " ")}
    if len(styles) != 1:
        return text
    quoted = in_strings(new, file.path)
    added = [at for gap in changes(old, new) for at in range(gap.new_start, gap.new_end)]
    added = [at for at in added if new[at].strip() and not quoted[at]]
    if styles == {"\t"}:
        _spaces_to_tabs(new, added, file.path)
    else:
        steps = Counter(len(b) - len(a) for a, b in pairwise(["", *indents]) if len(b) > len(a))
        [(size, _)] = steps.most_common(1)
        for at in added:
            new[at] = re.sub(r"^\t+", lambda tabs: " " * size * len(tabs[0]), new[at])
    return "\n".join(new)


def _spaces_to_tabs(lines: list[str], added: list[int], path: str) -> None:
    # Among new lines with tabs, spaces are there to align. In Python they would be an error.
    if not path.endswith(".py") and any(lines[at].startswith("\t") for at in added):
        return
    widths = {at: len(indent_of(lines[at])) for at in added if re.match(r"  +\S", lines[at])}
    if not widths:
        return
    first = min(widths)
    above = next(filter(str.strip, reversed(lines[:first])), "")
    # The first line is at most one level deeper than the line above it.
    fitting = [size for size in (4, 2, 8, 3) if widths[first] // size <= above.count("\t") + 1]
    size = min(fitting or [4], key=lambda size: sum(w % size > 0 for w in widths.values()))
    for at, width in widths.items():
        lines[at] = "\t" * (width // size) + lines[at][width - width % size :]


def _with_recipe_tabs(old: list[str], new: list[str]) -> list[str]:
    """Make takes nothing but a tab before a command, even in a file that has none yet."""
    if any(".RECIPEPREFIX" in line for line in new):
        return new
    known = set(old)
    tabbed = {line.strip(): line for line in old if line.startswith("\t")}
    result, in_rule, continued = [], False, False
    for line in new:
        if line.strip() and not line.lstrip().startswith("#") and not _MAKE_CONDITIONAL.match(line):
            if line[0] == " " and line not in known:
                command = f"\t{line.lstrip()}" if in_rule and not continued else line
                line = tabbed.get(line.strip(), command)
            elif line[0] not in " \t" and not continued:
                in_rule = bool(_MAKE_RULE.match(line))
        continued = line.endswith("\\")
        result.append(line)
    return result
