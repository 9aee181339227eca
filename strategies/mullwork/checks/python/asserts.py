"""The caller's asserts: what they need of an answer, and whether they can work at all."""

import ast
import builtins
import re
import sys
import textwrap
from pathlib import PurePosixPath

from mullwork.checks.python.instrument import Instrumenter
from mullwork.checks.python.runner import with_tests_called
from mullwork.checks.python.syntax import (
    FUNCTIONS,
    describe,
    global_names,
    imported_modules,
    names_in,
    parse,
)
from mullwork.core.errors import Refused
from mullwork.core.parsing import unfence
from mullwork.core.task import Task

BUILTINS = frozenset(dir(builtins)) - {"_"}

# Imported for asserts that forget to, so that they never depend on what the answer calls `math`.
_USUAL_MODULES = {"collections", "functools", "itertools", "json", "math", "random", "re", "string"}
_NAMES_FOR_THE_ANSWER = {"solution", "answer", "candidate", "main"}


class Asserts:
    def __init__(self, source: str, task: Task) -> None:
        fenced = source.lstrip().startswith("```")
        self.source = textwrap.dedent(re.sub(r"\r\n?", "\n", unfence(source) if fenced else source))
        try:
            self._analyse(parse(self.source, "<asserts>"), task)
        except SyntaxError as error:
            raise Refused(f"check.python has a syntax error: {describe(error)}") from None
        except RecursionError:
            raise Refused("check.python nests too deeply. Split its longest line.") from None

    def _analyse(self, tree: ast.Module, task: Task) -> None:
        tree = _Imports(task).visit(tree)
        free = global_names(ast.unparse(ast.fix_missing_locations(tree)))[1] & names_in([tree])
        dotted = names_in(n.value for n in ast.walk(tree) if isinstance(n, ast.Attribute))
        called = {ast.unparse(n.func) for n in ast.walk(tree) if isinstance(n, ast.Call)}
        forgotten = (free & dotted & _USUAL_MODULES) - called
        tree.body[:0] = [ast.Import([ast.alias(name)]) for name in sorted(forgotten)]

        self.reads_answer = "answer" in free
        self.builtins = free & BUILTINS
        subjects = free - BUILTINS - forgotten - {"answer", "pytest", "__file__"}
        alone = not subjects and not self.reads_answer
        self.asked_for = {name for name in self.builtins if _asks_for(task.text, name, alone)}
        """Builtins of which the task wants its own version."""
        self.subjects = subjects | self.asked_for
        """The names that the answer's code must define."""
        self.modules = imported_modules(tree)
        self.patched = sorted(_stored_attributes(tree))
        self.classes = [node.name for node in tree.body if isinstance(node, ast.ClassDef)]

        tree = with_tests_called(tree)
        instrumenter = Instrumenter(self.source)
        instrumenter.generic_visit(tree)
        self.tree = ast.fix_missing_locations(tree)
        self.sites = instrumenter.sites
        self._refuse_idle(tree)

    @property
    def watched(self) -> list[str]:
        """The standard modules on which the verdict rests."""
        return sorted(m for m in self.modules if m.partition(".")[0] in sys.stdlib_module_names)

    def _refuse_idle(self, tree: ast.Module) -> None:
        if not self.sites:
            raise Refused(
                "check.python has no assert, so no answer could fail it. "
                "Write asserts, such as: assert add(2, 3) == 5"
            )
        used = names_in([tree])
        for node in tree.body:
            if isinstance(node, FUNCTIONS) and node.name not in used and not node.decorator_list:
                lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
                if any(site.line in lines for site in self.sites):
                    raise Refused(
                        f"check.python has asserts in {node.name}(), which nothing calls. "
                        "Call it at the end, or begin its name with test_."
                    )


def _asks_for(task: str, name: str, alone: bool) -> bool:
    """A task may also name a builtin to forbid it, but then the asserts call something else."""
    words = "def|function|named|called|define|implement|write|own" if alone else "def"
    return bool(re.search(rf"(?i)\b(?:{words})[ `'\"]+{name}[(`]", task))


def _stored_attributes(tree: ast.AST) -> set[str]:
    attributes = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    return {node.attr for node in attributes if not isinstance(node.ctx, ast.Load)}


class _Imports(ast.NodeTransformer):
    """Takes out the imports of pytest, and of the answer as if it were a file."""

    def __init__(self, task: Task) -> None:
        parts = {p for file in task.files for p in PurePosixPath(file.path).with_suffix("").parts}
        self._answer = _NAMES_FOR_THE_ANSWER - parts

    def visit_Import(self, node: ast.Import) -> ast.stmt:
        node.names = [
            alias for alias in node.names if (alias.name, alias.asname) != ("pytest", None)
        ]
        return node if node.names else ast.copy_location(ast.Pass(), node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        if node.module == "pytest":
            lines = [f"{alias.asname or alias.name} = pytest.{alias.name}" for alias in node.names]
        elif node.module in self._answer:
            lines = [f"{alias.asname} = {alias.name}" for alias in node.names if alias.asname]
        else:
            return [node]
        return [ast.copy_location(new, node) for new in ast.parse("\n".join(lines) or "pass").body]
