"""The caller's asserts: what they need of an answer, and whether they can work at all."""

import ast
import builtins
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import PurePosixPath

from mullwork.checks.python.backend import Backend
from mullwork.checks.python.instrument import Instrumenter
from mullwork.checks.python.syntax import (
    DEFINITIONS,
    FUNCTIONS,
    IMPORTS,
    PYTEST_CALLS,
    Rewritten,
    bound_names,
    definitions,
    describe,
    global_names,
    is_main_guard,
    last_name,
    module_name,
    modules_of,
    names_in,
    parse,
    prepend,
    required_arguments,
)
from mullwork.core.types.errors import Refused
from mullwork.core.types.task import File, Task
from mullwork.parsing import unfence

BUILTINS = frozenset(dir(builtins)) - {"_"}

# Imported for asserts that forget to, so that they never depend on what the answer calls `math`.
_USUAL_MODULES = {
    "collections", "functools", "itertools", "json", "math", "random", "re", "string",
    "pytest", "unittest",
}  # fmt: skip
_NAMES_FOR_THE_ANSWER = {"solution", "answer", "candidate", "main"}
_WELL_KNOWN_PACKAGES = {
    "bs4", "cv2", "dateutil", "django", "fastapi", "flask", "freezegun", "httpx", "hypothesis",
    "jinja2", "jsonschema", "lxml", "matplotlib", "mock", "networkx", "nose", "numpy", "pandas",
    "parameterized", "PIL", "polars", "pydantic", "pytest_asyncio", "pytz", "requests", "scipy",
    "sklearn", "sqlalchemy", "sympy", "tensorflow", "torch", "typing_extensions", "yaml",
}  # fmt: skip
_MAY_DEFINE_TESTS = re.compile(
    r"\b(?:[Tt]est|\w*TestCase|(?:__test__|pytest|globals|locals|vars|setattr|exec)\b)"
)
_DEFINES_OPERATOR = re.compile(r"__(?:eq|contains|[lg][te]|r?sub)__")
_CLASS_NAME = re.compile(r"\b(?:class |type\(['\"])(\w+)")
_STARTS_RUNNER = re.compile(r"\b(?:unittest|pytest)\.main\(|\bTextTestRunner\(.*\.run\(")

_Imports = Sequence[ast.Import | ast.ImportFrom]


class Asserts:
    """The caller's asserts, analysed and instrumented. Raises Refused if they cannot work."""

    def __init__(self, source: str, task: Task, backend: Backend, calls_answer: bool) -> None:
        fenced = source.lstrip().startswith("```")
        self.source = textwrap.dedent(re.sub(r"\r\n?", "\n", unfence(source) if fenced else source))
        try:
            tree = parse(self.source, "<asserts>")
            nodes = list(ast.walk(tree))
            self._find_names(tree, nodes, task, calls_answer)
            self._find_tests(nodes, task, backend)
            backend.validate_asserts(nodes, self._used, self.edited_modules, self.has_conftest)
            self._rewrite(tree, backend)
        except SyntaxError as error:
            raise Refused(f"check.python has a syntax error: {describe(error)}") from None
        except RecursionError:
            raise Refused("check.python nests too deeply. Split its longest line.") from None

    def _find_names(
        self, tree: ast.Module, nodes: Sequence[ast.AST], task: Task, calls_answer: bool
    ) -> None:
        loaded = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
        attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
        imports = [node for node in nodes if isinstance(node, IMPORTS)]
        called = {getattr(n.func, "id", "") for n in nodes if isinstance(n, ast.Call)}
        free = (global_names(self.source)[1] & loaded) - {"__file__"} - _star_names(imports, task)
        dotted = {getattr(attribute.value, "id", "") for attribute in attributes}
        forgotten = (free & dotted & _USUAL_MODULES) - called
        prepend(tree, "".join(f"import {name};" for name in sorted(forgotten)))

        editable = [file for file in _python_files(task) if file.editable]
        is_code = calls_answer or "answer" in called
        binds_answer = ("answer" in bound_names(file.text) for file in editable)
        self.reads_answer = "answer" in free and not is_code and not any(binds_answer)
        self.builtins = free & BUILTINS
        free -= BUILTINS | forgotten
        modules = {module for node in imports for module in modules_of(node)} | forgotten
        local = _path_parts(_python_files(task)) & set(map(_top, modules))
        self.edited_modules = _path_parts(editable) & local
        self.answer_modules = _answer_modules(imports, local, bool(free), task)
        """The names under which the asserts import the answer."""
        imported = _imported_from(self.answer_modules, imports, attributes)
        alone = not free and not imported
        self.asked_for = {name for name in self.builtins if _asks_for(task.text, name, alone)}
        """Builtins of which the task wants its own version."""
        self.shared = (free - {"answer"} if self.reads_answer else free) | self.asked_for
        """The answer's names that the asserts use without an import."""
        self.subjects = self.shared | imported
        """The names that the answer's code must define."""
        self.from_edits = _imported_from(
            {module for module in modules if _top(module) in local}, imports, attributes
        )
        if local and alone and not (self.asked_for or any(file.editable for file in task.files)):
            raise Refused(
                f"check.python tests {min(local)}, which the answer cannot change. "
                "Name its file in `edit`, or take the import out to test the code in the reply."
            )

        self.watched = sorted(m for m in modules if _top(m) in {*sys.stdlib_module_names, "pytest"})
        """The modules that the answer must not patch, since the verdict depends on them."""
        self.patched = sorted({n.attr for n in attributes if not isinstance(n.ctx, ast.Load)})
        self.classes = [node.name for node in tree.body if isinstance(node, ast.ClassDef)]
        elsewhere = local | set(map(_top, self.answer_modules)) | {"pytest", "__future__"}
        self.imports = [
            ast.unparse(node)
            for node in _sure_imports(tree, "skip" not in self.source)
            if not elsewhere & set(map(_top, modules_of(node)))
        ]
        """Import statements that must work, whatever the answer is."""
        imported_names = {part for module in modules for part in module.split(".")}
        self._imported_files = [
            file
            for file in _python_files(task)
            if _path_parts([file]) & imported_names
            and module_name(file.path) in imported_names | self.from_edits
        ]

    def _find_tests(self, nodes: Sequence[ast.AST], task: Task, backend: Backend) -> None:
        identifiers = " ".join(
            {last_name(node) or getattr(node, "name", "") or "" for node in nodes}
        )
        texts = [identifiers, *(file.text for file in self._imported_files)]
        self.may_have_tests = any(map(_MAY_DEFINE_TESTS.search, texts)) or "pytest" in self.watched
        # The answer must not be able to change how it is tested.
        trusted = any(file.path == "conftest.py" and not file.editable for file in task.files)
        self.has_conftest = trusted and self.may_have_tests
        self.test_names = backend.test_names([self.source, *(f.text for f in _python_files(task))])
        self._used = {last_name(n) for n in nodes if isinstance(n, ast.Name | ast.Attribute)}
        given = [self.source, *(file.text for file in _python_files(task) if not file.editable)]
        with_operators = (text for text in given if _DEFINES_OPERATOR.search(text))
        self.wildcards = {name for text in with_operators for name in _CLASS_NAME.findall(text)}
        """The caller's own classes, whose objects are free to equal anything."""
        if any(re.search(r"\bmock\b", text) and re.search(r"\bANY\b", text) for text in given):
            self.wildcards.add("_ANY")
        self.helpers = [
            node.name
            for node in nodes
            if isinstance(node, FUNCTIONS) and node.name in self._used and required_arguments(node)
        ]
        """Functions that the asserts call with arguments. Some may be named like tests."""

    def _rewrite(self, tree: ast.Module, backend: Backend) -> None:
        instrumenter = Instrumenter(self.source, tree)
        instrumenter.generic_visit(tree)
        self.sites = instrumenter.sites
        self._require_asserts_that_run(tree)
        if self.may_have_tests:
            _drop_runners(tree)
        prepend(tree, "_mw.tell('compiled')")
        backend.rewrite_asserts(tree, self.answer_modules)
        self.rewritten = Rewritten.of(tree, self.source)

    def _require_asserts_that_run(self, tree: ast.Module) -> None:
        if not self.sites and not any("assert" in file.text for file in self._imported_files):
            raise Refused(
                "check.python has no assert, so no answer could fail it. "
                "Write asserts, such as: assert add(2, 3) == 5"
            )
        asserted = {site.line for site in self.sites}
        for node in tree.body:
            if not isinstance(node, FUNCTIONS) or node.name in self._used or node.decorator_list:
                continue
            lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
            is_test = PYTEST_CALLS.match(node.name.lstrip("_"))  # _test is switched off.
            if not is_test and not asserted.isdisjoint(lines):
                raise Refused(
                    f"check.python has asserts in {node.name}(), which nothing calls. "
                    "Call it at the end, or begin its name with test_."
                )


def _drop_runners(tree: ast.Module) -> None:
    """The harness runs the tests, so the lines that would run them as a script go."""
    tests = {node.name for node in tree.body if isinstance(node, FUNCTIONS) and _is_test(node)}
    calls = {spelling.format(name) for name in tests for spelling in ("{}()", "asyncio.run({}())")}

    def calls_test(node: ast.stmt) -> bool:
        return isinstance(node, ast.Expr) and ast.unparse(node) in calls

    for node in tree.body:
        if isinstance(node, ast.If) and is_main_guard(node):
            node.body = [n for n in node.body if not (_starts_runner(n) or calls_test(n))]
            if not node.body or _only_runs_tests(node.body, tree):
                node.body = [ast.copy_location(ast.Pass(), node)]
    # An earlier call stays, since what follows may depend on it.
    last = set(takewhile(lambda node: calls_test(node) or _prints(node), reversed(tree.body)))
    tree.body = [n for n in tree.body if not (_starts_runner(n) or (n in last and calls_test(n)))]


def _prints(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and last_name(node.value) == "print"


def _is_test(node: ast.stmt) -> bool:
    if isinstance(node, ast.ClassDef):
        return node.name.startswith("Test") or any(map(_is_test, node.body))
    return isinstance(node, FUNCTIONS) and node.name.startswith("test")


def _only_runs_tests(block: list[ast.stmt], tree: ast.Module) -> bool:
    """Whether all that a block needs of the asserts is tests that the harness will find anyway."""
    used = names_in(block)
    needed = [node for name, node in definitions(tree).items() if name in used]
    inner = [node for statement in block for node in ast.walk(statement)]
    return (
        any(map(_is_test, tree.body))
        and all(_is_test(node) and not required_arguments(node) for node in needed)
        and not any(isinstance(n, ast.Attribute) and n.attr == "begin" for n in inner)
    )


def _starts_runner(statement: ast.stmt) -> bool:
    is_simple = isinstance(statement, ast.Expr | ast.Raise)
    return is_simple and bool(_STARTS_RUNNER.search(ast.unparse(statement)))


def _top(module: str) -> str:
    return module.partition(".")[0]


def _python_files(task: Task) -> list[File]:
    return [file for file in task.files if file.path.endswith(".py")]


def _path_parts(files: Iterable[File]) -> set[str]:
    return {part for file in files for part in PurePosixPath(file.path).with_suffix("").parts}


def _star_names(imports: _Imports, task: Task) -> set[str]:
    """What `from helpers import *` brings from the task's files."""
    stems = {m.rpartition(".")[2] for n in imports if n.names[0].name == "*" for m in modules_of(n)}
    texts = (f.text for f in task.files if not f.editable and PurePosixPath(f.path).stem in stems)
    return {name for text in texts for name in bound_names(text)}


def _answer_modules(imports: _Imports, local: set[str], has_free: bool, task: Task) -> set[str]:
    """An unknown module is the answer if it is named so, or if nothing else can be."""
    known = {*sys.stdlib_module_names, *_WELL_KNOWN_PACKAGES, *local, "pytest", "_pytest", ""}
    unknown = {m for node in imports for m in modules_of(node) if _top(m) not in known}
    named = unknown & _NAMES_FOR_THE_ANSWER
    if any(file.editable for file in task.files):
        return named
    named |= {module for module in unknown if f"{module.rpartition('.')[2]}.py" in task.text}
    starred = any(node.names[0].name == "*" and unknown & modules_of(node) for node in imports)
    return named or (unknown if len(unknown) == 1 and (starred or not has_free) else set())


def _imported_from(
    modules: set[str], imports: _Imports, attributes: Sequence[ast.Attribute]
) -> set[str]:
    """`add`, for either `from calc import add` or `import calc; calc.add`."""
    names, owners = set[str](), set[str]()
    for node in imports:
        if isinstance(node, ast.Import):
            found = (alias for alias in node.names if alias.name in modules)
            owners |= {alias.asname or alias.name.rpartition(".")[2] for alias in found}
        elif node.module in modules:
            names |= {alias.name for alias in node.names}
    names |= {n.attr for n in attributes if last_name(n.value) in owners}
    return {name for name in names if name != "*" and not name.startswith("__")}


def _sure_imports(node: ast.AST, in_functions: bool) -> Iterator[ast.Import | ast.ImportFrom]:
    for child in getattr(node, "body", ()):
        if isinstance(child, IMPORTS):
            yield child
        elif in_functions and isinstance(child, DEFINITIONS):
            yield from _sure_imports(child, in_functions)


def _asks_for(task: str, name: str, alone: bool) -> bool:
    """A task may also name a builtin to forbid it, but then the asserts call something else."""
    words = "def|function|named|called|define|implement|write|own" if alone else "def"
    return bool(re.search(rf"(?i)\b(?:{words})[ `'\"]+{name}[(`]", task))
