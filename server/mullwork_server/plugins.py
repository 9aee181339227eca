"""Strategies that others wrote: those of the config, and those of installed packages."""

import hashlib
import importlib
import importlib.util
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial, reduce
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from mullwork.core.registry import Registry, instance_of, normalize_name
from mullwork.core.strategy import Strategy
from mullwork.core.types.errors import MullworkError, Refused, unknown_name
from mullwork_server.calls.common_arguments import COMMON_ARGUMENTS
from mullwork_server.config import Config

GROUP = "mullwork.strategies"
RESERVED_NAMES = ("get_run", "cancel_run", "resume_run")
"""The server's own tools. No plug-in or recipe may take one of these names."""


def require_not_reserved(name: str) -> None:
    if normalize_name(name) in RESERVED_NAMES:
        raise Refused(f"The name {name!r} belongs to one of the server's own tools.")


def add_plugins(registry: Registry, config: Config) -> dict[str, str]:
    """Register each plug-in that works. Returns what is wrong with the others, by name."""
    sources: list[tuple[str, str, Callable[[], object]]] = [
        (name, f"strategies.{name} in {config.path}", partial(_load, target, config))
        for name, target in config.strategies.items()
    ]
    sources += [
        (point.name, f"the entry point {point.value}", point.load)
        for point in entry_points(group=GROUP)
    ]
    broken = {}
    for name, origin, load in sources:
        try:
            with _stdout_to_stderr():
                require_not_reserved(name)
                strategy = instance_of(load())
                _require_usable_options(strategy)
                registry.add(strategy, name)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # It is other people's code, and may call sys.exit.
            kind = "" if isinstance(error, MullworkError) else f"{type(error).__name__}: "
            reason = " ".join(f"{kind}{error}".split())[:500]
            broken[name] = f"The strategy {name!r} ({origin}) was skipped. {reason}"
    return broken


def _load(target: str, config: Config) -> object:
    source, _, attribute = target.strip().rpartition(":")
    if not source or not all(part.isidentifier() for part in attribute.split(".")):
        raise Refused('Write "package.module:Name" or "path/to/file.py:Name".')
    is_file = source.endswith(".py")
    module = _from_file(config.locate(source)) if is_file else importlib.import_module(source)
    first = attribute.partition(".")[0]
    if not hasattr(module, first):
        offered = [name for name, value in vars(module).items() if _is_strategy(value)]
        raise Refused(unknown_name("attribute", first, offered))
    return reduce(getattr, attribute.split("."), module)


def _is_strategy(value: object) -> bool:
    return issubclass(value if isinstance(value, type) else type(value), Strategy)


def _from_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise Refused(f"There is no file {path}.")
    # The name is its own, so that a file called json.py does not stand in for the real module.
    digest = hashlib.sha256(os.fsencode(path.resolve()) + path.read_bytes()).hexdigest()
    name = f"mullwork_plugin_{digest[:12]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        # Pydantic and dataclasses look a class's module up while it is being defined.
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _require_usable_options(strategy: Strategy) -> None:
    fields = strategy.Options.model_fields
    names = {*fields, *(field.alias for field in fields.values() if field.alias)}
    if taken := sorted(names & COMMON_ARGUMENTS):
        raise Refused(f"Its option `{taken[0]}` is an argument of every tool. Rename the option.")
    try:
        strategy.Options.model_json_schema()
    except Exception as error:
        reason = str(error).partition("\n")[0]
        raise Refused(f"Its Options cannot be given as JSON: {reason}") from None
    # An instance's presets can be tried now, unless a call has yet to complete them.
    if not any(field.is_required() for field in fields.values()):
        strategy.for_run({})


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """Stdout may carry the protocol. Extensions and child processes write to the descriptor."""
    stream = sys.stdout
    stream.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        stream.flush()
        os.dup2(kept, 1)
        os.close(kept)
