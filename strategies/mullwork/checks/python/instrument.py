"""Rewriting asserts so that each reports to the harness, `_mw`.

An assert still raises as it does in Python. Where nothing could catch that, the failure is final,
so the harness records it and the next assert runs too, which gives the score.
"""

import ast
import re
from collections import defaultdict
from dataclasses import dataclass

from mullwork.checks.python.syntax import FUNCTIONS, last_name
from mullwork.core.types.errors import Refused

_TRUE, _FALSE = "a true value", "a false value"
_OPERATORS = {ast.Eq: "==", ast.NotEq: "==", ast.In: "in", ast.NotIn: "in"}


@dataclass(frozen=True)
class Site:
    """One assert, as it was written."""

    source: str
    line: int
    call: str = ""
    """A call inside the value that came, whose own value is kept too."""
    wants: str = ""
    """What the value must be, when the assert compares it with no other."""
    avoidable: bool = False
    """It is an `assert False`, which a right answer does not reach."""


def _report(method: str, *arguments: ast.expr | int | str) -> ast.Call:
    nodes = [a if isinstance(a, ast.expr) else ast.Constant(a) for a in arguments]
    return ast.Call(ast.Attribute(ast.Name("_mw", ast.Load()), method, ast.Load()), nodes, [])


def _tell(at: ast.AST, method: str, *arguments: ast.expr | int | str) -> ast.stmt:
    return ast.copy_location(ast.Expr(_report(method, *arguments)), at)


def _is_assertion(node: ast.expr) -> bool:
    """`self.assertEqual(…)`, `pytest.raises(…)` and their like."""
    if not isinstance(node, ast.Call):
        return False
    name, is_method = last_name(node), isinstance(node.func, ast.Attribute)
    return name in ("raises", "warns") or (
        is_method and name.startswith(("assert", "deprecated_call", "RaisesGroup"))
    )


def _always_fails(node: ast.stmt) -> bool:
    match node:
        case ast.Assert(test=ast.Constant(value=value)):
            return not value
        case ast.Raise(exc=ast.Name(id=name) | ast.Call(func=ast.Name(id=name))):
            return name == "AssertionError"
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=owner), attr="fail"))):
            return owner in ("pytest", "self")
    return False


def _may_catch(node: ast.AST) -> bool:
    if isinstance(node, ast.With | ast.AsyncWith):
        return any(last_name(item.context_expr) != "subTest" for item in node.items)
    return isinstance(node, ast.Try | ast.TryStar) and bool(node.handlers)


def _callee(statement: ast.Expr) -> ast.expr | None:
    match statement.value:
        case (
            ast.Await(value=ast.Call(func=callee))
            | ast.Call(func=ast.Attribute(ast.Name("asyncio"), "run"), args=[ast.Call(func=callee)])
            | ast.Call(func=callee)
        ):
            return callee
    return None


def _uncaught_functions(tree: ast.Module) -> set[str]:
    """The functions whose exceptions nothing can catch: tests, and what only those call."""
    defined, used, caught = set[str](), set[str](), set[str]()
    callees: dict[str, set[str]] = defaultdict(set)
    direct = set[ast.AST | None]()
    pending: list[tuple[ast.AST, str, bool]] = [(tree, "", False)]
    while pending:
        node, owner, guarded = pending.pop()
        if isinstance(node, FUNCTIONS):
            owner, guarded = node.name, False
            defined.add(owner)
            if any(last_name(each) != "parametrize" for each in node.decorator_list):
                caught.add(owner)
        elif isinstance(node, ast.Yield | ast.YieldFrom):
            caught.add(owner)
        elif isinstance(node, ast.Expr) and not guarded:
            direct.add(_callee(node))
        elif isinstance(node, ast.Name | ast.Attribute):
            used.add(last_name(node))
            (callees[owner] if node in direct else caught).add(last_name(node))
        guarded = guarded or _may_catch(node)
        pending += [(child, owner, guarded) for child in ast.iter_child_nodes(node)]
    queue = [*caught, *(name for name in defined - used if not name.startswith("test"))]
    while queue:
        defined.discard(name := queue.pop())
        queue += callees.pop(name, ())
    return defined


class Instrumenter(ast.NodeTransformer):
    def __init__(self, source: str, tree: ast.Module) -> None:
        self.sites: list[Site] = []
        self._lines = source.encode().split(b"\n")
        expects_failures = re.search("xfail|expectedFailure", source)
        self._uncaught = set() if expects_failures else _uncaught_functions(tree)
        self._final = True
        """Whether a failure at the statement being visited fails the check for certain."""
        self._in_helper = False
        self._asserted: ast.expr | None = None

    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt]:
        if isinstance(node, ast.stmt) and _always_fails(node):
            return self._failure(node, self._site(node, avoidable=True))
        outer = self._final, self._in_helper
        if isinstance(node, FUNCTIONS):
            self._final = node.name in self._uncaught
            self._in_helper = not node.name.startswith(("test", "check"))
        elif isinstance(node, ast.ClassDef | ast.TryStar):
            self._final = False
        visited: ast.AST | list[ast.stmt] = super().visit(node)
        self._final, self._in_helper = outer
        return visited

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return node

    def visit_Assert(self, node: ast.Assert) -> list[ast.stmt]:
        if isinstance(node.test, ast.Tuple) and node.test.elts:
            raise Refused(
                f"check.python asserts a tuple on line {node.lineno}, which is always true. "
                "Take the brackets away: assert condition, message"
            )
        index, node.test = self._condition(node, node.test)
        return self._continued(node, index, [node])

    def visit_ClassDef(self, node: ast.ClassDef) -> list[ast.stmt]:
        self.generic_visit(node)
        return [node, _tell(node, "share")]

    def visit_If(self, node: ast.If) -> ast.AST | list[ast.stmt]:
        last = node.body[-1]
        complains = isinstance(last, ast.Raise) and self._final and not self._in_helper
        if len(node.body) > 1 or node.orelse or not (complains or _always_fails(last)):
            return self.generic_visit(node)
        index, holds = self._condition(node, ast.UnaryOp(ast.Not(), node.test))
        node.test = ast.UnaryOp(ast.Not(), holds)
        return self._continued(node, index, [node])

    def visit_Try(self, node: ast.Try) -> ast.AST:
        """In `try: f(); assert False; except ValueError: pass`, the handler is the pass."""
        deliberate = any(h.type and "AssertionError" in ast.unparse(h.type) for h in node.handlers)
        blocks = [node.orelse] if deliberate or len(node.body) == 1 else [node.body, node.orelse]
        ends = [block for block in blocks if node.handlers and block and _always_fails(block[-1])]
        last = ends[0].pop() if ends else None
        index = self._site(node) if last else None
        body, node.body = self._block(node.body, _may_catch(node)), []
        self.generic_visit(node)
        node.body = body
        if last and index is not None:
            node.body.insert(0, _tell(node, "begin", index))
            node.orelse += self._failure(last, index, "nothing was raised")
            for handler in node.handlers:
                handler.body.insert(0, _tell(handler, "passed", index))
        return node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        self.generic_visit(node)
        node.body.insert(0, _tell(node, "handled"))
        return node

    def visit_With(self, node: ast.With | ast.AsyncWith) -> list[ast.stmt]:
        index = self._site(node) if any(_is_assertion(i.context_expr) for i in node.items) else None
        node.body = self._block(node.body, _may_catch(node))
        return [node, _tell(node, "handled")] if index is None else self._assertion(node, index)

    visit_AsyncWith = visit_With

    def visit_Expr(self, node: ast.Expr) -> ast.AST | list[ast.stmt]:
        index = self._site(node) if _is_assertion(node.value) else None
        self.generic_visit(node)
        return node if index is None else self._assertion(node, index)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if _is_assertion(node):
            node.args = [self._compared(argument, "== < - in !") for argument in node.args]
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.ops[0], ast.Is | ast.IsNot):
            operators = [_OPERATORS.get(type(op), "<") for op in node.ops]
            how = " ".join([*operators, "!"] if node is self._asserted else operators)
            node.left = self._compared(node.left, how)
            node.comparators = [self._compared(operand, how) for operand in node.comparators]
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Sub):
            node.left, node.right = self._compared(node.left, "-"), self._compared(node.right, "-")
        return node

    def _compared(self, node: ast.expr, how: str) -> ast.expr:
        """`how` lists the operators that the value meets, and "!" if their result is asserted."""
        plain = isinstance(node, ast.Starred) or last_name(node) == "approx" or _is_literal(node)
        return node if plain else _report("compared", node, how)

    def _block(self, body: list[ast.stmt], may_catch: bool) -> list[ast.stmt]:
        outer, self._final = self._final, self._final and not may_catch
        module = ast.Module(body, [])
        self.generic_visit(module)
        self._final = outer
        return module.body

    def _text(self, node: ast.stmt | ast.expr) -> str:
        lines = self._lines[node.lineno - 1 : node.end_lineno]
        if len(lines) == 1:
            lines = [lines[0][node.col_offset : node.end_col_offset]]
        else:
            lines = [lines[0][node.col_offset :], *lines[1:-1], lines[-1][: node.end_col_offset]]
        return " ".join(line.decode(errors="replace").strip() for line in lines)

    def _site(self, node: ast.stmt, avoidable: bool = False, **kept: str) -> int:
        self.sites.append(Site(self._text(node), node.lineno, avoidable=avoidable, **kept))
        return len(self.sites) - 1

    def _condition(self, node: ast.stmt, test: ast.expr) -> tuple[int, ast.expr]:
        got, wanted, wants = _sides(test)
        call = _inner_call(got)
        index = self._site(node, call=self._text(call) if call else "", wants=wants)
        holder, self._asserted = ast.Expr(test), test
        self.generic_visit(holder)
        _Keeper(index, {"got": got, "wanted": wanted, "call": call}).generic_visit(holder)
        return index, _report("holds", _report("begin", index), holder.value)

    def _failure(self, node: ast.stmt, index: int, *why: str) -> list[ast.stmt]:
        notice = _tell(node, "holds", _report("begin", index), 0, *why)
        return self._continued(node, index, [notice, node])

    def _assertion(self, node: ast.stmt, index: int) -> list[ast.stmt]:
        body = [_tell(node, "begin", index), node, _tell(node, "passed", index)]
        catches = re.search("raises|Raises", self.sites[index].source)
        return self._continued(node, index, [*body, _tell(node, "handled")] if catches else body)

    def _continued(self, node: ast.stmt, index: int, body: list[ast.stmt]) -> list[ast.stmt]:
        if not self._final:
            return body
        report = _tell(node, "continues", index, ast.Name("_mw_error", ast.Load()))
        handler = ast.ExceptHandler(ast.Name("BaseException", ast.Load()), "_mw_error", [report])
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
