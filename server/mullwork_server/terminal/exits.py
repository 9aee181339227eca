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


class Exit(IntEnum):
    ANSWERED = 0
    ERROR = 1
    REFUSED = 2
    """The same as click's code for a wrong flag."""
    REJECTED = 3
    UNFINISHED = 4
    CANCELLED = 130


def exit_for(result: "Result") -> Exit:
    if result.status == "failed":
        return Exit.ERROR
    if result.status == "cancelled":
        return Exit.CANCELLED
    if result.verdict == "rejected":
        return Exit.REJECTED
    return Exit.UNFINISHED if _is_unsettled(result) else Exit.ANSWERED


def _is_unsettled(result: "Result") -> bool:
    """Nothing vouches for the answer, and either the run ended early or a check could not tell."""
    cut_short = result.status != "completed"
    return result.verdict == "unchecked" and (cut_short or bool(result.checked_by))


@contextmanager
def errors_as_exits() -> Iterator[None]:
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
        code = Exit.REFUSED if isinstance(error, Refused) else Exit.ERROR
        raise click.exceptions.Exit(code) from None
