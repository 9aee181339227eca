"""Finds the secrets in the settings, other than the models' keys, so that they can be redacted."""

from collections.abc import Iterable

from mullwork.bridge import McpServer
from mullwork.bridge.secrets import secrets_in_text, secrets_of_server
from mullwork_server.config.environment import read_env
from mullwork_server.config.file import Config


def secrets_of(config: Config, servers: Iterable[McpServer]) -> set[str]:
    found = {read_env("MULLWORK_TOKEN"), *secrets_in_text(read_env("MULLWORK_DATABASE_URL"))}
    found.update(read_env(token.token_env) for token in config.http.tokens.values())
    for server in servers:
        found.update(secrets_of_server(server, config.path.parent))
    return found - {""}
