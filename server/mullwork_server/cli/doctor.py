"""`mullwork doctor`: tries each configured part, and says how to fix what fails."""

import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from functools import partial
from pathlib import Path

import anyio
import click

from mullwork.bridge.connection import Connection
from mullwork.checks.command import Commands
from mullwork.core.text import expand_user
from mullwork.core.types.check import Check
from mullwork.core.types.errors import MullworkError, Refused, unknown_name
from mullwork.core.types.job import Setup
from mullwork.core.types.task import Task
from mullwork.models import Finding, probe
from mullwork.sandbox import Sandbox
from mullwork.sandbox.bubblewrap import bubblewrap_fault
from mullwork.workspace import Workspace
from mullwork_server.calls.workspace_use import workspace_warning
from mullwork_server.config import load_config
from mullwork_server.config.environment import config_path, read_env
from mullwork_server.config.workspaces import current_folder
from mullwork_server.runs.service import open_runs
from mullwork_server.runs.settings import Caller
from mullwork_server.services import Services, open_services
from mullwork_server.setup.command_trial import try_command
from mullwork_server.setup.questions import on_a_terminal
from mullwork_server.terminal.exit_codes import ExitCode
from mullwork_server.terminal.sanitize import sanitize, sanitize_line


@click.command()
@click.option(
    "--run-commands/--no-run-commands",
    default=None,
    help="Whether to run each of this workspace's commands once, in the sandbox. By default a "
    "terminal is asked, and otherwise none is run.",
)
def command(run_commands: bool | None) -> None:
    """Try everything that is configured, and say how to fix it.

    That is the config, each model (with three short requests), each tool server, the sandboxes
    and the store. Exits with 1 if anything fails.
    """
    printer = _Printer()
    anyio.run(_diagnose, printer, run_commands)
    click.echo(f"\nTo fix: {printer.failures}." if printer.failures else "\nAll is well.")
    if printer.failures:
        raise click.exceptions.Exit(ExitCode.ERROR)


class _Printer:
    def __init__(self) -> None:
        self.failures = 0
        self._topic = ""

    def __call__(self, topic: str, finding: Finding) -> None:
        if topic != self._topic:
            self._topic = topic
            click.secho(sanitize_line(topic), bold=True)
        self.failures += not finding.ok
        passed = ("note", "yellow") if finding.fix else ("ok", "green")
        word, colour = passed if finding.ok else ("FAIL", "red")
        click.echo(f"  {click.style(f'{word:4}', fg=colour)}  {sanitize_line(finding.what)}")
        for line in finding.fix.splitlines():
            click.echo(f"        {sanitize(line)}")


async def _diagnose(report: _Printer, run_commands: bool | None) -> None:
    """Report each finding under its topic as soon as it is made."""
    try:
        async with open_services(load_config(), quiet=True, session=current_folder()) as services:
            for topic, findings in _topics(services, run_commands):
                async for finding in findings:
                    what, fix = services.redact(finding.what), services.redact(finding.fix)
                    report(topic, Finding(finding.ok, what, fix))
    except Refused as refusal:
        report("Config", Finding(False, "nothing can start until this is fixed", str(refusal)))


def _topics(
    services: Services, run_commands: bool | None
) -> Iterator[tuple[str, AsyncIterator[Finding]]]:
    yield "Config", _config(services)
    for name in services.models.names or [""]:
        yield f"Model {name}".strip(), _model(services, name)
    for name, connection in services.bridge.servers.items():
        yield f"Tool server {name}", _server(connection)
    if services.runtime.strategies.recipes:
        yield "Recipes", _recipes(services)
    yield "Workspace", _workspaces(services)
    yield "Sandboxes", _sandboxes(services)
    yield "Stored runs", _store(services)
    if services.command_names or run_commands:
        yield "Commands", _commands(services, run_commands)


async def _try(failure: str, work: Callable[[], Awaitable[str]]) -> Finding:
    try:
        return Finding(True, await work())
    except MullworkError as error:
        return Finding(False, failure, str(error))


async def _config(services: Services) -> AsyncIterator[Finding]:
    path = config_path()
    yield Finding(
        True, f"{path} is valid" if path.exists() else f"there is no {path}; it is optional"
    )
    for problem in services.problems:
        yield Finding(False, "a part of it cannot be used", problem)
    for name, token in services.config.http.tokens.items():
        if not read_env(token.token_env):
            fix = f"Set the variable that http.tokens.{name}.token_env names before serving HTTP."
            yield Finding(True, f"the HTTP token of {name} is not set here", fix)


async def _model(services: Services, name: str) -> AsyncIterator[Finding]:
    findings = await probe(services.models, name or None)
    for finding in findings:
        yield finding
    if not findings[0].ok:
        return
    if services.runtime.require_price and services.models.get(name).price(1, 1) is None:
        fix = "Set `prices` in its profile, or take `usd` out of [budget] and [ceiling]."
        yield Finding(False, "the config limits usd, but its price is not known", fix)
    if name == services.models.names[0]:
        try:
            services.models.get()
        except Refused:
            fix = "Set default_model at the top of the config."
            yield Finding(True, "no model is the default, so every call must name one", fix)


async def _server(connection: Connection) -> AsyncIterator[Finding]:
    try:
        tools = await connection.tools()
    except Refused as refusal:
        yield Finding(False, "it cannot be used", str(refusal))
        return
    safe = sum(tool.safe_to_repeat for tool in tools)
    fix = "If some of them only read, name those in its `read_only`." if tools and not safe else ""
    yield Finding(True, f"tools: {len(tools)}; open to parallel branches and retries: {safe}", fix)
    server, offered = connection.entry.server, await connection.offered()
    for key in ("include", "exclude", "read_only", "allow_repeats"):
        names = getattr(server, key)
        for name in names if isinstance(names, tuple) else ():
            if name not in offered:
                problem = unknown_name("tool", name, offered)
                yield Finding(False, f"`{key}` names a tool that it lacks", problem)


async def _recipes(services: Services) -> AsyncIterator[Finding]:
    for name in services.runtime.strategies.recipes:
        yield await _try(f"{name} would be refused", partial(_recipe, services, name))


async def _recipe(services: Services, name: str) -> str:
    setups = [setup for _, setup in services.runtime.strategies.resolve_all(Setup(name))]
    checks = [check for setup in setups for check in setup.checks]
    if holdout := services.config.recipes[name].arguments.get("holdout"):
        checks.append(Check.model_validate(holdout))
    for check in checks:
        # A command needs a call's `edit`, and belongs to one workspace among several.
        alone = check.model_copy(update={"command": None, "args": []})
        await services.checks.build([alone], Task(text=""))
    for setup in setups:
        if setup.model:
            services.models.get(setup.model)
        await services.bridge.select(setup.tools or ())
    return f"{name}: its checks, models and tools are in order"


async def _workspaces(services: Services) -> AsyncIterator[Finding]:
    if services.workspace:
        commands = ", ".join(services.command_names) or "none"
        yield Finding(
            True, f"{services.workspace.root}; commands: {commands}", workspace_warning(services)
        )
    else:
        fix = (
            workspace_warning(services)
            or "Run `mullwork init` in a repository, or set MULLWORK_WORKSPACE."
        )
        yield Finding(True, "none here, so `files` is refused", fix)
    for key in services.config.workspaces:
        if not expand_user(key).is_dir():
            yield Finding(True, f"{key} is not a folder", "Correct or remove it in the config.")


async def _sandboxes(services: Services) -> AsyncIterator[Finding]:
    python = await _try("does not work", services.checks.probe)
    yield Finding(python.ok, f"check.python: {python.what}", python.fix)
    config = services.config
    configured = {
        key: table.commands
        for key, table in config.workspaces.items()
        if table.commands and expand_user(key).is_dir()
    }
    for key, named in configured.items():
        commands = Commands(Workspace(expand_user(key)), named, config.sandbox)
        found = await _try("does not work", commands.probe)
        fix = f"{found.fix}\n{_better_sandbox(config.sandbox)}".strip()
        yield Finding(found.ok, f"check.command in {key}: {found.what}", fix)
    if not configured:
        idle = Commands(Workspace(Path(tempfile.gettempdir())), {}, config.sandbox)
        found = await _try("no sandbox, which matters once you add a command", idle.probe)
        yield Finding(
            True,
            f"check.command: {found.what}",
            f"{found.fix}\n{_better_sandbox(config.sandbox)}".strip(),
        )


def _better_sandbox(sandbox: Sandbox) -> str:
    if sandbox.used != "nono":
        return ""
    advice = (
        "nono guards less than bubblewrap or a container, and has no loopback (docs/commands.md)."
    )
    fault = bubblewrap_fault() if sys.platform == "linux" else ""
    return f"{advice}\n{fault}".strip()


async def _commands(services: Services, run: bool | None) -> AsyncIterator[Finding]:
    names, config = services.command_names, services.config
    if not (names and services.commands):
        yield Finding(True, "there are none to run here", "`mullwork init` adds them.")
        return
    if run is None and on_a_terminal():
        where = "with no sandbox" if config.sandbox.kind == "none" else "in the sandbox"
        run = click.confirm(sanitize(f"Run {', '.join(names)} once now, {where}?"), True)
    if not run:
        yield Finding(True, "none was run", "`mullwork doctor --run-commands` tries each once.")
        return
    for name in names:
        yield await try_command(services.commands, name)


async def _store(services: Services) -> AsyncIterator[Finding]:
    async def opens() -> str:
        async with open_runs(services) as runs:
            await runs.recent(Caller(), 1)
        where = "PostgreSQL" if read_env("MULLWORK_DATABASE_URL") else services.home
        return f"the store in {where} opens"

    yield await _try("the store does not open", opens)
