"""Reading command-line arguments: files and stdin, JSON, name=value pairs and run ids."""

import json
from pathlib import Path
from typing import Any

import click

from mullwork.core.types.errors import Refused
from mullwork.workspace.decoding import decode, guess_note
from mullwork_server.runs.service import Runs, UnknownRun
from mullwork_server.runs.settings import Caller

MAX_INPUT_BYTES = 32_000_000
"""Well over the longest task, so that an endless pipe is refused and cannot fill memory."""

_FULL_ID_LENGTH = 24
_MAX_RUNS_SEARCHED = 1_000
_MAX_IDS_LISTED = 5


def read_file_or_stdin(source: str) -> str:
    """The text of a file, or of stdin for "-", in whatever encoding it has."""
    name = "stdin" if source == "-" else source
    try:
        with click.open_file(str(Path(source).expanduser()), "rb") as stream:
            data = stream.read(MAX_INPUT_BYTES + 1)
    except OSError as error:
        raise click.BadParameter(f"{name} cannot be read: {error.strerror}.") from None
    if len(data) > MAX_INPUT_BYTES:
        raise click.BadParameter(f"{name} is over the limit of {MAX_INPUT_BYTES:,} bytes.")
    text, encoding, _ = decode(data, name)
    if note := guess_note(name, encoding):
        click.echo(note, err=True)
    return text


class JsonObject:
    """A flag's type: a JSON object, `@file` for one in a file, or with `pairs` a=1,b=2."""

    def __init__(self, example: str, *, pairs: bool = False) -> None:
        self.__name__ = "json"  # What --help calls the value.
        self._example = example
        self._pairs = pairs

    def __call__(self, value: str) -> dict[str, Any]:
        text = read_file_or_stdin(value[1:]) if value.startswith("@") else value
        if self._pairs and "=" in text and not text.lstrip().startswith("{"):
            return dict(map(name_and_value, text.split(",")))
        try:
            found = json.loads(text, strict=False)
        except (ValueError, RecursionError) as error:
            raise click.BadParameter(f"That is not JSON ({error}). Try: {self._example}") from None
        if not isinstance(found, dict):
            raise click.BadParameter(f"Give a JSON object, such as {self._example}")
        return found


def name_and_value(pair: str) -> tuple[str, str]:
    """The value stays text: the tool reads it as the type that it needs."""
    name, equals, value = pair.partition("=")
    if not (equals and name.strip()):
        raise click.BadParameter(f"Write name=value, not {pair[:100]!r}.")
    return name.strip().replace("-", "_"), value


async def run_id_for(runs: Runs, typed: str) -> str:
    """Resolve a full id, a prefix of a recent run's id, or `last`."""
    typed = typed.strip().lower()
    unknown = Refused(f"No stored run matches {typed[:100]!r}. `mullwork runs` lists them.")
    if len(typed) >= _FULL_ID_LENGTH:
        try:
            await runs.call_of(typed, Caller())
        except UnknownRun:
            raise unknown from None
        return typed
    recent = await runs.recent(Caller(), 1 if typed == "last" else _MAX_RUNS_SEARCHED)
    found = [run.run_id for run in recent if typed == "last" or run.run_id.startswith(typed)]
    if not (found and typed):
        raise unknown
    if len(found) > 1:
        named = ", ".join(found[:_MAX_IDS_LISTED])
        raise Refused(f"{len(found)} runs begin with {typed!r}, such as {named}. Give more of it.")
    return found[0]
