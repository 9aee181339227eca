"""Bearer tokens, and what the holder of each may do."""

import hashlib
import hmac

from mullwork.core.registry import normalize_name
from mullwork.core.types.errors import Refused, unknown_name
from mullwork_server.config.environment import read_env
from mullwork_server.http.settings import TokenConfig
from mullwork_server.plugins import RESERVED_NAMES
from mullwork_server.protocol.request import Permissions, RequestContext
from mullwork_server.runs.settings import Caller
from mullwork_server.services import Services

OWN_TOKEN = "MULLWORK_TOKEN"


class Tokens:
    """MULLWORK_TOKEN is the operator's: its runs are those of stdio and the command line."""

    def __init__(self, services: Services) -> None:
        self._permissions = {"": Permissions()}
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

    def permissions_of(self, ctx: RequestContext) -> Permissions:
        assert ctx.request is not None
        return self._permissions[ctx.request.user.username]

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
        self._permissions[name] = Permissions(Caller(name, entry.max_usd, entry.max_tokens), tools)


def _require_known(services: Services, tool: str) -> None:
    known = [*services.runtime.strategies.names, *RESERVED_NAMES, *services.tool_names]
    of_a_server = any(tool.startswith(f"{server}.") for server in services.tool_names)
    if not of_a_server and normalize_name(tool) not in map(normalize_name, known):
        raise Refused(unknown_name("tool", tool, known))


def _digest(token: bytes) -> bytes:
    return hashlib.sha256(token).digest()
