"""What one request may use: the server's parts, and who is asking."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from mcp import MCPError
from mcp.server import ServerRequestContext
from mcp.types import INTERNAL_ERROR, INVALID_PARAMS

from mullwork.core.approval import Approve
from mullwork.core.registry import DEFAULT_STRATEGY, normalize_name
from mullwork.core.text import fix_surrogates
from mullwork.core.types.budget import Budget
from mullwork.core.types.errors import MullworkError, Refused, unknown_name
from mullwork_server.calls.limits import as_json
from mullwork_server.runs.service import Runs
from mullwork_server.runs.settings import Caller
from mullwork_server.services import Services

RequestContext = ServerRequestContext[Any, Any]


@dataclass(frozen=True)
class Permissions:
    """Who is asking, and what they may name."""

    caller: Caller = field(default_factory=Caller)
    tools: tuple[str, ...] | None = None
    """Strategies, recipes, and tools for a model to use. None allows all."""

    def allows(self, name: str) -> bool:
        return self.tools is None or normalize_name(name) in map(normalize_name, self.tools)


@dataclass(frozen=True)
class RequestScope:
    """The services and runs, as one caller may use them."""

    services: Services
    runs: Runs
    permissions: Permissions

    @property
    def caller(self) -> Caller:
        return self.permissions.caller

    @property
    def listed(self) -> list[str]:
        """The strategies and recipes that this caller sees as tools."""
        return [name for name in self.services.listed if self.permissions.allows(name)]

    @property
    def usable(self) -> list[str]:
        """`listed`, plus those that can be named only as an inner strategy, such as `retry`."""
        hidden = {normalize_name(name) for name in self.services.config.hide}
        names = self.services.runtime.strategies.names
        return [n for n in names if self.permissions.allows(n) and normalize_name(n) not in hidden]

    def safe(self, text: str) -> str:
        """With no key in it, and nothing that UTF-8 refuses."""
        return self.services.redact(fix_surrogates(text))

    async def recent(self) -> list[dict[str, Any]]:
        runs = await self.runs.recent(self.caller)
        return [as_json(run) for run in runs]

    async def resume(
        self, run_id: str, budget: Budget | None, timeout: float, approve: Approve | None
    ) -> None:
        """The caller's token may have lost a tool since the run began."""
        if self.permissions.tools is not None:
            tool, arguments = await self.runs.call_of(run_id, self.caller)
            self.require_granted({"strategy": tool, "options": arguments})
        await self.runs.resume(run_id, self.caller, budget, timeout, approve)

    async def answer(self, run_id: str, answers: Mapping[str, bool], timeout: float) -> None:
        """Resume with a user's answers. A repeated or late one is ignored, as MCP asks."""
        result = await self.runs.wait(run_id, self.caller, 0)
        calls = result.data["waiting"] if result.status == "waiting" else ()
        if wanted := {call["id"]: answers[call["id"]] for call in calls if call["id"] in answers}:
            await self.resume(run_id, None, timeout, wanted)

    @contextmanager
    def protocol_errors(self, data: object = None) -> Iterator[None]:
        """For the methods that have no `isError`. What is not found is invalid params."""
        try:
            yield
        except MullworkError as error:
            code = INVALID_PARAMS if isinstance(error, Refused) else INTERNAL_ERROR
            raise MCPError(code, self.safe(str(error)), data) from None

    def require_granted(self, arguments: dict[str, Any]) -> None:
        """Refuse an inner strategy or a tool that the caller's token does not list."""
        for name in _named(arguments) if self.permissions.tools is not None else ():
            if not (
                self.permissions.allows(name) or self.permissions.allows(self._server_of(name))
            ):
                listed = unknown_name("tool or strategy", name, self.permissions.tools or ())
                raise Refused(f"Your token limits what you may use. {listed}")

    def _server_of(self, tool: str) -> str:
        servers = [name for name in self.services.tool_names if f"{tool}.".startswith(f"{name}.")]
        return max(servers, key=len, default=tool)


def _named(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _named(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key == "tools" and isinstance(item, list):
                yield from map(str, item)
            elif key == "strategy" and item and item != DEFAULT_STRATEGY:
                yield str(item)
            elif key not in ("check", "holdout"):
                yield from _named(item)
