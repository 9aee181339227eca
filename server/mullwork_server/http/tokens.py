"""Bearer tokens, and what the holder of each may do."""

import hashlib
import hmac

from mullwork.core.types.errors import Refused, unknown_name
from mullwork_server.config.environment import read_env
from mullwork_server.http.settings import TokenConfig
from mullwork_server.names import RUN_TOOLS, spelt_alike
from mullwork_server.protocol.visit import Context, Grant
from mullwork_server.runs.settings import Caller
from mullwork_server.services import Services

OWN_TOKEN = "MULLWORK_TOKEN"


class Tokens:
    """MULLWORK_TOKEN is the operator's: its runs are those of stdio and the command line."""

    def __init__(self, services: Services) -> None:
        self._grants = {"": Grant()}
        self._holders: dict[bytes, str] = {}
        if own := read_env(OWN_TOKEN):
            self._holders[_digest(own.encode())] = ""
        for name, entry in services.config.http.tokens.items():
            try:
                self._add(services, name, entry)
            except Refused as refusal:
                raise Refused(f"{services.config.path}: http.tokens.{name}: {refusal}") from None

    def __bool__(self) -> bool:
        return bool(self._holders)

    def holder_of(self, token: bytes) -> str | None:
        """Takes the same time whichever token, or however much of one, is right."""
        given, holder = _digest(token), None
        for known, name in self._holders.items():
            if hmac.compare_digest(given, known):
                holder = name
        return holder

    def grant_of(self, ctx: Context) -> Grant:
        assert ctx.request is not None
        return self._grants[ctx.request.user.username]

    def _add(self, services: Services, name: str, entry: TokenConfig) -> None:
        token = read_env(entry.token_env)
        if not name:
            raise Refused("A token's name cannot be empty.")
        if not token:
            raise Refused("The variable that `token_env` names is not set. Set it to the token.")
        if (other := self.holder_of(token.encode())) is not None:
            raise Refused(f"It has the same token as {other or OWN_TOKEN}. Give each their own.")
        for tool in entry.tools or ():
            _require_known(services, tool)
        self._holders[_digest(token.encode())] = name
        tools = None if entry.tools is None else tuple(entry.tools)
        self._grants[name] = Grant(Caller(name, entry.max_usd, entry.max_tokens), tools)


def _require_known(services: Services, tool: str) -> None:
    known = [*services.runtime.strategies.names, *RUN_TOOLS, *services.tool_names]
    of_a_server = any(tool.startswith(f"{server}.") for server in services.tool_names)
    if not of_a_server and spelt_alike(tool) not in map(spelt_alike, known):
        raise Refused(unknown_name("tool", tool, known))


def _digest(token: bytes) -> bytes:
    return hashlib.sha256(token).digest()
