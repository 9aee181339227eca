"""Reading the values of flags, from the command line, a file or stdin."""

import json
from pathlib import Path
from typing import Any

import click

from mullwork.workspace.decoding import decode

MOST_BYTES = 32_000_000
"""Well over the longest task, so that an endless pipe is refused and not swallowed."""


def read_text(source: str) -> str:
    """The text of a file, or of stdin for "-", in whatever encoding it has."""
    name = "stdin" if source == "-" else source
    try:
        with click.open_file(str(Path(source).expanduser()), "rb") as stream:
            data = stream.read(MOST_BYTES + 1)
    except OSError as error:
        raise click.BadParameter(f"{name} cannot be read: {error.strerror}.") from None
    if len(data) > MOST_BYTES:
        raise click.BadParameter(f"{name} is over the limit of {MOST_BYTES:,} bytes.")
    return decode(data, name).text


class JsonObject:
    """A flag's type: a JSON object, `@file` for one in a file, or with `pairs` a=1,b=2."""

    def __init__(self, example: str, *, pairs: bool = False) -> None:
        self.__name__ = "json"  # What --help calls the value.
        self._example = example
        self._pairs = pairs

    def __call__(self, value: str) -> dict[str, Any]:
        text = read_text(value[1:]) if value.startswith("@") else value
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
