"""Annotations that fail before Python 3.14. The sandboxes, like 3.14, do not evaluate them."""

import ast
import builtins
from collections.abc import Iterable, Iterator, Set

from mullwork.checks.python.syntax import DEFINITIONS, FUNCTIONS, IMPORTS, last_name, names_in


def undefined_in_annotations(tree: ast.Module, given: Set[str]) -> Iterator[ast.Name]:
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
