"""Reading Python source without running it."""

import ast
import symtable
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

MAX_SOURCE_CHARS = 500_000

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)


def parse(source: str, name: str = "<answer>") -> ast.Module:
    """Raises SyntaxError for whatever keeps the source from compiling."""
    if len(source) > MAX_SOURCE_CHARS:
        raise SyntaxError(f"the code is over {MAX_SOURCE_CHARS:,} characters long")
    try:
        with warnings.catch_warnings(action="ignore"):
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
    with warnings.catch_warnings(action="ignore"):
        top = symtable.symtable(source, "<source>", "exec")
    symbols = [symbol for table in _tables(top) for symbol in table.get_symbols()]
    symbols = [symbol for symbol in symbols if symbol.is_global()]
    bound = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
    return bound, {s.get_name() for s in symbols if s.is_referenced()} - bound


def _tables(table: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    yield table
    for child in table.get_children():
        yield from _tables(child)


def imported_modules(tree: ast.AST) -> set[str]:
    modules = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            modules.add(node.module)
    return modules


@dataclass(frozen=True)
class Rewritten:
    """Source as the sandbox gets it, with the way back to the lines that its author wrote."""

    text: str
    original: str
    tree: ast.Module | None = None

    @classmethod
    def of(cls, tree: ast.Module, original: str) -> "Rewritten":
        return cls(ast.unparse(tree), original, tree)

    @cached_property
    def _origins(self) -> dict[int, int]:
        with warnings.catch_warnings(action="ignore"):
            new = _statements(ast.parse(self.text))
        old = _statements(self.tree) if self.tree else ()
        return {now.lineno: then.lineno for now, then in zip(new, old, strict=False)}

    def line(self, number: int) -> tuple[int, str]:
        number = self._origins.get(number, 0) if self.tree else number
        return number, "".join(self.original.split("\n")[number - 1 : number]).strip()


def _statements(tree: ast.AST) -> Iterator[ast.stmt]:
    for child in ast.iter_child_nodes(tree):
        if isinstance(child, ast.stmt):
            yield child
        if not isinstance(child, ast.expr):
            yield from _statements(child)
