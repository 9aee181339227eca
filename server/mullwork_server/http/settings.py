"""The `[http]` table of the config."""

from pydantic import Field

from mullwork.core.types import Record


class TokenConfig(Record):
    """One holder of a bearer token."""

    token_env: str = Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    """The variable that holds the token, which is never written in the config."""
    max_usd: float | None = Field(None, ge=0)
    max_tokens: int | None = Field(None, ge=0)
    """The spending cap, over all of this holder's runs."""
    tools: list[str] | None = None
    """The strategies and recipes that this holder may call. By default, all that are listed."""


class HttpConfig(Record):
    """Who may reach the HTTP server, and how it shuts down."""

    allowed_hosts: list[str] = []
    """Names by which clients reach the server, besides loopback and the bound address."""
    allowed_origins: list[str] = []
    """Web pages that may call the server, besides those on loopback."""
    drain_seconds: float = Field(25, ge=0)
    """How long runs get to finish after SIGTERM."""
    tokens: dict[str, TokenConfig] = {}
