"""The engine: from Python arguments to a run, with what is costly to start kept between runs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import anyio

from mullwork.bridge import McpServer
from mullwork.catalog import BUILT_IN
from mullwork.checks import Checks
from mullwork.checks.command import Commands
from mullwork.core.journal import Journal
from mullwork.core.registry import Registry, Runtime, instance_of, normalize_name
from mullwork.core.result import Result
from mullwork.core.runner.run import Run
from mullwork.core.strategy import Strategy
from mullwork.core.text import fix_surrogates, map_strings
from mullwork.core.types.budget import Budget
from mullwork.core.types.check import Check, CheckFunction
from mullwork.core.types.errors import Refused
from mullwork.core.types.job import Job, Setup
from mullwork.core.types.messages import Message
from mullwork.core.types.model import Model
from mullwork.core.types.tool import Tool
from mullwork.core.types.track_record import InMemory
from mullwork.core.types.validation import validate
from mullwork.follow_up import CHECKS, Arguments, carried, following, refuse_if_too_long
from mullwork.job_files import in_workspace
from mullwork.library.conversation import Conversation, FollowableRun, conversation_of
from mullwork.library.models import EngineModels, RunModels
from mullwork.library.streaming import Stream, open_stream
from mullwork.library.tool_servers import ToolServers
from mullwork.library.tools import RunTools
from mullwork.models import Profile
from mullwork.sandbox import Command, Sandbox
from mullwork.tools import LocalTools
from mullwork.workspace import Inputs, Workspace

AnyStrategy = str | Strategy | type[Strategy]
AnyCheck = Check | Mapping[str, Any] | CheckFunction | None
AnyTool = str | Tool | McpServer | Callable[..., Any]
_COMMON = (
    "task",
    "system",
    "messages",
    "files",
    "edit",
    "each",
    "rows",
    *CHECKS,
    "budget",
    "model",
    "tools",
)
"""The arguments that are not a strategy's options."""


class Engine:
    """Keeps connections, sandboxes, embedded models and the track record for several runs."""

    def __init__(
        self,
        *,
        models: Mapping[str, Model | Profile] = {},
        strategies: Iterable[Strategy | type[Strategy]] = (),
        workspace: str | Path = ".",
        commands: Mapping[str, Sequence[str]] = {},
        mcp_servers: Mapping[str, McpServer | Mapping[str, Any]] = {},
    ) -> None:
        self._models = EngineModels(models)
        self._servers = ToolServers(mcp_servers)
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
        await self.aclose()

    async def aclose(self) -> None:
        """End its tool servers, sandboxes and connections. For use without `async with`."""
        with anyio.CancelScope(shield=True):
            await self._servers.aclose()
            await self._checks.aclose()
            await self._models.aclose()

    async def run(self, using: AnyStrategy, task: str, /, **arguments: Any) -> Result:
        """Takes the arguments of `prepare`. Raises Refused if they cannot work."""
        return await (await self.prepare(using, task, **arguments)).execute()

    def stream(
        self, using: AnyStrategy, task: str, /, **arguments: Any
    ) -> AbstractAsyncContextManager[Stream]:
        """`run`, for `async with`: it gives the events. Leaving the block cancels the run."""
        return open_stream(partial(self._prepare, using, task, arguments))

    async def prepare(
        self,
        using: AnyStrategy,
        task: str,
        /,
        *,
        system: str | None = None,
        messages: Sequence[Message | Mapping[str, str]] | None = None,
        files: str | Sequence[str] | None = None,
        edit: str | Sequence[str] | None = None,
        each: str | None = None,
        rows: str | None = None,
        from_run: Result | None = None,
        check: AnyCheck = None,
        holdout: AnyCheck = None,
        budget: Budget | Mapping[str, float] | None = None,
        model: str | Model | Profile | None = None,
        tools: Sequence[AnyTool] | None = None,
        **options: Any,
    ) -> Run:
        """A run that has not begun, for those who want to cancel it or read its journal."""
        prompt = {"system": system, "messages": messages, "from_run": from_run}
        paths = {"files": files, "edit": edit, "each": each, "rows": rows}
        limits = {"check": check, "holdout": holdout, "budget": budget}
        arguments = options | prompt | paths | limits | {"model": model, "tools": tools}
        return await self._prepare(using, task, arguments, Journal())

    async def _prepare(
        self, using: AnyStrategy, task: str, arguments: Arguments, journal: Journal
    ) -> Run:
        registry = Registry([*BUILT_IN, *self._strategies])
        name = _register(registry, using)
        strategy = using if isinstance(using, Strategy) else type(registry.behind(name))
        whole = given = _given(task, arguments)
        past = Conversation((), {}, strategy, self._workspace.root)
        if (from_run := arguments.get("from_run")) is not None:
            earlier = conversation_of(from_run)
            refuse_if_too_long(earlier.runs)
            kept = earlier.runs[-1].arguments
            if earlier.strategy is not strategy:
                kept = {key: value for key, value in kept.items() if key in _COMMON}
            whole = carried(registry, name, kept, given)
            past = replace(past, runs=earlier.runs, state=earlier.state)
        job, runtime = await self._job(registry, name, whole)
        if past.runs:
            job = following(past.runs, past.state, job, given)
        return FollowableRun(job, runtime, journal, whole, past)

    async def _job(self, registry: Registry, name: str, given: Arguments) -> tuple[Job, Runtime]:
        # A strategy that has an option `rows` keeps it as its own.
        common = set(_COMMON) - ({"rows"} & registry.behind(name).Options.model_fields.keys())
        model = given.get("model")
        models = RunModels(self._models, None if isinstance(model, str) else model)
        local = partial(LocalTools, self._workspace, run_python=self._checks.run_python)
        tools = RunTools(local, self._servers)
        registry.with_names = partial(_with_names, models, tools)
        checks = {key: given.get(key) for key in CHECKS}
        texts = {
            "task": {"text": given["task"]} | _only(given, "system", "messages"),
            **{key: {"function": own} if callable(own) else own for key, own in checks.items()},
        }
        values = {
            "strategy": name,
            "options": {key: value for key, value in given.items() if key not in common},
            "budget": given.get("budget", {}),
            "model": model if isinstance(model, str) else None,
            "tools": tools.share(given["tools"]) if "tools" in given else None,
        }
        job = validate(Job, values | map_strings(texts, fix_surrogates), "mullwork")
        runtime = Runtime(
            models,
            registry,
            self._checks,
            tools,
            self._commands,
            ceiling=Budget(),
            cache=self._cache,
            copies=self._copies,
            records=self._records,
        )
        inputs = Inputs(**_only(given, *common.intersection(Inputs._fields)))
        return await in_workspace(job, runtime, self._workspace, inputs), runtime


def _given(task: str, arguments: Arguments) -> Arguments:
    """What a call sets, in the form in which a follow-up inherits it."""
    if "task" in arguments:
        raise Refused("Give the task once, as the second argument.")
    given: Arguments = {"task": map_strings(task, fix_surrogates)}
    for key, value in arguments.items():
        if key == "from_run" or (key in _COMMON and value is None):
            continue
        if key in ("files", "edit", "tools"):
            is_several = isinstance(value, Iterable) and not isinstance(value, str | McpServer)
            value = list(value) if is_several else [value]
        elif key == "budget" and isinstance(value, Budget):
            value = value.model_dump(exclude_none=True)
        given[key] = copy(value) if isinstance(value, list | dict) else value
    return given


def _only(arguments: Arguments, *keys: str) -> Arguments:
    return {key: arguments[key] for key in keys if key in arguments}


def _with_names(models: RunModels, tools: RunTools, setup: Setup) -> Setup:
    model = setup.model if isinstance(setup.model, str | None) else models.name_of(setup.model)
    names = None if setup.tools is None else list(map(tools.name_of, setup.tools))
    return replace(setup, model=model, tools=names)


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
