"""One candidate's code: what is loaded into the sandbox, and what is known without running it."""

import ast
import builtins
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from pathlib import PurePosixPath

from mullwork.checks.python.asserts import Asserts
from mullwork.checks.python.syntax import (
    DEFINITIONS,
    FUNCTIONS,
    IMPORTS,
    bound_names,
    definitions,
    last_name,
    module_name,
    names_in,
    parse,
    try_parse,
)
from mullwork.core.types.check import Candidate
from mullwork.core.types.task import Task

STUB = "the answer is not written yet"
_INTROSPECTION = {
    "_getframe", "currentframe", "f_back", "f_globals", "f_locals", "f_builtins", "tb_frame",
    "gi_frame", "cr_frame", "__globals__", "__closure__", "__subclasses__", "_eryx",
    "_mw", "_pytest",
}  # fmt: skip


@dataclass(frozen=True)
class Program:
    """What is loaded into the sandbox."""

    main: str
    """Run first; the asserts see the names that it binds."""
    files: dict[str, str]
    """The task's files that may be imported or read, with the candidate's edits."""
    written: dict[str, str]
    """The code that the model wrote, by file name."""

    @classmethod
    def of(cls, candidate: Candidate, asserts: Asserts, task: Task) -> "Program":
        """Raises SyntaxError if the asserts need code that does not compile."""
        texts = {file.path: file.text for file in task.files} | dict(candidate.edits)
        files = {path: text for path, text in texts.items() if path.endswith(".py")}
        if candidate.edits:
            written = {path: text for path, text in candidate.edits.items() if path in files}
            unchanged = [f.path for f in task.files if f.editable and f.path not in written]
            loaded = [path for path in (*unchanged, *written) if path in files]
            for path, text in written.items():
                parse(text, path)
            main = "\n".join(_loader(path, files[path], asserts) for path in loaded)
        else:
            main = _code(candidate.answer, asserts)
            written = {"<answer>": candidate.answer}
        roots = f"{main}\n{asserts.source}\n{'conftest' if asserts.has_conftest else ''}"
        return cls(main, _reachable(texts, roots), written)

    @classmethod
    def stubbed(cls, asserts: Asserts, task: Task) -> "Program":
        """For a dry run: each name that the answer could define raises an error if it is called."""

        def stubs(names: set[str]) -> str:
            return "\n".join(
                f"def {n}(*a, **k): raise LookupError({STUB!r})" for n in sorted(names)
            )

        editable = (file for file in task.files if file.editable and file.path.endswith(".py"))
        edits = {file.path: stubs(bound_names(file.text) | asserts.from_edits) for file in editable}
        files = cls.of(Candidate("", edits), asserts, task).files
        return cls(stubs(asserts.subjects), files, {})


def _code(answer: str, asserts: Asserts) -> str:
    """Text that only happens to be Python, such as `a*b` or `yes`, is not run."""
    if asserts.subjects or asserts.answer_modules or not asserts.reads_answer:
        parse(answer)
        return answer
    tree = try_parse(answer)
    return answer if tree and definitions(tree) else ""


def _loader(path: str, text: str, asserts: Asserts) -> str:
    parts = [part for part in PurePosixPath(path).with_suffix("").parts if part != "__init__"]
    parts = parts[1:] if len(parts) > 1 and parts[0] == "src" else parts
    if not all(part.isidentifier() for part in parts):
        parts = parts[-1:]
    if not parts or not parts[0].isidentifier():
        return text
    names = sorted(bound_names(text) & asserts.subjects)
    return f"from {'.'.join(parts)} import {', '.join(names)}" if names else ""


def _reachable(files: dict[str, str], source: str) -> dict[str, str]:
    """Leave out the files that nothing names, since a task may have hundreds."""
    found: dict[str, str] = {}
    words, pending = set[str](), [source]
    while pending and files:
        words |= set(re.findall(r"\w+", "\n".join(pending)))
        named = [path for path in files if path not in found and _is_named(path, words)]
        found |= {path: files[path] for path in named}
        pending = [files[path] for path in named if path.endswith(".py")]
    return found


def _is_named(path: str, words: set[str]) -> bool:
    """A data file may also be found by its folder or its suffix."""
    if not path.endswith(".py"):
        return not words.isdisjoint(re.findall(r"\w+", path))
    return module_name(path) in words


class WrittenCode:
    """What the code that the model wrote defines, and its faults that a run would not show."""

    def __init__(self, program: Program, asserts: Asserts, task: Task) -> None:
        trees = _parsed(program.written.items())
        before = _parsed((file.path, file.text) for file in task.files if file.path in trees)
        nodes = [node for tree in trees.values() for node in ast.walk(tree)]
        old_nodes = (node for tree in before.values() for node in ast.walk(tree))
        self.classes = {node.name for node in nodes if isinstance(node, ast.ClassDef)}
        self.names = {name for tree in trees.values() for name in definitions(tree)}
        added = Counter(_introspection(nodes)) - Counter(_introspection(old_nodes))
        self.introspection = next(iter(added), None)
        """A name, new in this code, by which it could reach the harness."""
        is_text = "<answer>" in trees and not program.main
        self.import_error = None if is_text else _annotation_error(trees, before, asserts)
        """What only the sandbox would let pass."""


def _parsed(texts: Iterable[tuple[str, str]]) -> dict[str, ast.Module]:
    return {path: tree for path, text in texts if (tree := try_parse(text))}


def _introspection(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        match node:
            case (
                ast.Attribute(attr=name)
                | ast.alias(name=name)
                | ast.Constant(value=str(name))
                | ast.ImportFrom(module=str(name))
            ) if name.partition(".")[0] in _INTROSPECTION:
                yield name


def _annotation_error(
    trees: dict[str, ast.Module], before: dict[str, ast.Module], asserts: Asserts
) -> str | None:
    """An annotation that fails before Python 3.14. The sandboxes, like 3.14, do not evaluate it.

    A file that already has such annotations is taken to be written for Python 3.14.
    """
    for path, tree in trees.items() if sys.version_info < (3, 14) else ():
        given = set(asserts.classes if path == "<answer>" else ())
        if path not in before or not any(_undefined_in_annotations(before[path], given)):
            for name in _undefined_in_annotations(tree, given):
                place = f"{path.strip('<>')}, line {name.lineno}"
                return f"NameError: name '{name.id}' is not defined, in {place}"
    return None


def _undefined_in_annotations(tree: ast.Module, given: Set[str]) -> Iterator[ast.Name]:
    """The names that importing the module would look up before anything binds them."""
    nodes = list(ast.walk(tree))
    aliases = {node.name for node in nodes if isinstance(node, ast.alias)}
    if not aliases & {"*", "annotations"}:
        declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
        yield from _undefined(tree.body, {*dir(builtins), *given, *declared})


def _undefined(body: list[ast.stmt], bound: set[str]) -> Iterator[ast.Name]:
    for statement in body:
        own = {each.name for each in getattr(statement, "type_params", ())}
        if isinstance(statement, ast.ClassDef):
            yield from _undefined(statement.body, bound | own)
        for annotation in filter(None, _annotations(statement)):
            local = own | _bound_by(ast.walk(annotation))
            names = (node for node in ast.walk(annotation) if isinstance(node, ast.Name))
            yield from (name for name in names if name.id not in bound and name.id not in local)
        if isinstance(statement, DEFINITIONS):
            bound.add(statement.name)
        elif isinstance(statement, ast.If) and last_name(statement.test) == "TYPE_CHECKING":
            bound |= _bound_by(node for each in statement.orelse for node in ast.walk(each))
        else:
            bound |= _bound_by(ast.walk(statement))


def _annotations(statement: ast.stmt) -> list[ast.expr | None]:
    if isinstance(statement, FUNCTIONS):
        arguments = (each for each in ast.walk(statement.args) if isinstance(each, ast.arg))
        return [*(argument.annotation for argument in arguments), statement.returns]
    return [statement.annotation] if isinstance(statement, ast.AnnAssign) else []


def _bound_by(nodes: Iterable[ast.AST]) -> set[str]:
    bound = set[str]()
    for node in nodes:
        if isinstance(node, IMPORTS):
            bound |= {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
        elif isinstance(node, DEFINITIONS):
            bound.add(node.name)
        elif isinstance(node, ast.arg):
            bound.add(node.arg)
        elif isinstance(node, ast.Name):
            bound |= names_in([node], ast.Store)
    return bound
