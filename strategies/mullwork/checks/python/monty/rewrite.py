"""Rewriting code and asserts so that Monty runs them as CPython would, or says that it cannot."""

import ast
import re
from collections.abc import Set
from pathlib import PurePosixPath

from mullwork.checks.python.syntax import DEFINITIONS, FUNCTIONS, last_name, names_in, prepend
from mullwork.core.types.errors import Refused

WORKAROUND = "Run Mullwork on Python 3.12+, whose sandbox has real pytest, or use check.command."

_REGEX_METHODS = {"match", "search", "findall", "finditer", "sub", "subn", "split"}
_EAGER = {"zip", "enumerate", "reversed"}
_HELPERS = {
    f"_mw_{n}" for n in (*_EAGER, "flat_map", "ordered", "pop", "regex", "tested", "caught")
}
_SEES_ORDER = {"list", "tuple", "iter", "join", "extend"}
# These use up a generator at once, so it makes no difference that Monty's are lists.
_EXHAUSTS = {"sum", "list", "tuple", "set", "sorted", "max", "min", "dict", "join"}


def rewrite_asserts(tree: ast.Module, answer_modules: Set[str]) -> None:
    _TestRewriter(answer_modules).generic_visit(tree)
    _Rewriter(tree, is_asserts=True).generic_visit(tree)


def rewrite_code(tree: ast.Module, path: str) -> ast.Module:
    """Changes the tree of the answer, or of a file, in place."""
    _Rewriter(tree, is_asserts=False).generic_visit(tree)
    package = PurePosixPath(path.removeprefix("src/")).parts[:-1]
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and 0 < node.level <= len(package):
            parents = package[: len(package) + 1 - node.level]
            node.module, node.level = ".".join(filter(None, [*parents, node.module])), 0
    if helpers := sorted(name for name in names_in([tree]) if name in _HELPERS):
        prepend(tree, f"from _mw_helpers import {', '.join(helpers)}")
    return tree


def without_handlers(asserts: str) -> str:
    """The rewritten asserts, line for line, with nothing to catch the first exception."""
    lines, starts = asserts.split("\n"), {}
    for number, line in enumerate(lines):
        indent = line[: len(line) - len(line.lstrip())]
        if line.strip() == "try:":
            starts[indent] = number
        elif line.strip() == "except BaseException as _mw_error:" and indent in starts:
            lines[starts[indent]], lines[number] = f"{indent}if True:", f"{indent}else:"
    return "\n".join(lines)


class _TestRewriter(ast.NodeTransformer):
    """Monty can import neither pytest nor the answer, and takes no decorator on a method."""

    def __init__(self, answer_modules: Set[str]) -> None:
        self._modules = answer_modules
        self._aliases = set[str]()

    def _replace(self, node: ast.stmt, lines: list[str]) -> list[ast.stmt]:
        return [ast.copy_location(new, node) for new in ast.parse("\n".join(lines) or "pass").body]

    def visit_Import(self, node: ast.Import) -> list[ast.stmt]:
        lines = []
        for alias in node.names:
            if alias.name == "pytest":
                lines.append(f"{alias.asname or alias.name} = _mw.runner['pytest']")
            elif alias.name in self._modules and (alias.asname or "." not in alias.name):
                self._aliases.add(alias.asname or alias.name)
            else:
                lines.append(f"import {ast.unparse(alias)}")
        return self._replace(node, lines)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        if node.module != "pytest" and node.module not in self._modules:
            return [node]
        value = "_mw.runner['pytest'].{}" if node.module == "pytest" else "_mw.answer['{}']"
        aliases = [alias for alias in node.names if alias.name != "*"]
        return self._replace(
            node, [f"{a.asname or a.name} = {value.format(a.name)}" for a in aliases]
        )

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if getattr(node.value, "id", "") in self._aliases and not node.attr.startswith("__"):
            names = ast.Attribute(ast.Name("_mw", ast.Load()), "answer", ast.Load())
            return ast.Subscript(names, ast.Constant(node.attr), node.ctx)
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self._aliases:
            raise Refused(
                f"check.python uses the module {node.id} as a value, which the sandbox on "
                f"Python 3.11 cannot give. {WORKAROUND}"
            )
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        self.generic_visit(node)
        for method in [each for each in node.body if isinstance(each, FUNCTIONS)]:
            while method.decorator_list and last_name(method.decorator_list[-1]) == "parametrize":
                mark = ast.unparse(method.decorator_list.pop())
                node.body += self._replace(method, [f"{method.name} = {mark}({method.name})"])
        return node


def _call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(f"_mw_{name}", ast.Load()), list(arguments), [])


class _Rewriter(ast.NodeTransformer):
    def __init__(self, tree: ast.Module, is_asserts: bool) -> None:
        nodes = list(ast.walk(tree))
        names = [node for node in nodes if isinstance(node, ast.Name)]
        own = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        own |= {node.name for node in nodes if isinstance(node, DEFINITIONS)}
        self._eager = _EAGER - own - {n.arg for n in nodes if isinstance(n, ast.arg)}
        self._meets_sized = is_asserts or "__len__" in own
        self._has_regexes = any(name.id == "re" for name in names)
        self._has_sets = any(name.id in ("set", "frozenset") for name in names) or any(
            isinstance(node, ast.Set | ast.SetComp) for node in nodes
        )

    def _ordered(self, iterable: ast.expr) -> ast.expr:
        plain = isinstance(iterable, ast.Starred)
        return _call("ordered", iterable) if self._has_sets and not plain else iterable

    def _tested(self, value: ast.expr) -> ast.expr:
        is_bool = isinstance(value, ast.Compare | ast.UnaryOp | ast.Starred)
        return _call("tested", value) if self._meets_sized and not is_bool else value

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        match node:
            case ast.If() | ast.While() | ast.IfExp() | ast.Assert():
                node.test = self._tested(node.test)
            case ast.UnaryOp(op=ast.Not()):
                node.operand = self._tested(node.operand)
            case ast.BoolOp():
                node.values = list(map(self._tested, node.values))
            case ast.comprehension():
                node.ifs = list(map(self._tested, node.ifs))
                node.iter = self._ordered(node.iter)
            case ast.For():
                node.iter = self._ordered(node.iter)
            case ast.Starred(ctx=ast.Load()):
                node.value = self._ordered(node.value)
            case ast.Call(func=ast.Name(id="bool")):
                node.args = list(map(self._tested, node.args))
        return node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Name(f"_mw_{node.id}", ast.Load()) if node.id in self._eager else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
        if name in _EXHAUSTS and node.args and isinstance(node.args[0], ast.GeneratorExp):
            node.args[0] = ast.ListComp(node.args[0].elt, node.args[0].generators)
        self.generic_visit(node)
        if name in _SEES_ORDER and len(node.args) == 1:
            node.args[0] = self._ordered(node.args[0])
        is_bare_pop = name == "pop" and not (node.args or node.keywords)
        if is_bare_pop and self._has_sets and isinstance(node.func, ast.Attribute):
            return _call("pop", node.func.value)
        if name in _REGEX_METHODS and self._has_regexes and isinstance(node.func, ast.Attribute):
            owner, arguments = node.func.value, ast.List(node.args, ast.Load())
            # The owner is evaluated twice, so it must have no effects.
            if re.fullmatch(r"[\w.]+|re\.compile\(.*\)", ast.unparse(owner)):
                watched = _call("regex", owner, ast.Constant(name), arguments)
                node.args = [ast.Starred(watched, ast.Load())]
        return node

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        """`(f(x) for x in xs if p(x))` becomes a lazy map of `[f(x) for x in [item] if p(x)]`."""
        self.generic_visit(node)
        if any(isinstance(child, ast.NamedExpr) for child in ast.walk(node)):
            return node
        first, *rest = node.generators
        item = ast.List([ast.Name("_mw_item", ast.Load())], ast.Load())
        loops = [ast.comprehension(first.target, item, first.ifs, first.is_async), *rest]
        arguments = ast.arguments([], [ast.arg("_mw_item")], None, [], [], None, [])
        return _call("flat_map", ast.Lambda(arguments, ast.ListComp(node.elt, loops)), first.iter)

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        """A handler could hide that Monty lacks something, so it reports what it catches."""
        self.generic_visit(node)
        if node.name != "_mw_error":
            node.type = node.type or ast.Name("BaseException", ast.Load())
            node.name = node.name or "_mw_caught_error"
            report = ast.Expr(_call("caught", ast.Name(node.name, ast.Load())))
            node.body.insert(0, ast.copy_location(report, node))
        return node
