"""What a call's `tools` may name: a built-in tool, a server, or one tool of a server."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

import anyio

from mullwork.bridge.connection import Connection
from mullwork.core.types.errors import Refused, unknown_name
from mullwork.core.types.tool import Tool
from mullwork.tools import LocalTools

_SERVERS_FIRST = ("shell", "python")
"""Many servers have a tool of such a name, which then takes the place of the built-in one."""
_SEPARATORS = (".", "/", ":", "__")
_MAX_NAME_CHARS = 64
_Offers = dict[str, list[Tool] | Refused]
_Picked = dict[tuple[str, str], Tool]
"""By server and tool. A built-in tool's server is the empty name."""


class Bridge:
    """The local tools and the servers' together. `problems` say why a server may be missing."""

    def __init__(
        self, local: LocalTools, servers: Mapping[str, Connection], problems: Sequence[str] = ()
    ) -> None:
        self._local = local
        self._problems = problems
        self.servers = servers

    @property
    def names(self) -> list[str]:
        """A server takes the place of a built-in of its name."""
        return list(dict.fromkeys([*self.servers, *self._local.names]))

    def require_plausible(self, name: str) -> None:
        """Raise Refused if it is plain, without starting anything, that `select` would."""
        if not self._is_built_in(name) and not self._places(name)[0]:
            raise self._unknown(name, self.names)

    async def select(self, names: Sequence[str]) -> list[Tool]:
        for name in names:
            self.require_plausible(name)
        own = [
            name for name in names if self._is_built_in(name) and not await self._is_served(name)
        ]
        picked: _Picked = {("", tool.spec.name): tool for tool in await self._local.select(own)}
        places = {name: self._places(name) for name in names if name not in own}
        offers = await self._start({each for servers, _ in places.values() for each in servers})
        for name, (servers, tool) in places.items():
            picked |= self._pick(name, {server: offers[server] for server in servers}, tool)
        return _with_unique_names(picked)

    def _is_built_in(self, name: str) -> bool:
        return name in self._local.names and name not in self.servers

    async def _is_served(self, name: str) -> bool:
        if name not in _SERVERS_FIRST:
            return False
        offers = (await self._start(self._places(name)[0])).values()
        return any(t.spec.name == name for each in offers if isinstance(each, list) for t in each)

    def _places(self, name: str) -> tuple[list[str], str | None]:
        """The servers in which to look, and the tool to look for: None stands for all."""
        if name in self.servers:
            return [name], None
        for server in sorted(self.servers, key=len, reverse=True):
            for prefix in (server + separator for separator in _SEPARATORS):
                if name.startswith(prefix):
                    return [server], name.removeprefix(prefix)
        if name not in _SERVERS_FIRST and get_close_matches(
            name[:100], self.names, n=1, cutoff=0.86
        ):
            return [], None
        # A tool's bare name is not worth starting every server that an assistant has.
        return [server for server, each in self.servers.items() if not each.entry.imported], name

    async def _start(self, servers: Iterable[str]) -> _Offers:
        offers: _Offers = {}

        async def start(server: str) -> None:
            try:
                offers[server] = await self.servers[server].tools()
            except Refused as refusal:
                offers[server] = refusal

        async with anyio.create_task_group() as group:
            for server in servers:
                group.start_soon(start, server)
        return offers

    def _pick(self, name: str, offers: _Offers, wanted: str | None) -> _Picked:
        failures = [offer for offer in offers.values() if isinstance(offer, Refused)]
        if failures and wanted != name:
            raise failures[0]
        tools = {
            (server, tool.spec.name): tool
            for server, offer in offers.items()
            if isinstance(offer, list)
            for tool in offer
        }
        if wanted is None:
            return tools
        found = {key: tool for key, tool in tools.items() if key[1] == wanted}
        if len(found) > 1:
            choices = ", ".join(map(".".join, found))
            raise Refused(f"Several servers have a tool {name!r}. Name one of: {choices}.")
        if not found:
            raise self._unknown(name, [*self.names, *map(".".join, tools)], failures)
        return found

    def _unknown(self, name: str, known: list[str], failures: Sequence[Refused] = ()) -> Refused:
        reasons = [*map(str, failures), *self._problems][:3]
        return Refused(" ".join([unknown_name("tool", name, known)[:3_000], *reasons]))


def _with_unique_names(picked: _Picked) -> list[Tool]:
    """Tools that share a name get their server's before it. Endpoints take only plain names."""
    counts = Counter(_plain(name) for _, name in picked)
    named: dict[str, Tool] = {}
    for (server, own), tool in picked.items():
        clashes = server and counts[_plain(own)] > 1
        name = wish = _plain(f"{server}__{own}" if clashes else own)
        number = 1
        while name in named:
            number += 1
            name = f"{wish[: _MAX_NAME_CHARS - 5]}_{number}"
        named[name] = replace(tool, spec=tool.spec.model_copy(update={"name": name}))
    return list(named.values())


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[-_MAX_NAME_CHARS:] or "tool"
