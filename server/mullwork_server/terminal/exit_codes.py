"""Exit codes, which tell a rejected answer from an error."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import TYPE_CHECKING

import click

from mullwork.core.types.errors import MullworkError, Refused, leaves_of
from mullwork_server.terminal.sanitize import sanitize

if TYPE_CHECKING:
    from mullwork.core.result import Result


class ExitCode(IntEnum):
    """The exit status of a command."""

    ANSWERED = 0
    ERROR = 1
    REFUSED = 2
    """The same as click's code for a wrong flag."""
    REJECTED = 3
    UNFINISHED = 4
    WAITING = 5
    CANCELLED = 130


def exit_code_for(result: "Result") -> ExitCode:
    if result.status == "failed":
        return ExitCode.ERROR
    if result.status == "cancelled":
        return ExitCode.CANCELLED
    if result.status == "waiting":
        return ExitCode.WAITING
    if result.verdict == "rejected":
        return ExitCode.REJECTED
    # An unchecked answer is a success, unless the run ended early or a check was inconclusive.
    if result.verdict == "unchecked" and (result.status != "completed" or result.checked_by):
        return ExitCode.UNFINISHED
    return ExitCode.ANSWERED


@contextmanager
def errors_as_exit_codes() -> Iterator[None]:
    """Turn an error that is meant for the user into its message on stderr and an exit code."""
    try:
        yield
    except (MullworkError, BaseExceptionGroup) as caught:
        error, *others = leaves_of(caught)
        if others:
            raise
        if isinstance(error, click.ClickException | click.exceptions.Exit | KeyboardInterrupt):
            raise error from None
        if not isinstance(error, MullworkError):
            raise
        click.echo(f"Error: {sanitize(str(error))}", err=True)
        code = ExitCode.REFUSED if isinstance(error, Refused) else ExitCode.ERROR
        raise click.exceptions.Exit(code) from None
