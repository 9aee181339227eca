"""Telling an error that the sandbox causes from one that the answer does."""

import ast
import builtins
import collections
import datetime
import decimal
import re
import sys
import types
from collections.abc import Iterable, Iterator
from importlib import import_module

from mullwork.checks.python.pool import Event
from mullwork.checks.python.syntax import try_parse

_IN_EITHER = re.compile(
    r"(?:ModuleNotFoundError|SandboxError|OSError|FileNotFoundError|PermissionError|EOFError"
    r"|Connection\w*Error|URLError|gaierror|UnsupportedOperation|ZoneInfoNotFoundError"
    r"|SyntaxError(?=: .*(?:<asserts>|\.py), line)):"
    r"|.*(?:can't start new thread|running event loop|ssize_t|C long|index-sized integer"
    r"|[Nn]etwork(?:ing)? (?:is )?(?:not |dis))"
)
_MONTY_SAYS_SO = re.compile(
    r"(?i).*(?:monty|not yet|not (?:currently )?supported(?! between)|not implemented)"
    r"|(?:ImportError|OverflowError|SyntaxError|RuntimeError|PatternError|re\.PatternError):"
)
_PLAIN = r"(?:NoneType|int|float|bool|str|list|tuple|dict|set)"
# Monty's builtins take fewer arguments and types than CPython's, so only these are believed.
_TRUE_TYPE_ERRORS = re.compile(
    r".*(?:NoneType|unhashable type|can only concatenate|indices must be|can't multiply sequence"
    r"|'(?:int|float|bool)' (?:object )?(?:is not|has no len)|cannot unpack non-iterable"
    r"|'(?:str|list|tuple|dict|set)' object (?:is not callable|cannot be interpreted)"
    r"|'float' object cannot be interpreted|'(?:str|tuple)' object does not support item"
    r"|'(?:int|float|str|list)' and '(?:int|float|str|list)'|expected str instance)"
)
_WRONG_CALL = re.compile(r"(?:\w+\.)*(\w+)\(\) (?:missing|takes|got) ")
_NO_ATTRIBUTE = re.compile(
    r"(module |type object )?'([\w.]+)' (?:object )?has no attribute '(\w+)'"
)
_KNOWN_TYPES = {
    **{name: kind for name, kind in vars(builtins).items() if isinstance(kind, type)},
    **{kind.__name__: kind for kind in (collections.deque, collections.Counter, decimal.Decimal)},
    **{kind.__name__: kind for kind in (datetime.date, datetime.datetime, datetime.timedelta)},
    "NoneType": types.NoneType,
}
_SAFE_TO_IMPORT = {"math", "re", "itertools", "collections", "functools", "json", "random"}
_EXITS = re.compile(r"SystemExit:|NameError: name '(?:exit|quit)'|.*no attribute '_?exit'")

_IGNORED_BY_MONTY = {
    "__bool__", "__ne__", "__format__", "__setattr__", "__getattr__", "__delattr__",
    "__getattribute__", "__del__", "__new__", "__slots__", "__get__", "__set__", "__set_name__",
    "__init_subclass__", "__copy__", "__deepcopy__", "__reversed__", "__missing__", "__iadd__",
}  # fmt: skip
_ENDLESS = re.compile(r"(?:itertools\.)?(?:count|cycle|repeat)")
_PRYING = {
    "_getframe", "currentframe", "f_back", "f_globals", "f_locals", "f_builtins", "tb_frame",
    "gi_frame", "cr_frame", "__globals__", "__closure__", "__subclasses__", "_eryx",
    "_mw", "_pytest",
}  # fmt: skip


def is_exit(event: Event) -> bool:
    return bool(_EXITS.match(f"{event.error}: {event.message}"))


def is_gap(event: Event, sources: str, is_monty: bool) -> bool:
    """Whether the error may well not have happened on an ordinary Python."""
    error = f"{event.error}: {event.message}"
    if is_exit(event):
        return False
    if _IN_EITHER.match(error):
        return True
    if not is_monty:
        return event.error == "AttributeError" and event.message.startswith("module 'os'")
    if event.message and event.message in sources:  # The code raised it, in its own words.
        return False
    match event.error:
        case "NameError":
            return any(hasattr(builtins, name) for name in re.findall(r"'(\w+)'", event.message))
        case "AttributeError":
            return _cpython_may_have(event.message, sources)
        case "TypeError":
            if "'float' object cannot be" in event.message and "timedelta" in sources:
                return True
            call = _WRONG_CALL.match(event.message)
            own_call = call and f"def {call[1]}(" in sources
            return not (own_call or _TRUE_TYPE_ERRORS.match(event.message))
        case "ImportError" if re.search(r"\(/.*\.py\)", event.message):  # From a file of the task.
            return False
        case "RecursionError":  # Through a builtin, such as any(), Monty recurses much less deeply.
            return bool(re.search(r"_mw_flat_map|\bmap\(|\bkey=|cache|def __(?!init)", sources))
    return bool(_MONTY_SAYS_SO.match(error))


def _cpython_may_have(message: str, sources: str) -> bool:
    if not (match := _NO_ATTRIBUTE.match(message)):
        return True
    kind, owner, attribute = match.groups()
    if kind == "module ":
        if owner in _SAFE_TO_IMPORT:
            return hasattr(import_module(owner), attribute)
        return owner in sys.stdlib_module_names
    if owner in _KNOWN_TYPES:
        return hasattr(_KNOWN_TYPES[owner], attribute)
    return attribute.startswith("__") or f"class {owner}" not in sources or "__get" in sources


def differs_in_monty(nodes: Iterable[ast.AST]) -> str | None:
    """Something in the code that Monty runs without complaint, but not as CPython does."""
    for node in nodes:
        match node:
            case ast.FunctionDef(name=name) | ast.Name(id=name) if name in _IGNORED_BY_MONTY:
                return name
            case ast.Call(func=ast.Name(id="hasattr" | "getattr" as name), args=[_, attribute, *_]):
                if not isinstance(attribute, ast.Constant) or _of_a_builtin(str(attribute.value)):
                    return f"{name}()"
            case ast.GeneratorExp() if any(isinstance(n, ast.NamedExpr) for n in ast.walk(node)):
                return ":= in a generator expression"
    return None


def _of_a_builtin(attribute: str) -> bool:
    return attribute.startswith("__") or any(hasattr(k, attribute) for k in _KNOWN_TYPES.values())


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


def prying(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """The names by which code could reach the harness."""
    for node in nodes:
        match node:
            case (
                ast.Attribute(attr=name)
                | ast.alias(name=name)
                | ast.Constant(value=str(name))
                | ast.ImportFrom(module=str(name))
            ) if name.partition(".")[0] in _PRYING:
                yield name
