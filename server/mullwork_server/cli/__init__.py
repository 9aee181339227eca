"""The `mullwork` command. Each subcommand is a module of this package that defines `command`."""

from importlib import import_module
from typing import Any

import click

_COMMANDS = (
    "init",
    "doctor",
    "serve",
    "run",
    "resume",
    "runs",
    "stats",
    "trace",
    "apply",
    "export",
    "compare",
    "worker",
)


class _LazyGroup(click.Group):
    """Imports only the command in use, because an assistant waits while `serve` starts."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        from mullwork_server.terminal.exit_codes import errors_as_exit_codes

        with errors_as_exit_codes():
            return super().invoke(ctx)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="mullwork", prog_name="mullwork")
def main() -> None:
    """Reasoning strategies as MCP tools: give a task, a check and a budget, get a verdict."""
