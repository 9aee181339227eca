"""Noticing when what claims to be a whole file is only part of one."""

import ast
import re
import warnings

from mullwork.core.task import File
from mullwork.workspace.edits.lines import changes, split_lines
from mullwork.workspace.edits.problem import EditProblem

_COMMENT = re.compile(r"(?:^|\s)(?:#|//|/\*|<!--|\{/\*|--|;|%)\s*(.*)|^[(\[<]?((?:\.\.\.|…).*)")
_DOTS = re.compile(r"\.\.\.|…")
_WORDS = re.compile(
    r"\b(rest|remain\w*|unchanged|existing|same|other|previous|omitted|original|as before|snip)\b",
    re.I,
)
_PHRASE = re.compile(
    r"""\b(rest|remainder)\ of\ (the\ |your\ )?
            (code|file|class|module|functions?|methods?|implementation|script|program|config\w*)\b
      | \b(code|functions?|methods?|imports|else|rest|lines|above|below)
            \ ((is|are|stays?|remains?)\ )?(unchanged|the\ same|as\ before|omitted)\b
      | ^\W*(unchanged|same\ as\ (before|above)|no\ changes?(\ here|\ needed)?)\W*$
      | ^\W*(keep\ |your\ )?(existing|other|remaining|previous)
            \ (code|functions|methods|imports|implementation)(\ (go(es)?\ )?here)?\W*$
      | for\ brevity""",
    re.I | re.X,
)
_DEFINITION = re.compile(
    r"^(?:(?:export|default|pub|public|async) +)*(?:def|class|function|fn|func|struct|interface)"
    r" +(\w+)",
    re.M,
)
_Definitions = dict[str, tuple[int, int]]


def refuse_elision(file: File, text: str) -> None:
    """Raise EditProblem if a new line stands for lines that were left out."""
    old, new = split_lines(file.text), split_lines(text)
    known = {line.strip() for line in old}
    for change in changes(old, new):
        replaces = any(line.strip() for line in old[change.start : change.end])
        for line in (line.strip() for line in new[change.new_start : change.new_end]):
            if line not in known and _elides(line[:200], replaces):
                raise EditProblem(
                    f"The line {line[:200]!r} stands for text that is left out of {file.path}. "
                    "Write out every line."
                )


def _elides(line: str, replaces: bool) -> bool:
    found = _COMMENT.search(line)
    if not found:
        return False
    remark = found[1] or found[2] or ""
    if re.match(r"\.\.\.[\w(\[]\S*$", line):  # JavaScript's spread
        return False
    if _DOTS.search(remark) and _WORDS.search(remark):
        return True
    bare = _DOTS.match(remark) and not re.search(r"\w", line)
    return replaces and bool(bare or _PHRASE.search(remark))


def definitions(text: str) -> set[str]:
    """The names that are defined at the top level, in most languages."""
    return set(_DEFINITION.findall(text))


def completed(file: File, text: str) -> str:
    """The whole new file, given a block that may hold only the functions that changed."""
    old, new = definitions(file.text), definitions(text)
    first, own_first = (next(filter(str.strip, t.split("\n")), "") for t in (file.text, text))
    indented = own_first.startswith((" ", "\t")) and first[:1].strip()
    dropped = len(old - new) > len(new - old)
    same_top = first == own_first and not _DEFINITION.match(first)
    starts_lower = own_first != first and bool(_DEFINITION.match(own_first))
    python = file.path.endswith(".py")
    if python and (dropped or starts_lower) and (spliced := _spliced(file.text, text)):
        return spliced
    lines, own_lines = file.text.count("\n"), text.count("\n")
    shrunk = own_lines < lines / 2 and (dropped or (lines >= 40 and not same_top and not new))
    if file.text.strip() and (indented or shrunk or not text.strip()):
        raise EditProblem(
            f"That is only part of {file.path}. Send the complete file, or a SEARCH/REPLACE "
            "block for each change (also to delete much of it)."
        )
    return text


def _spliced(original: str, text: str) -> str | None:
    """Put changed Python functions in place of their namesakes, if the block is nothing else."""
    old, new = split_lines(original), split_lines(text)
    places, given = _python_definitions(original), _python_definitions(text)
    if not given or not given.keys() <= places.keys():
        return None
    inside = {at for start, end in given.values() for at in range(start, end)}
    rest = {line for at, line in enumerate(new) if at not in inside and line.strip()}
    repeats = any(old[slice(*places[name])] == new[slice(*given[name])] for name in given)
    # A block that repeats a function as it was is meant as the whole file.
    if repeats or not rest <= set(old):
        return None
    for name in sorted(given, key=places.__getitem__, reverse=True):
        old[slice(*places[name])] = new[slice(*given[name])]
    return "".join(old)


def _python_definitions(text: str) -> _Definitions:
    try:
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse(text).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return {}
    return {
        node.name: (min(n.lineno for n in [node, *node.decorator_list]) - 1, node.end_lineno or 0)
        for node in body
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    }
