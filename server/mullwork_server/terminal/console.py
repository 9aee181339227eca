"""The streams that the commands print to."""

import io
import json
import sys

import click
from rich.console import Console


def open_console(*, stderr: bool = False) -> Console:
    """A console that reads no markup in what it prints, and survives a narrow encoding."""
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="replace")
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def print_json(value: object) -> None:
    """As ASCII, which spells out every control character and suits any encoding."""
    click.echo(json.dumps(value, indent=2))
