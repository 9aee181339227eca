"""Rewriting code where Monty would run it without complaint, but not as CPython does."""

import ast
import re

from mullwork.checks.python.syntax import DEFINITIONS

_REGEX_METHODS = {"match", "search", "findall", "finditer", "sub", "subn", "split"}
_EAGER = {"zip", "enumerate", "reversed"}
_SEES_ORDER = {"list", "tuple", "iter", "join", "extend"}
# These use up a generator at once, so it makes no difference that Monty's are lists.
_EXHAUSTS = {"sum", "list", "tuple", "set", "sorted", "max", "min", "dict", "join"}


def for_monty(tree: ast.Module, *, is_asserts: bool = False) -> ast.Module:
    """Changes the tree in place."""
    _Rewriter(tree, is_asserts).generic_visit(tree)
    return tree


def without_handlers(asserts: str) -> str:
    """The rewritten asserts, line for line, with nothing to catch the first exception."""
    lines = asserts.split("\n")
    for node in ast.walk(ast.parse(asserts)):
        match node:
            case ast.Try(handlers=[ast.ExceptHandler(name="_mw_error") as handler]):
                lines[node.lineno - 1] = " " * node.col_offset + "if True:"
                lines[handler.lineno - 1] = " " * node.col_offset + "else:"
    return "\n".join(lines)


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
            case ast.Call(func=ast.Name(id="bool")):
                node.args = list(map(self._tested, node.args))
        return node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Name(f"_mw_{node.id}", ast.Load()) if node.id in self._eager else node

    def visit_For(self, node: ast.For) -> ast.AST:
        self.generic_visit(node)
        node.iter = self._ordered(node.iter)
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.iter = self._ordered(node.iter)
        return node

    def visit_Starred(self, node: ast.Starred) -> ast.AST:
        self.generic_visit(node)
        node.value = self._ordered(node.value) if isinstance(node.ctx, ast.Load) else node.value
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
        if name in _EXHAUSTS and node.args and isinstance(node.args[0], ast.GeneratorExp):
            node.args[0] = ast.ListComp(node.args[0].elt, node.args[0].generators)
        self.generic_visit(node)
        if name in _SEES_ORDER and len(node.args) == 1:
            node.args[0] = self._ordered(node.args[0])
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
        """A handler could hide that Monty lacks something, so the harness hears what it catches."""
        self.generic_visit(node)
        if node.name != "_mw_error":
            node.type = node.type or ast.Name("BaseException", ast.Load())
            node.name = node.name or "_mw_caught_error"
            report = ast.Expr(_call("caught", ast.Name(node.name, ast.Load())))
            node.body.insert(0, ast.copy_location(report, node))
        return node
