"""Finds the secrets in a tool server's settings, so that they can be redacted."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote

from mullwork.bridge.settings import VARIABLE, McpServer, expand_variables, rewrite_server
from mullwork.core.text import unpasted
from mullwork.core.types.errors import Refused
from mullwork.models.http.redaction import credentials, names_a_secret

_RANDOM = re.compile(r"[\w-]*?(?=[A-Za-z]{0,19}\d)(?=\d{0,19}[A-Za-z])[A-Za-z\d]{20}[\w=-]*")
_PASSWORD = re.compile(r"://[^/:@\s]*:([^/\s]+)@")
_PAIR = re.compile(r"(?<![\w-])([\w-]++)(?:=|: ?)(?:Bearer |Basic )?([^\s&;]+)")
_NOT_A_SECRET = re.compile(r"[/~.]|[A-Za-z]:\\|\w+://|(true|false|none)$|\$\{", re.I)


def secrets_of_server(server: McpServer, folder: Path) -> Iterator[str]:
    named: list[tuple[str, str]] = []

    def expand(text: str) -> str:
        names = (found[2] for found in VARIABLE.finditer(text))
        named.extend((name, unpasted(os.environ.get(name, ""))) for name in names)
        try:
            return expand_variables(text, folder)
        except Refused:  # That is reported when the server is used.
            return ""

    server = rewrite_server(server, expand)
    named += server.env.items()
    named += [(flag, value) for flag, value in pairwise(server.args) if flag.startswith("-")]
    yield from _secrets_in(named)
    yield from credentials(None, {name: value.strip() for name, value in server.headers.items()})
    for text in (server.url or "", *server.args, *server.env.values()):
        yield from secrets_in_text(text)


def secrets_in_text(text: str) -> Iterator[str]:
    """The password of a URL, and the secret in pairs such as `token=…` and `Authorization: …`."""
    for value in (
        *_PASSWORD.findall(text),
        *_secrets_in(_PAIR.findall(text.replace("://", " "))),
    ):
        yield from (value, unquote(value))


def _secrets_in(pairs: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Paths and booleans never count, whatever their name: they occur in files and answers."""
    for name, value in pairs:
        looks_secret = names_a_secret(name) or _RANDOM.fullmatch(value[:500])
        if looks_secret and not _NOT_A_SECRET.match(value):
            yield value.strip().removeprefix("Bearer ")
