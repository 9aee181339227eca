"""Reading Python source without running it."""

import ast
import re
import symtable
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import PurePosixPath

from mullwork.parsing.python import quietly

MAX_SOURCE_CHARS = 500_000

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
PYTEST_CALLS = re.compile(r"test|pytest_|(?:setup|teardown)_|(?:setUp|tearDown)Module")
"""The functions that pytest calls by itself."""
_ENDLESS = re.compile(r"(?:itertools\.)?(?:count|cycle|repeat)")


def parse(source: str, name: str = "<answer>") -> ast.Module:
    """Raises SyntaxError for whatever keeps the source from compiling."""
    if len(source) > MAX_SOURCE_CHARS:
        raise SyntaxError(f"the code is over {MAX_SOURCE_CHARS:,} characters long")
    try:
        with quietly():
            compile(source, name, "exec", dont_inherit=True)
            return ast.parse(source, name)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(f"the code cannot be compiled ({type(error).__name__})") from None


def try_parse(source: str) -> ast.Module | None:
    try:
        return parse(source)
    except SyntaxError:
        return None


def describe(error: SyntaxError) -> str:
    where = f" on line {error.lineno}" if error.lineno else ""
    line = f": {error.text.strip()[:200]}" if error.text and error.text.strip() else ""
    return f"{error.msg}{where}{line}"


def names_in(nodes: Iterable[ast.AST], use: type[ast.expr_context] = ast.Load) -> set[str]:
    walked = (child for node in nodes for child in ast.walk(node))
    return {node.id for node in walked if isinstance(node, ast.Name) and isinstance(node.ctx, use)}


def global_names(source: str) -> tuple[set[str], set[str]]:
    """The globals that valid source binds, and those that it reads without binding them."""
    with quietly():
        top = symtable.symtable(source, "<source>", "exec")
    symbols = [symbol for table in _tables(top) for symbol in table.get_symbols()]
    symbols = [symbol for symbol in symbols if symbol.is_global()]
    bound = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
    return bound, {s.get_name() for s in symbols if s.is_referenced()} - bound


def bound_names(source: str) -> set[str]:
    """The globals that source binds, or none if it does not compile."""
    return global_names(source)[0] if try_parse(source) else set()


def _tables(table: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    yield table
    for child in table.get_children():
        yield from _tables(child)


def definitions(tree: ast.Module) -> dict[str, ast.stmt]:
    """The top-level functions and classes, by name."""
    return {node.name: node for node in tree.body if isinstance(node, DEFINITIONS)}


def modules_of(node: ast.Import | ast.ImportFrom) -> set[str]:
    if isinstance(node, ast.Import):
        return {alias.name for alias in node.names}
    return {"" if node.level else node.module or ""}


def module_name(path: str) -> str:
    file = PurePosixPath(path)
    return file.parent.name if file.stem == "__init__" else file.stem


def last_name(node: ast.AST) -> str:
    """`c`, for each of `c`, `a.b.c` and `a.c(…)`."""
    node = node.func if isinstance(node, ast.Call) else node
    return getattr(node, "id", "") or getattr(node, "attr", "")


def required_arguments(node: ast.AST) -> list[str]:
    if not isinstance(node, FUNCTIONS):
        return []
    arguments = [*node.args.posonlyargs, *node.args.args]
    return [argument.arg for argument in arguments[: len(arguments) - len(node.args.defaults)]]


def is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and "__name__" in names_in([node.test])


def may_never_end(sources: Iterable[str]) -> bool:
    """Whether the code has a `while`, recursion, or an iterator with no end."""
    trees = filter(None, map(try_parse, sources))
    for node in (node for tree in trees for node in ast.walk(tree)):
        match node:
            case ast.While():
                return True
            case ast.Call(func=callee) if _ENDLESS.fullmatch(ast.unparse(callee)):
                return True
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                called = (each.func for each in ast.walk(node) if isinstance(each, ast.Call))
                if {name, f"self.{name}"} & set(map(ast.unparse, called)):
                    return True
    return False


def prepend(tree: ast.Module, source: str) -> None:
    """Insert statements at the top, after any imports from `__future__`."""
    ends = (i + 1 for i, n in enumerate(tree.body) if getattr(n, "module", "") == "__future__")
    start = max(ends, default=0)
    tree.body[start:start] = ast.parse(source).body


@dataclass(frozen=True)
class Rewritten:
    """Source as the sandbox gets it, with a map back to the original lines."""

    text: str
    original: str
    parts: tuple[tuple[str, tuple[int, ...]], ...] = ()
    """Each top-level statement's new text, and the original line of each statement in it."""

    @classmethod
    def of(cls, tree: ast.Module, original: str) -> "Rewritten":
        parts = tuple(
            (ast.unparse(node), (node.lineno, *(inner.lineno for inner in _statements(node))))
            for node in tree.body
        )
        return cls("\n".join(text for text, _ in parts), original, parts)

    def line(self, number: int) -> tuple[int, str]:
        number = self._origin(number) if self.parts else number
        return number, "".join(self.original.split("\n")[number - 1 : number]).strip()

    def _origin(self, number: int) -> int:
        ends = [0, *accumulate(text.count("\n") + 1 for text, _ in self.parts)]
        index = min(bisect_left(ends, number), len(self.parts)) - 1
        text, origins = self.parts[index]
        with quietly():
            lines = [ends[index] + node.lineno for node in _statements(ast.parse(text))]
        return dict(zip(lines, origins, strict=False)).get(number, 0)


def _statements(tree: ast.AST) -> Iterator[ast.stmt]:
    for child in ast.iter_child_nodes(tree):
        if isinstance(child, ast.stmt):
            yield child
        if not isinstance(child, ast.expr):
            yield from _statements(child)
