"""Keeping Mullwork from starting itself: the user's list of servers most likely names it."""

import os
import re

from mullwork.core.types.errors import Refused
from mullwork_server.config import McpServer

GUARD_VARIABLE = "MULLWORK_BRIDGED"
IS_MULLWORK = "It is Mullwork itself, which is never used from `mcp_servers_file`."
_NAMED = re.compile(r"(.*[/\\])?mullwork(\.exe|\.git)?([\[@:=<>~#].*)?", re.I)
_MODULE = re.compile(r"(-m)?mullwork_server(\.\w+)*")


def launches_mullwork(server: McpServer) -> bool:
    """True for the usual ways to launch it, but not for a folder that has its name."""
    words = re.findall(r"""[^\s"';&|]+""", " ".join([server.command or "", *server.args]))
    named = [at for at, word in enumerate(words) if _NAMED.fullmatch(word)]
    served = bool(named) and (named[0] == 0 or "serve" in words[named[0] :])
    return served or any(map(_MODULE.fullmatch, words))


def refuse_if_bridged() -> None:
    """Catches what `launches_mullwork` cannot see, such as a script that runs it."""
    if os.environ.get(GUARD_VARIABLE):
        raise Refused(f"{IS_MULLWORK} ({GUARD_VARIABLE} is set.)")
