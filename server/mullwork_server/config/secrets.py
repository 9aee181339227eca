"""The keys in the settings, other than the models' own, so that they can be redacted."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from urllib.parse import unquote

from mullwork.core.types.errors import Refused
from mullwork.models.redaction import credentials, names_a_secret
from mullwork_server.config.places import setting
from mullwork_server.config.servers import McpServer
from mullwork_server.config.tables import Config
from mullwork_server.config.variables import VARIABLE, filled_in, rewritten

_RANDOM = re.compile(r"[\w-]*?(?=[A-Za-z]{0,19}\d)(?=\d{0,19}[A-Za-z])[A-Za-z\d]{20}[\w=-]*")
_PASSWORD = re.compile(r"://[^/:@\s]*:([^/\s]+)@")
_PAIR = re.compile(r"(?<![\w-])([\w-]++)(?:=|: ?)(?:Bearer |Basic )?([^\s&;]+)")
_NOT_A_KEY = re.compile(r"[/~.]|[A-Za-z]:\\|\w+://|(true|false|none)$|\$\{", re.I)


def secrets_of(config: Config, servers: Iterable[McpServer]) -> set[str]:
    found = {setting("MULLWORK_TOKEN"), *_in_text(setting("MULLWORK_DATABASE_URL"))}
    found.update(setting(token.token_env) for token in config.http.tokens.values())
    for server in servers:
        found.update(_of_server(config, server))
    return found - {""}


def _of_server(config: Config, server: McpServer) -> Iterator[str]:
    named: list[tuple[str, str]] = []

    def fill(text: str) -> str:
        named.extend((found[2], setting(found[2])) for found in VARIABLE.finditer(text))
        try:
            return filled_in(text, config.path.parent)
        except Refused:  # That is reported when the server is used.
            return ""

    server = rewritten(server, fill)
    named += server.env.items()
    named += [(flag, value) for flag, value in pairwise(server.args) if flag.startswith("-")]
    yield from _keys_among(named)
    yield from credentials(None, {name: value.strip() for name, value in server.headers.items()})
    for text in (server.url or "", *server.args, *server.env.values()):
        yield from _in_text(text)


def _in_text(text: str) -> Iterator[str]:
    """The password of a URL, and the values of such as `token=…` and `Authorization: …`."""
    for value in (*_PASSWORD.findall(text), *_keys_among(_PAIR.findall(text.replace("://", " ")))):
        yield from (value, unquote(value))


def _keys_among(pairs: Iterable[tuple[str, str]]) -> Iterator[str]:
    """A path or a switch is not redacted, whatever its name: files and answers hold those."""
    for name, value in pairs:
        looks_like_one = names_a_secret(name) or _RANDOM.fullmatch(value[:500])
        if looks_like_one and not _NOT_A_KEY.match(value):
            yield value.strip().removeprefix("Bearer ")
