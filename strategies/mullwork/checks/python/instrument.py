"""Rewriting asserts so that each reports to the harness, `_mw`, and the next one still runs."""

import ast
from dataclasses import dataclass

from mullwork.checks.python.syntax import FUNCTIONS
from mullwork.core.errors import Refused

_TRUE, _FALSE = "a true value", "a false value"


@dataclass(frozen=True)
class Site:
    """One assert, as it was written."""

    source: str
    line: int
    got: str = ""
    """The expression whose value is kept as "got"."""
    call: str = ""
    """A call inside that, whose value is kept too."""
    wants: str = ""
    """What "got" must be, when the assert keeps no value for that."""
    avoidable: bool = False
    """It is an `assert False`, which a right answer does not reach."""


def _report(method: str, *arguments: ast.expr | int | str) -> ast.Call:
    nodes = [a if isinstance(a, ast.expr) else ast.Constant(a) for a in arguments]
    return ast.Call(ast.Attribute(ast.Name("_mw", ast.Load()), method, ast.Load()), nodes, [])


def _tell(at: ast.AST, method: str, *arguments: ast.expr | int | str) -> ast.stmt:
    return ast.copy_location(ast.Expr(_report(method, *arguments)), at)


def _is_assertion(node: ast.expr) -> bool:
    """`self.assertEqual(…)`, `pytest.raises(…)` and their like."""
    name = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
    method = name.rpartition(".")[2]
    return method == "raises" or (method.startswith("assert") and method != name)


def _always_fails(node: ast.stmt) -> bool:
    match node:
        case ast.Assert(test=ast.Constant(value=value)):
            return not value
        case ast.Raise(exc=ast.Name(id=name) | ast.Call(func=ast.Name(id=name))):
            return name == "AssertionError"
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=owner), attr="fail"))):
            return owner in ("pytest", "self")
    return False


class Instrumenter(ast.NodeTransformer):
    def __init__(self, source: str) -> None:
        self.sites: list[Site] = []
        self._lines = source.encode().split(b"\n")
        self._in_try = False
        self._in_helper = False
        # Asserts that have their own wildcard may compare with it.
        self._wary = "__eq__" not in source and "ANY" not in source

    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt]:
        if isinstance(node, ast.stmt) and _always_fails(node):
            return self._failure(node, self._site(node, avoidable=True))
        if isinstance(node, FUNCTIONS):
            outer = self._in_try, self._in_helper
            self._in_try, self._in_helper = False, not node.name.startswith(("test", "check"))
            self.generic_visit(node)
            self._in_try, self._in_helper = outer
            return node
        visited: ast.AST | list[ast.stmt] = super().visit(node)
        return visited

    def visit_Assert(self, node: ast.Assert) -> list[ast.stmt]:
        if isinstance(node.test, ast.Tuple) and node.test.elts:
            raise Refused(
                f"check.python asserts a tuple on line {node.lineno}, which is always true. "
                "Take the brackets away: assert condition, message"
            )
        return self._assert(node, node.test, node.msg)

    def visit_ClassDef(self, node: ast.ClassDef) -> list[ast.stmt]:
        self.generic_visit(node)
        return [node, _tell(node, "share")]

    def visit_If(self, node: ast.If) -> ast.AST | list[ast.stmt]:
        last = node.body[-1]
        complains = isinstance(last, ast.Raise) and not (self._in_try or self._in_helper)
        if len(node.body) == 1 and not node.orelse and (complains or _always_fails(last)):
            return self._assert(node, ast.UnaryOp(ast.Not(), node.test), None)
        return self.generic_visit(node)

    def visit_Try(self, node: ast.Try) -> ast.AST:
        """In `try: f(); assert False; except ValueError: pass`, the handler is the pass."""
        ends = [block for block in (node.body, node.orelse) if block and _always_fails(block[-1])]
        ends = ends[:1] if node.handlers else []
        last = ends[0].pop() if ends else None
        index = self._site(node) if last else None
        node.body = self._guarded(node.body)
        body, node.body = node.body, []
        self.generic_visit(node)
        node.body = body
        if last and index is not None:
            node.body.insert(0, _tell(node, "begin", index))
            node.orelse.append(_tell(last, "failed", index, "nothing was raised"))
            for handler in node.handlers:
                handler.body.insert(0, _tell(handler, "passed", index))
        return node

    def visit_With(self, node: ast.With) -> ast.AST | list[ast.stmt]:
        index = self._site(node) if any(_is_assertion(i.context_expr) for i in node.items) else None
        node.body = self._guarded(node.body) if index is not None else self._block(node.body)
        return (
            node if index is None else self._wrap(node, index, [node, _tell(node, "passed", index)])
        )

    def visit_Expr(self, node: ast.Expr) -> ast.AST | list[ast.stmt]:
        if not _is_assertion(node.value):
            return self.generic_visit(node)
        index = self._site(node)
        self.generic_visit(node)
        return self._wrap(node, index, [node, _tell(node, "passed", index)])

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if _is_assertion(node):
            node.args = [self._vetted(argument) for argument in node.args]
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.ops[0], ast.Is | ast.IsNot):
            node.left = self._vetted(node.left)
            node.comparators = [self._vetted(operand) for operand in node.comparators]
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Sub):
            node.left, node.right = self._vetted(node.left), self._vetted(node.right)
        return node

    def _vetted(self, node: ast.expr) -> ast.expr:
        plain = isinstance(node, ast.Starred) or _is_literal(node)
        return _report("vet", node) if self._wary and not plain else node

    def _block(self, body: list[ast.stmt]) -> list[ast.stmt]:
        module = ast.Module(body, [])
        self.generic_visit(module)
        return module.body

    def _guarded(self, body: list[ast.stmt]) -> list[ast.stmt]:
        """A block whose exceptions the caller means to handle."""
        outer, self._in_try = self._in_try, True
        body = self._block(body)
        self._in_try = outer
        return body

    def _site(self, node: ast.stmt, avoidable: bool = False, **kept: str) -> int:
        lines = self._lines[node.lineno - 1 : node.end_lineno]
        lines[-1] = lines[-1][: node.end_col_offset]
        lines[0] = lines[0][node.col_offset :]
        source = " ".join(line.decode(errors="replace").strip() for line in lines)
        self.sites.append(Site(source, node.lineno, avoidable=avoidable, **kept))
        return len(self.sites) - 1

    def _failure(self, node: ast.stmt, index: int) -> list[ast.stmt]:
        return [_tell(node, "begin", index), _tell(node, "failed", index)]

    def _assert(self, node: ast.stmt, test: ast.expr, message: ast.expr | None) -> list[ast.stmt]:
        index = len(self.sites)
        got, wanted, wants = _sides(test)
        call = _inner_call(got)
        self._site(node, got=ast.unparse(got), call=ast.unparse(call) if call else "", wants=wants)
        holder = ast.Expr(test)
        _Keeper(index, {"got": got, "wanted": wanted, "call": call}).generic_visit(holder)
        self.generic_visit(holder)
        failed = _tell(node, "failed", index, *([message] if message else []))
        branch = ast.If(holder.value, [_tell(node, "passed", index)], [failed])
        return self._wrap(node, index, [ast.copy_location(branch, node)])

    def _wrap(self, node: ast.stmt, index: int, body: list[ast.stmt]) -> list[ast.stmt]:
        body = [_tell(node, "begin", index), *body]
        if self._in_try:
            return body
        raised = _tell(node, "raised", index, ast.Name("_mw_error", ast.Load()))
        handler = ast.ExceptHandler(ast.Name("Exception", ast.Load()), "_mw_error", [raised])
        return [ast.copy_location(ast.Try(body, [handler], [], []), node)]


def _is_literal(node: ast.expr) -> bool:
    return not any(isinstance(child, ast.Name) for child in ast.walk(node))


def _sides(test: ast.expr) -> tuple[ast.expr, ast.expr | None, str]:
    """What came; what it must equal, if anything; else, in words, what it must be."""
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=ast.Compare(ops=[ast.NotEq()]) as differs):
            return differs.left, differs.comparators[0], ""
        case ast.Compare(left=left, ops=[op], comparators=[right]):
            swap = _is_literal(left) or ast.unparse(left).startswith(("expected", "want"))
            got, other = (right, left) if swap else (left, right)
            return got, other if isinstance(op, ast.Eq | ast.Is) else None, ""
        case ast.Compare(left=left, comparators=[middle, *_]):
            return middle if _is_literal(left) else left, None, ""
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return operand, None, _FALSE
    return test, None, _TRUE


def _inner_call(got: ast.expr) -> ast.expr | None:
    """In `abs(mean(xs) - 2)`, the value worth showing is that of `mean(xs)`."""
    inner = got
    while True:
        match inner:
            case ast.Call(
                func=ast.Name(id="abs" | "len" | "sorted" | "round" | "set"), args=[x, *_]
            ):
                inner = x
            case ast.Call(func=ast.Attribute(attr="isclose" | "fabs"), args=[x, *_]):
                inner = x
            case ast.BinOp(left=x) | ast.Subscript(value=x):
                inner = x
            case _:
                return inner if inner is not got and isinstance(inner, ast.Call) else None


class _Keeper(ast.NodeTransformer):
    def __init__(self, index: int, kept: dict[str, ast.expr | None]) -> None:
        self._index = index
        self._slots = {id(node): slot for slot, node in kept.items() if node}

    def visit(self, node: ast.AST) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node, ast.expr) and id(node) in self._slots:
            return _report("keep", self._index, self._slots[id(node)], node)
        return node
