"""Calling the test functions in the asserts, as a test runner would."""

import ast

from mullwork.checks.python.syntax import FUNCTIONS, names_in
from mullwork.core.errors import Refused

Function = ast.FunctionDef | ast.AsyncFunctionDef


def with_tests_called(tree: ast.Module) -> ast.Module:
    """Add a call of each test that has not been called by the end."""
    used = names_in([tree])
    calls: list[str] = []
    for node in tree.body:
        if _is_test(node) and isinstance(node, FUNCTIONS):
            if not (_needed(node) and node.name in used):
                calls += _call(node, node.name, [], [], _needed(node))
        elif isinstance(node, ast.ClassDef):
            calls += _method_calls(node)
    _WithoutMain().generic_visit(tree)
    for statement in ast.parse("\n".join(calls)).body:
        tree.body.append(ast.increment_lineno(statement, 10**6))
    return tree


def _is_test(node: ast.AST) -> bool:
    return isinstance(node, FUNCTIONS) and node.name.startswith("test")


def _needed(test: Function) -> list[str]:
    arguments = [*test.args.posonlyargs, *test.args.args]
    return [argument.arg for argument in arguments[: len(arguments) - len(test.args.defaults)]]


def _method_calls(case: ast.ClassDef) -> list[str]:
    is_unittest = any(ast.unparse(base).endswith("TestCase") for base in case.bases)
    if not is_unittest and not case.name.startswith("Test"):
        return []
    methods = [node for node in case.body if isinstance(node, FUNCTIONS)]
    names = {method.name for method in methods}
    before = [
        f"_mw_case.{name}()" for name in ("setUpClass", "setUp", "setup_method") if name in names
    ]
    after = [f"_mw_case.{name}()" for name in ("tearDown", "teardown_method") if name in names]
    calls = []
    for test in filter(_is_test, methods):
        setup = [f"_mw_case = {case.name}()", *before]
        calls += _call(test, f"_mw_case.{test.name}", setup, after, _needed(test)[1:])
    return calls


def _call(
    test: Function, callee: str, before: list[str], after: list[str], needed: list[str]
) -> list[str]:
    loops, given = _parameters(test)
    if missing := [name for name in needed if name not in given and not test.decorator_list]:
        raise Refused(
            f"check.python: {test.name}() needs the argument {missing[0]!r}, and the sandbox has "
            "no fixtures. Call it yourself, or run pytest through check.command."
        )
    key = f"{test.name}:{test.lineno}"
    test.body.insert(0, ast.copy_location(ast.parse(f"_mw.called.add({key!r})").body[0], test))
    call = f"{callee}({', '.join(f'{name}=_mw_{name}' for name in given)})"
    if isinstance(test, ast.AsyncFunctionDef):
        before, call = ["import asyncio as _mw_asyncio", *before], f"_mw_asyncio.run({call})"
    heads = [f"if {key!r} not in _mw.called:", *loops]
    body = ["try:", *(f" {line}" for line in (*before, call, *after))]
    body += ["except Exception as _mw_error:", " _mw.raised(None, _mw_error)"]
    lines = [" " * depth + head for depth, head in enumerate(heads)]
    return lines + [" " * len(heads) + line for line in body]


def _parameters(test: Function) -> tuple[list[str], list[str]]:
    """Take the `parametrize` marks off a test, as loops and the names that they bind."""
    loops, given = [], []
    for mark in list(test.decorator_list):
        match mark:
            case ast.Call(func=ast.Attribute(attr="parametrize"), args=[names, cases, *_]):
                listed = [n.value for n in ast.walk(names) if isinstance(n, ast.Constant)]
                bound = ",".join(map(str, listed)).replace(",", " ").split()
                targets = ", ".join(f"_mw_{name}" for name in bound)
                loops.append(f"for {targets} in {ast.unparse(cases)}:")
                given += bound
                test.decorator_list.remove(mark)
    return loops, given


class _WithoutMain(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        starts = ("unittest.main(", "pytest.main(", "sys.exit(pytest.main(")
        return ast.copy_location(ast.Pass(), node) if ast.unparse(node).startswith(starts) else node
