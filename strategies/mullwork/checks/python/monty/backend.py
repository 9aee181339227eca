"""Monty's limits: what to refuse, and which of its errors not to blame on the answer."""

import ast
import builtins
import collections
import datetime
import decimal
import re
import sys
import types
from collections.abc import Iterable, Sequence, Set
from importlib import import_module
from pathlib import Path

from anyio import to_thread

from mullwork.checks.python.backend import Backend
from mullwork.checks.python.monty import rewrite
from mullwork.checks.python.pool import Event, SandboxJob
from mullwork.checks.python.syntax import (
    PYTEST_CALLS,
    Rewritten,
    last_name,
    required_arguments,
    try_parse,
)
from mullwork.core.types.errors import Refused

_OF_PYTEST = {"approx", "raises", "mark", "parametrize", "param", "fail", "main"}
_UNSUPPORTED = re.compile(
    r"pytest_\w+|pytestmark|__test__|(?:setup|teardown)_(?:function|class|module)"
    r"|(?:setUp|tearDown)Module"
)
_BUILT_IN_MODULES = {
    "asyncio", "base64", "binascii", "collections", "copy", "dataclasses", "datetime", "decimal",
    "functools", "itertools", "json", "math", "os", "pathlib", "random", "re", "sys", "time",
    "typing", "unicodedata",
}  # fmt: skip
_READS = {"open", "read_text", "read_bytes"}
_MONTY_ERRORS = re.compile(
    r"(?i).*(?:monty|not yet|not (?:currently )?supported(?! between)|not implemented)"
    r"|(?:ImportError|OverflowError|SyntaxError|RuntimeError|PatternError|re\.PatternError):"
)
# Monty's builtins take fewer arguments and types than CPython's, so only these are trusted.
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
_IGNORED_BY_MONTY = {
    "__bool__", "__ne__", "__format__", "__setattr__", "__getattr__", "__delattr__",
    "__getattribute__", "__del__", "__new__", "__slots__", "__get__", "__set__", "__set_name__",
    "__init_subclass__", "__copy__", "__deepcopy__", "__reversed__", "__missing__", "__iadd__",
}  # fmt: skip


class MontyBackend(Backend):
    """Rewrites the code that Monty would run wrongly, and refuses or doubts what it cannot."""

    package = "pydantic-monty"
    description = "pydantic-monty, which runs a part of Python (Python 3.12+ gets the whole)"
    name = "the sandbox on Python 3.11"
    upgrade_hint = " (Python 3.12+ has a fuller one)"
    workaround = rewrite.WORKAROUND
    engine = str(Path(__file__).with_name("engine.py"))

    def validate_asserts(
        self, nodes: Sequence[ast.AST], used: Set[str], edited_modules: Set[str], has_conftest: bool
    ) -> None:
        lacking = [f"an edited module named {name}" for name in edited_modules & _BUILT_IN_MODULES]
        lacking += ["conftest.py"] if has_conftest else []
        lacking += _unsupported(nodes, used)
        if what := next(iter(lacking), None) or _runs_differently(nodes):
            raise Refused(f"check.python uses {what}, which {self.name} lacks. {self.workaround}")

    def rewrite_asserts(self, tree: ast.Module, answer_modules: Set[str]) -> None:
        rewrite.rewrite_asserts(tree, answer_modules)

    def rewrite_code(self, texts: dict[str, str]) -> tuple[dict[str, Rewritten], str | None]:
        sources, doubt = super().rewrite_code(texts)
        for name, text in texts.items():
            if name.endswith((".py", "<answer>")) and (tree := try_parse(text)):
                doubt = doubt or _runs_differently(ast.walk(tree))
                sources[name] = Rewritten.of(rewrite.rewrite_code(tree, name), text)
        return sources, doubt

    def test_names(self, texts: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(re.findall(r"\b[Tt]est\w*", "\n".join(texts))))

    async def run(self, request: SandboxJob) -> list[Event]:
        """Monty gives a traceback only for an uncaught exception, so run again without handlers."""
        events = await self.pool.run(request)
        first = next((event for event in events if event.kind == "raised"), None)
        if first and not first.frames:
            asserts = await to_thread.run_sync(
                rewrite.without_handlers, request["asserts"], abandon_on_cancel=True
            )
            for event in await self.pool.run(request | {"raising": True, "asserts": asserts}):
                if event.kind == "stopped" and event.error == first.error:
                    traced = first.model_copy(update={"frames": event.frames})
                    return [traced if each is first else each for each in events]
        return events

    def _lacks(self, event: Event, sources: str) -> bool:
        if event.message and event.message in sources:  # The code raised it itself.
            return False
        match event.error:
            case "NameError":
                names = re.findall(r"'(\w+)'", event.message)
                return any(hasattr(builtins, name) for name in names)
            case "AttributeError":
                return _cpython_may_have(event.message, sources)
            case "TypeError":
                if "'float' object cannot be" in event.message and "timedelta" in sources:
                    return True
                call = _WRONG_CALL.match(event.message)
                own_call = call and f"def {call[1]}(" in sources
                return not (own_call or _TRUE_TYPE_ERRORS.match(event.message))
            case "ImportError" if re.search(r"\(/.*\.py\)", event.message):  # From a task's file.
                return False
            case "RecursionError":  # Monty recurses much less deeply through a builtin like any().
                return bool(re.search(r"_mw_flat_map|\bmap\(|\bkey=|cache|def __(?!init)", sources))
        return bool(_MONTY_ERRORS.match(event.exception))


def _unsupported(nodes: Sequence[ast.AST], used: Set[str]) -> list[str]:
    lacking = []
    classes = {node.name for node in nodes if isinstance(node, ast.ClassDef)}
    has_test_class = any(name.startswith("Test") for name in used | classes)
    for node in nodes:
        match node:
            case ast.Attribute(value=owner, attr=name) if last_name(owner) in ("pytest", "mark"):
                is_pytest = last_name(owner) == "pytest" or "pytest" in used
                lacking += [f"pytest's {name}"] if is_pytest and name not in _OF_PYTEST else []
            case ast.ImportFrom(module="pytest"):
                lacking += [f"pytest's {a.name}" for a in node.names if a.name not in _OF_PYTEST]
            case ast.FunctionDef(name=name) | ast.Name(id=name) if _UNSUPPORTED.fullmatch(name):
                lacking.append(name)
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) if name not in used:
                lacking += [f"fixtures, such as {each}" for each in _fixtures(node)]
            # Tests could be given names that are not in the source, and so not be found.
            case ast.Call(func=ast.Name(id="setattr" | "type" as name), args=[_, _, _]):
                lacking += [f"{name}() beside a test class"] if has_test_class else []
            # The sandbox's copy of a Python file is rewritten.
            case ast.Constant(value=str(text)) if text.endswith(".py") and used & _READS:
                lacking.append(f"the text of {text}")
            case ast.Attribute(attr="__file__"):
                lacking.append("a module's __file__")
    return lacking


def _fixtures(test: ast.FunctionDef | ast.AsyncFunctionDef) -> list[str]:
    marks = test.decorator_list
    if not PYTEST_CALLS.match(test.name) or any(last_name(m) != "parametrize" for m in marks):
        return []
    given = re.findall(r"\w+", " ".join(ast.unparse(mark) for mark in marks))
    return [name for name in required_arguments(test) if name not in (*given, "self")]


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


def _runs_differently(nodes: Iterable[ast.AST]) -> str | None:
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
