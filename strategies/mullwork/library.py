"""Running a strategy from Python, with no server."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import anyio

from mullwork.catalog import BUILT_IN
from mullwork.checks import Checks
from mullwork.checks.command import Commands
from mullwork.core.registry import Registry, Runtime, instance_of, normalize_name
from mullwork.core.result import Result
from mullwork.core.runner.run import Run
from mullwork.core.strategy import Strategy
from mullwork.core.text import fix_surrogates, map_strings
from mullwork.core.types.budget import Budget
from mullwork.core.types.check import Check, CheckFunction
from mullwork.core.types.job import Job
from mullwork.core.types.messages import Message
from mullwork.core.types.model import Embedder, Model
from mullwork.core.types.tool import Tool
from mullwork.core.types.track_record import InMemory
from mullwork.core.types.validation import validate
from mullwork.job_files import in_workspace
from mullwork.models import Models, Profile
from mullwork.sandbox import Command, Sandbox
from mullwork.tools import LocalTools, as_tool
from mullwork.workspace import Workspace

AnyStrategy = str | Strategy | type[Strategy]
AnyCheck = Check | Mapping[str, Any] | CheckFunction | None


class _WithObjects:
    """Model objects, such as fakes, in front of the profiles and the environment's model."""

    def __init__(self, models: Models, objects: Mapping[str | None, Model]) -> None:
        self._models = models
        self._objects = objects

    def get(self, name: str | None) -> Model:
        return self._objects[name] if name in self._objects else self._models.get(name)

    def embedder(self) -> Embedder | None:
        return self._models.embedder()


class Engine:
    """Keeps connections, sandboxes, embedded models and the track record for several runs."""

    def __init__(
        self,
        *,
        models: Mapping[str, Model | Profile] = {},
        strategies: Iterable[Strategy | type[Strategy]] = (),
        workspace: str | Path = ".",
        commands: Mapping[str, Sequence[str]] = {},
    ) -> None:
        self._models = Models({n: each for n, each in models.items() if isinstance(each, Profile)})
        self._objects = {n: each for n, each in models.items() if not isinstance(each, Profile)}
        self._strategies = list(strategies)
        self._workspace = Workspace(Path(workspace))
        named = {name: validate(Command, {"run": run}, name) for name, run in commands.items()}
        commands_here = Commands(self._workspace, named, Sandbox(), None)
        self._commands, self._copies = commands_here if named else None, commands_here.copies
        self._checks = Checks(self._commands)
        self._cache: dict[str, Any] = {}
        self._records = InMemory()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        with anyio.CancelScope(shield=True):
            await self._checks.aclose()
            await self._models.aclose()

    async def run(self, using: AnyStrategy, task: str, /, **arguments: Any) -> Result:
        """Takes the arguments of `prepare`. Raises Refused if they cannot work."""
        return await (await self.prepare(using, task, **arguments)).execute()

    async def prepare(
        self,
        using: AnyStrategy,
        task: str,
        /,
        *,
        system: str | None = None,
        messages: Sequence[Message | Mapping[str, str]] = (),
        files: str | Sequence[str] = (),
        edit: str | Sequence[str] = (),
        each: str | None = None,
        check: AnyCheck = None,
        holdout: AnyCheck = None,
        budget: Budget | Mapping[str, float] | None = None,
        model: str | Model | None = None,
        tools: Sequence[str | Tool | Callable[..., Any]] | None = None,
        **options: Any,
    ) -> Run:
        """A run that has not begun, for those who want to cancel it or read its journal."""
        files, edit = ([given] if isinstance(given, str) else given for given in (files, edit))
        tools = [tools] if isinstance(tools, str) else tools
        registry = Registry([*BUILT_IN, *self._strategies])
        own = [
            t if isinstance(t, Tool) else as_tool(t) for t in tools or () if not isinstance(t, str)
        ]
        names = [*(t for t in tools or () if isinstance(t, str)), *(t.spec.name for t in own)]
        objects = dict[str | None, Model](self._objects.items())
        if not isinstance(model, str | None):
            objects[None], model = model, None
        texts = {
            "task": {"text": task, "system": system, "messages": messages},
            "check": {"function": check} if callable(check) else check,
            "holdout": {"function": holdout} if callable(holdout) else holdout,
        }
        values = {
            "strategy": _register(registry, using),
            "options": options,
            "budget": budget or {},
            "model": model,
            "tools": None if tools is None else names,
        }
        job = validate(Job, values | map_strings(texts, fix_surrogates), "mullwork")
        runtime = Runtime(
            _WithObjects(self._models, objects),
            registry,
            self._checks,
            LocalTools(self._workspace, own, self._checks.run_python),
            self._commands,
            ceiling=Budget(),
            cache=self._cache,
            copies=self._copies,
            records=self._records,
        )
        job = await in_workspace(job, runtime, self._workspace, files, edit, each)
        return Run(job, runtime)


def _register(registry: Registry, using: AnyStrategy) -> str:
    """The name under which the registry knows a strategy that may be given as an object."""
    if isinstance(using, str):
        return using
    strategy = instance_of(using)
    name = strategy.name
    while normalize_name(name) in map(normalize_name, registry.names):
        name += "_"
    registry.add(strategy, name)
    return name


async def run(
    using: AnyStrategy,
    task: str,
    /,
    *,
    workspace: str | Path = ".",
    **arguments: Any,
) -> Result:
    """Run one strategy, by default on the environment's model. See `Engine.prepare`."""
    async with Engine(workspace=workspace) as engine:
        return await engine.run(using, task, **arguments)


def run_sync(using: AnyStrategy, task: str, /, **arguments: Any) -> Result:
    """`run`, for code that is not async."""
    return anyio.run(partial(run, using, task, **arguments))
