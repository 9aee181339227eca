"""Everything that the config provides, put together for the server and the command line."""

import logging
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import anyio
from anyio.abc import TaskGroup

from mullwork.bridge import Bridge, Connection
from mullwork.catalog import BUILT_IN, built_in_registry
from mullwork.checks import Checks
from mullwork.checks.command import Commands
from mullwork.core.registry import Registry, Runtime, normalize_name
from mullwork.core.types.budget import DEFAULT_BUDGET, DEFAULT_CEILING, SHELL_BUDGET
from mullwork.core.types.errors import Refused, background_tasks, unknown_name
from mullwork.models import Models
from mullwork.models.http.redaction import Redactor
from mullwork.tools import LocalTools
from mullwork.workspace import Workspace
from mullwork_server.config import Config, load_config
from mullwork_server.config.environment import home_path
from mullwork_server.config.secrets import secrets_of
from mullwork_server.config.server_directory import find_servers, refuse_if_bridged
from mullwork_server.config.workspaces import Placement, current_folder, place
from mullwork_server.plugins import RESERVED_NAMES, add_plugins
from mullwork_server.recipes import add_recipes
from mullwork_server.terminal.sanitize import sanitize, sanitize_line

UNLISTED = ("rag", "map_reduce", "retry")


@dataclass(frozen=True)
class Services:
    """The parts built from one config, shared by all runs of a process."""

    config: Config
    runtime: Runtime
    models: Models
    checks: Checks
    bridge: Bridge
    placement: Placement
    workspace: Workspace | None
    commands: Commands | None
    home: Path
    listed: list[str]
    """The strategies and recipes to offer as tools."""
    problems: list[str]
    """What was skipped, such as a broken plug-in, and why."""
    redact: Callable[[str], str]

    @property
    def command_names(self) -> list[str]:
        return self.commands.names if self.commands else []

    @property
    def tool_names(self) -> list[str]:
        """The tool servers and the built-in tools."""
        return self.bridge.names


@asynccontextmanager
async def open_services(
    config: Config | None = None, *, quiet: bool = False, session: Path | None = None
) -> AsyncIterator[Services]:
    """Starts nothing: models, sandboxes and tool servers begin when they are first used.

    `session` is the folder in which the user works, if that is known. Problems go to
    stderr, unless `quiet` says that the caller shows them. So does the process's log from
    now on, without keys.
    """
    refuse_if_bridged()
    config = config or load_config()
    placement = place(config, session or current_folder())
    if session is None and placement.folder:  # A service's own folder says nothing against a pin.
        placement = replace(placement, project=None)
    async with background_tasks() as connections:
        services = _assemble(config, placement, connections)
        log_without_keys(services.redact)
        for problem in () if quiet else services.problems:
            print(f"mullwork: {sanitize_line(problem)}", file=sys.stderr)
        try:
            yield services
        finally:
            connections.cancel_scope.cancel()
            with anyio.CancelScope(shield=True):
                await services.checks.aclose()
                await services.models.aclose()


def _assemble(config: Config, placement: Placement, connections: TaskGroup) -> Services:
    models = Models(config.models, config.single_default)
    workspace = Workspace(placement.folder) if placement.folder else None
    commands = Commands(workspace, placement.commands, config.sandbox) if workspace else None
    servers, server_problems = find_servers(config)
    reached = [entry.server for entry in servers.values()]
    keys = [*models.secrets(), *secrets_of(config, reached)]
    redactor = Redactor.with_json(keys)
    checks = Checks(commands)
    built_in = LocalTools(workspace, run_python=checks.run_python)
    bridge = Bridge(
        built_in,
        {
            name: Connection(entry, connections.start_soon, redactor)
            for name, entry in servers.items()
        },
        [redactor.error(problem) for problem in server_problems],
    )
    registry = built_in_registry()
    broken = add_plugins(registry, config)
    problems = [*broken.values(), *add_recipes(registry, config, broken), *server_problems]
    problems += _recipe_warnings(registry, config, models, bridge)
    listed = _listed(registry, config, [*broken, *config.recipes])
    problems = [redactor.error(problem) for problem in problems]
    ceiling = config.ceiling.over(DEFAULT_CEILING)
    runtime = Runtime(
        models,
        registry,
        checks,
        bridge,
        commands,
        default_budget=config.budget.over(DEFAULT_BUDGET).within(ceiling),
        ceiling=ceiling,
        require_price=config.budget.usd is not None or config.ceiling.usd is not None,
        copies=commands.copies if commands else None,
        shell_budget=config.budget.over(SHELL_BUDGET).within(ceiling),
        set_budget=config.budget,
        default_models=config.default_models,
    )
    return Services(
        config=config,
        runtime=runtime,
        models=models,
        checks=checks,
        bridge=bridge,
        placement=placement,
        workspace=workspace,
        commands=commands,
        home=home_path(),
        listed=listed,
        problems=problems,
        redact=redactor.reply,
    )


def _recipe_warnings(
    registry: Registry, config: Config, models: Models, bridge: Bridge
) -> list[str]:
    """Names in recipes that fail as things stand, though another environment may supply them."""
    warnings = []
    for name, setup in registry.recipes.items():
        try:
            if setup.model and setup.model not in config.models:
                models.get(setup.model)
            for tool in setup.tools or ():
                bridge.require_plausible(tool)
        except Refused as refusal:
            warnings.append(f"{config.path}: recipes.{name}: {refusal}")
    return warnings


def _listed(registry: Registry, config: Config, skipped: list[str]) -> list[str]:
    known = {normalize_name(name): name for name in [*skipped, *registry.names]}

    def spelt(key: str, names: tuple[str, ...]) -> set[str]:
        for name in names:
            if name in RESERVED_NAMES:
                raise Refused(f"{config.path}: {key}: {name} is always on offer: runs need it.")
            if normalize_name(name) not in known:
                raise Refused(f"{config.path}: {key}: {unknown_name('tool', name, known.values())}")
        return {known[normalize_name(name)] for name in names}

    unlisted = {name for name in UNLISTED if type(registry.strategies.get(name)) in BUILT_IN}
    left_out = (unlisted - spelt("show", config.show)) | spelt("hide", config.hide)
    return [name for name in registry.names if name not in left_out]


class _RedactingHandler(logging.Handler):
    def __init__(self, redact: Callable[[str], str]) -> None:
        super().__init__()
        self._redact = redact

    def emit(self, record: logging.LogRecord) -> None:
        # logging's own report of a fault here would quote the record, keys and all.
        with suppress(Exception):
            # stderr is looked up each time, since a progress display stands in for it.
            print(sanitize(self._redact(self.format(record))), file=sys.stderr, flush=True)


def log_without_keys(redact: Callable[[str], str]) -> None:
    """A traceback from a plug-in or a library may quote a key."""
    handlers = [_RedactingHandler(redact)]
    logging.basicConfig(format="%(asctime)s %(name)s: %(message)s", handlers=handlers, force=True)
    logging.getLogger().setLevel(logging.WARNING)
