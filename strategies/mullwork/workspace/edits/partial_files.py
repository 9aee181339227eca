"""Telling a whole file from a part of one, by what would vanish if it were taken as whole."""

import ast
import json
import re
from collections import Counter
from contextlib import suppress

from mullwork.core.types.task import File
from mullwork.parsing.python import quietly
from mullwork.workspace.edits.blocks import EditProblem
from mullwork.workspace.edits.diff import changes, split_lines
from mullwork.workspace.edits.syntax import OutlineEntry, indent_of, is_prose, outline, words

_IMPORT = re.compile(r"""(import|from|use|using) |.*\brequire\(|"[\w./-]+"$""")
_CONFLICT_MARKER = re.compile(r"<{7} |={7}$|>{7} ")
_Definitions = dict[str, tuple[int, int]]


def completed(file: File, text: str, claimed: bool) -> str:
    """The new file, given a block that may be only a part. `claimed`: it was sent as this file."""
    loss = _loss(file, text, claimed)
    if loss is None:
        return text
    spliced = _spliced(file.text, text) if file.path.endswith(".py") else None
    if spliced and _loss(file, spliced, claimed) is None:
        return spliced
    raise EditProblem(
        f"That looks like only part of {file.path}: {loss[:100]!r} is left out. Send the path on "
        "one line and then the complete file. If you do mean to delete or replace those lines, "
        f"send each change like this:\n\n{file.path}\n<<<<<<< SEARCH\nthe old lines, all of them\n"
        "=======\nthe new lines, or none\n>>>>>>> REPLACE"
    )


def _loss(file: File, text: str, claimed: bool) -> str | None:
    """A line that would vanish, if the text may as well be an excerpt as a deletion."""
    old_lines, new_lines = _comparable(file.text, file.path), _comparable(text, file.path)
    if not old_lines:
        return None
    if not new_lines or (indent_of(new_lines[0]) and not indent_of(old_lines[0])):
        return old_lines[0]
    old, new = outline(old_lines, file.path), outline(new_lines, file.path)
    stub = all(entry.comment or entry.line == "pass" for entry in old)
    if stub and len(new) >= len(old):
        return None
    # A text that has nothing of the file may be an addition. A translation is no shorter.
    prose = is_prose(file.path)
    replaces = claimed and len(new) >= len(old) and (prose or len(old_lines) == 1)
    if not replaces and not _related(old, new):
        return old_lines[0]
    edits = changes(*([x.strip().rstrip(",") for x in side] for side in (old_lines, new_lines)))
    adds = any(edit.new_end > edit.new_start for edit in edits)
    lost, at_edge = _vanished(old, new, count_comments=adds, prose=prose)
    if adds and len(old) >= 10 and len(new) * 2 < len(old):
        return (lost or old)[0].line
    if not lost:
        return old_lines[-1] if _stops_early(old_lines, new_lines) else None
    if adds:
        suspect = at_edge or any(entry.is_section for entry in lost) or len(lost) * 4 >= len(old)
    else:
        # Read as an excerpt, a text that only leaves out one passage would be no edit at all.
        most = len(lost) * (2 if claimed else 3) > len(old) or len(new_lines) * 4 < len(old_lines)
        suspect = most or (at_edge and len(edits) > 1)
    return lost[0].line if suspect else None


def _comparable(text: str, path: str) -> list[str]:
    """The lines that hold content, with JSON laid out one key to a line."""
    if path.endswith(".json"):
        with suppress(ValueError, RecursionError):
            text = json.dumps(json.loads(text), indent=0, ensure_ascii=False)
    return [x for x in text.split("\n") if x.strip() and not _CONFLICT_MARKER.match(x)]


def _related(old: list[OutlineEntry], new: list[OutlineEntry]) -> bool:
    """Whether the texts share a name, a line or, where there is no function, most words."""
    before, after = ({x for e in side for x in (e.key, *e.body)} for side in (old, new))
    if before & after:
        return True
    names = {entry.name for entry in old if entry.body}
    old_words, new_words = (words(" ".join(e.line for e in side)) for side in (old, new))
    return bool(names & new_words) if names else len(old_words & new_words) * 2 >= len(old_words)


def _vanished(
    old: list[OutlineEntry], new: list[OutlineEntry], count_comments: bool, prose: bool
) -> tuple[list[OutlineEntry], bool]:
    """The entries that nothing accounts for, and whether any is at the top or the bottom."""
    gaps = changes([entry.key for entry in old], [entry.key for entry in new])
    moved = Counter(entry.key for gap in gaps for entry in new[gap.new_start : gap.new_end])
    moved.update(line for entry in new for line in entry.body)
    moved.update(entry.line.lstrip("#/;%- ") for entry in new if entry.comment)
    moved.subtract(line for entry in old for line in entry.body)
    retired = _retired(old, new)
    lost: list[OutlineEntry] = []
    at_edge = False
    for gap in gaps:
        edge = gap.start == 0 or gap.end == len(old)
        gone = []
        for entry in old[gap.start : gap.end]:
            if moved[entry.key] > 0 or moved[entry.line] > 0:
                moved[entry.key if moved[entry.key] > 0 else entry.line] -= 1
            elif not entry.comment or (edge and count_comments):
                gone.append(entry)
        known = {entry.key for entry in old[gap.start : gap.end]}
        added = [entry for entry in new[gap.new_start : gap.new_end] if entry.key not in known]
        gone = [entry for entry in _unreplaced(gone, added) if entry.line not in retired]
        if prose:  # A paragraph may only have been wrapped anew.
            said = words(" ".join(entry.line for entry in added))
            gone = [entry for entry in gone if _share(entry.line, said) < 0.8]
        lost += gone
        at_edge |= edge and bool(gone)
    return lost, at_edge


def _retired(old: list[OutlineEntry], new: list[OutlineEntry]) -> set[str]:
    """The imports, helpers and constants that go for a reason: what used them no longer does."""
    kept = {entry.key for entry in new}
    remaining = {word for entry in new for word in words(" ".join([entry.line, *entry.body]))}
    unused, dropped = set(), set()
    for entry in old:
        used = words(" ".join([entry.line[len(entry.key) :], *entry.body])) - words(entry.key)
        if not _IMPORT.match(entry.line[:200]):
            unused |= used - remaining
            dropped |= used - remaining if entry.key in kept else set()
    imports = {e.line for e in old if _IMPORT.match(e.line[:200]) and words(e.line) & unused}
    return imports | {e.line for e in old if (e.body or "=" in e.line) and e.name in dropped}


def _unreplaced(old: list[OutlineEntry], new: list[OutlineEntry]) -> list[OutlineEntry]:
    """Those of the old entries that the new ones in their place are too few to stand for."""
    if not all(entry.comment for entry in old):
        new = [entry for entry in new if not entry.comment]
    old_words, new_words = (words(" ".join(e.key for e in side)) for side in (old, new))
    sections = [entry for entry in old if entry.is_section and entry.name not in new_words]
    if len(sections) > sum(entry.is_section and entry.name not in old_words for entry in new):
        return sections
    # A reworded line stands for one. New text may be shorter than what it replaces.
    room = sum(1 if _share(e.key, old_words) > 0.5 else 1.5 + len(e.body) for e in new)
    return sorted(old, key=lambda entry: -_share(entry.key, new_words))[int(room) :]


def _share(line: str, known: set[str]) -> float:
    own = words(line)
    return len(own & known) / max(1, len(own))


def _stops_early(old: list[str], new: list[str]) -> bool:
    """Whether the text ends in the middle of the last function, or of a bracket."""
    last = changes(old, new)[-2:]
    if not last or last[-1].end < len(old):
        return False
    unclosed = [sum(line.count("{") - line.count("}") for line in side) for side in (old, new)]
    cut = len(last) == 2 and last[1].new_start == len(new) and indent_of(old[last[1].start]) != ""
    return unclosed[1] > unclosed[0] or cut


def _spliced(original: str, text: str) -> str | None:
    """Put changed Python functions in place of their namesakes, if the block is nothing else."""
    old, new = split_lines(original), split_lines(text)
    places, given = _python_definitions(original), _python_definitions(text)
    if not given or not given.keys() <= places.keys():
        return None
    inside = {at for start, end in given.values() for at in range(start, end)}
    rest = {line for at, line in enumerate(new) if at not in inside and line.strip()}
    repeats = any(old[slice(*places[name])] == new[slice(*given[name])] for name in given)
    # A block that repeats a function as it was may be meant as the whole file.
    if repeats or not rest <= set(old):
        return None
    for name in sorted(given, key=places.__getitem__, reverse=True):
        old[slice(*places[name])] = new[slice(*given[name])]
    return "".join(old)


def _python_definitions(text: str) -> _Definitions:
    try:
        with quietly():
            body = ast.parse(text).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return {}
    return {
        node.name: (min(n.lineno for n in [node, *node.decorator_list]) - 1, node.end_lineno or 0)
        for node in body
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    }
