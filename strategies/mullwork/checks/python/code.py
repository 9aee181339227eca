"""Taking the code out of a reply, without the examples that models add to it."""

import ast
import re
import textwrap
import typing
from collections.abc import Callable, Sequence, Set
from contextlib import suppress

from mullwork.checks.python.asserts import Asserts
from mullwork.checks.python.syntax import (
    DEFINITIONS,
    IMPORTS,
    bound_names,
    definitions,
    global_names,
    is_main_guard,
    names_in,
    try_parse,
)
from mullwork.core.types.task import Task
from mullwork.parsing import code_blocks, unfence

_PYTHON = {"", "py", "python", "python3", "py3"}
_START = re.compile(r"^(?:(?:async )?def |class |import \w|from [\w.]+ import |@\w)", re.MULTILINE)
_IMPORT_LINE = re.compile(
    r"^(?:import [\w.]+(?: as \w+)?|from [\w.]+ import [\w, ]+)$", re.MULTILINE
)
_DEMONSTRATES = re.compile(r"print|pprint|input|main|check|test\w*")


def extractor(asserts: Sequence[Asserts], task: Task) -> Callable[[str], str]:
    """What takes the answer out of a reply, for these asserts."""
    if subjects := {name for each in asserts for name in each.subjects}:
        return lambda reply: code_in(reply, subjects, task.text)
    return unfence if asserts else str.strip


def code_in(reply: str, subjects: Set[str], task: str) -> str:
    """The code that should define `subjects`. Code that does not compile is left as it is."""
    reply = reply.replace("\r\n", "\n").replace("\r", "\n")
    code = reply if try_parse(reply) else _from_blocks(reply, subjects) or _from_prose(reply)
    if tree := try_parse(code):
        with suppress(RecursionError):
            code = _with_imports(_without_examples(code, tree, subjects), subjects, task)
    return code.strip("\n").rstrip()


def _from_blocks(reply: str, subjects: Set[str]) -> str:
    """The last version of each subject, and the blocks that define what those need."""
    blocks = [b.text for b in code_blocks(reply) if b.language in _PYTHON and b.text.strip()]
    blocks = [textwrap.dedent(block).strip("\n") for block in blocks]
    needed, chosen = set(subjects), set[int]()
    trees = {i: tree for i, block in enumerate(blocks) if (tree := try_parse(block))}
    parsed = {i: global_names(blocks[i]) for i in trees}
    # Not counting `from solution import add`, with which an example may begin.
    defines = {i: set(definitions(tree)) for i, tree in trees.items()}
    # A name that no block defines may be assigned in one: `square = lambda x: x * x`.
    for provides in (defines, {i: bound for i, (bound, _) in parsed.items()}) * 2:
        for index in reversed(parsed):
            if index not in chosen and provides[index] & needed:
                chosen.add(index)
                needed |= parsed[index][1]
                needed -= {name for i in chosen for name in parsed[i][0]}
    if chosen:
        return "\n\n\n".join(blocks[index] for index in sorted(chosen))
    code = [block for block in blocks if _START.search(block)]
    return code[-1] if code else unfence(reply) if code_blocks(reply) else ""


def _from_prose(reply: str) -> str:
    """Unfenced code, with sentences before or after it."""
    if not (start := _START.search(reply)):
        return textwrap.dedent(unfence(reply))
    code = reply[start.start() :]
    after = re.search(r"^(?:[A-Z][\w']*,? [a-z`\d][^\n=]*|[A-Z]\w*:|```)$", code, re.MULTILINE)
    return code[: after.start()] if after and not try_parse(code) else code


def _without_examples(code: str, tree: ast.Module, subjects: Set[str]) -> str:
    """Drop the top-level statements that are examples, unless what is kept depends on them."""
    declarations = [node for node in tree.body if isinstance(node, DEFINITIONS + IMPORTS)]
    needed = set(subjects) | global_names(ast.unparse(ast.Module(list(declarations), [])))[1]
    loose = [node for node in tree.body if not isinstance(node, DEFINITIONS + IMPORTS)]
    for node in reversed(loose):
        if not isinstance(node, ast.Assert) and _changed(node) & needed:
            needed |= names_in([node])
    spare = [node for node in loose if isinstance(node, ast.Assert) or not _changed(node) & needed]
    spare = [node for node in spare if not is_main_guard(node)]
    # Where the code keeps state, a call such as `register("x", f)` may be part of it.
    keeps_state = len(spare) < sum(not is_main_guard(node) for node in loose) or any(
        isinstance(node, ast.ClassDef | ast.Global) or getattr(node, "decorator_list", None)
        for node in ast.walk(tree)
    )
    shown = {node for node in spare if _is_example(node, subjects, keeps_state)}
    tainted = set[str]()
    for node in reversed(spare):
        if node in shown or _changed(node) & tainted:
            tainted |= names_in([node]) - needed
    tainted &= names_in(spare, ast.Store)
    examples = []
    for node in spare:
        if node in shown or (names_in([node]) | _changed(node)) & tainted:
            examples.append(node)
            tainted |= names_in([node], ast.Store)
    if not examples or len(examples) == len(tree.body):
        return code
    if tainted:
        examples += [node for node in loose if is_main_guard(node) and names_in([node]) & tainted]
    return _without_lines(code, tree, examples)


def _changed(statement: ast.stmt) -> set[str]:
    changed = names_in([statement], ast.Store)
    for node in ast.walk(statement):
        match node:
            case ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                changed |= names_in([node.value])
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=name)))):
                changed.add(name)
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                changed.add(name)
            case ast.alias(name=name, asname=alias):
                changed.add(alias or name)
    return changed


def _is_example(statement: ast.stmt, subjects: Set[str], keeps_state: bool) -> bool:
    nodes = list(ast.walk(statement))
    results = [node.value for node in nodes if isinstance(node, ast.Expr)]
    dropped = {getattr(node.func, "id", "") for node in results if isinstance(node, ast.Call)}
    if keeps_state and any(name and not _DEMONSTRATES.fullmatch(name) for name in dropped):
        return False
    for node in nodes:
        match node:
            case ast.Assert() | ast.Call(func=ast.Attribute(attr="main" | "testmod")):
                return True
            case ast.Call(func=ast.Name(id=name)):
                if (name in subjects and not keeps_state) or _DEMONSTRATES.fullmatch(name):
                    return True
    return False


def _without_lines(code: str, tree: ast.Module, examples: list[ast.stmt]) -> str:
    def span(node: ast.stmt) -> range:
        return range(node.lineno - 1, node.end_lineno or node.lineno)

    lines = code.split("\n")
    dropped_ids = set(map(id, examples))
    kept = {number for node in tree.body if id(node) not in dropped_ids for number in span(node)}
    dropped = {number for node in examples for number in span(node)} - kept
    # The comments that introduce an example, and those that give its output, go with it.
    for number in reversed(range(len(lines))):
        if number + 1 in dropped and number not in kept and lines[number][:1] in ("#", ""):
            dropped.add(number)
    last_kept = max(kept, default=0)
    if max(dropped, default=0) > last_kept:
        lines = lines[: last_kept + 1]
    shorter = "\n".join(line for number, line in enumerate(lines) if number not in dropped)
    return shorter if try_parse(shorter) else code


def _with_imports(code: str, subjects: Set[str], task: str) -> str:
    """Add the imports that the code uses but leaves out: typing's, and those in the task."""
    missing = global_names(code)[1] - subjects
    if not missing or "import *" in code or "from __future__" in code:
        return code
    lines = []
    for line in _IMPORT_LINE.findall(task):
        if "__future__" not in line and (names := bound_names(line) & missing):
            lines.append(line)
            missing -= names
    if hints := sorted(missing & set(typing.__all__) - {"Counter", "OrderedDict", "ChainMap"}):
        lines.append(f"from typing import {', '.join(hints)}")
    return "\n".join([*lines, "", code.lstrip("\n")]) if lines else code
