"""Exit codes, which tell a rejected answer from an error."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

import click

from mullwork.core.errors import MullworkError, Refused
from mullwork_server.terminal.harmless import harmless


class Exit(IntEnum):
    ANSWERED = 0
    ERROR = 1
    REFUSED = 2
    """The same as click's code for a wrong flag."""
    REJECTED = 3
    UNFINISHED = 4
    CANCELLED = 130


@contextmanager
def errors_as_exits() -> Iterator[None]:
    """Turn an error that is meant for the user into its message on stderr and an exit code."""
    try:
        yield
    except (MullworkError, BaseExceptionGroup) as caught:
        error = _only(caught)
        if isinstance(error, click.ClickException | click.exceptions.Exit | KeyboardInterrupt):
            raise error from None
        if not isinstance(error, MullworkError):
            raise
        click.echo(f"Error: {harmless(str(error))}", err=True)
        code = Exit.REFUSED if isinstance(error, Refused) else Exit.ERROR
        raise click.exceptions.Exit(code) from None


def _only(error: BaseException) -> BaseException:
    """Task groups wrap what is raised inside them."""
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    return error
