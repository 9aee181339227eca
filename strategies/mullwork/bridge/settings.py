"""A tool server's settings, and the `${VAR}` references in its values."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from mullwork.core.types import Record
from mullwork.core.types.errors import Refused

VARIABLE = re.compile(r"\$\{(?:(env|input):(?!-))?([\w.-]+|/)(?::-([^{}]*))?\}")
"""`${VAR}`, in the spellings that assistants' own configs use."""
GUARD_VARIABLE = "MULLWORK_BRIDGED"
IS_MULLWORK = "It is Mullwork itself, which is never used from `mcp_servers_file`."


class McpServer(Record):
    """How to reach a tool server, and what strategies may do with its tools."""

    command: str | None = Field(default=None, min_length=1)
    args: tuple[str, ...] = Field(default=(), repr=False)
    env: dict[str, str] = Field(default={}, repr=False)
    cwd: str | None = None
    url: str | None = Field(default=None, min_length=1, repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    type: Literal["stdio", "http", "sse"] | None = None
    """Needed only for "sse", the older HTTP transport."""
    include: tuple[str, ...] | None = None
    exclude: tuple[str, ...] = ()
    read_only: bool | tuple[str, ...] | None = None
    """Which tools only read: all, none or those named. Unset, the server's own hints count."""
    allow_repeats: bool | tuple[str, ...] = False
    """Which tools with side effects parallel branches and retries may call."""
    ask: bool | tuple[str, ...] = False
    """Which tools wait for a person's approval of each call."""
    timeout: float = Field(default=60, gt=0)
    start_timeout: float = Field(default=60, gt=0)

    @property
    def is_complete(self) -> bool:
        """False for a table that only adjusts an entry of `mcp_servers_file`."""
        return bool(self.command or self.url)

    @field_validator("args", "env", "headers", mode="before")
    @classmethod
    def _as_text(cls, given: object) -> object:
        if isinstance(given, str):
            raise ValueError('give `args` as ["a", "b"], and `env` or `headers` as { A = "b" }')
        if isinstance(given, dict):
            return {name: _text(value) for name, value in given.items() if value is not None}
        return [_text(item) for item in given] if isinstance(given, list) else given

    @field_validator("read_only", "allow_repeats", "ask", mode="before")
    @classmethod
    def _all_none_or_some(cls, given: object) -> object:
        if not isinstance(given, bool | list | tuple | None):
            raise ValueError("give true, false or a list of the tools' names")
        return given

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if self.command and (self.url or self.headers or self.type in ("http", "sse")):
            raise ValueError("give `command` for a program or `url` and `headers`, not both")
        if self.url and (self.args or self.env or self.cwd or self.type == "stdio"):
            raise ValueError("`args`, `env` and `cwd` go with `command`, not with `url`")
        return self


@dataclass(frozen=True)
class ServerEntry:
    """A tool server's settings. `imported` means that it came from `mcp_servers_file`."""

    name: str
    server: McpServer
    folder: Path
    """Where it runs. From a config it is never the current folder, which may be a stranger's."""
    imported: bool = False


def _text(value: object) -> object:
    """Convert a number or a boolean, as in PORT = 8080 and DEBUG = true, to a string."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def rewrite_server(server: McpServer, rewrite: Callable[[str], str]) -> McpServer:
    """The server with `rewrite` applied to each string that may hold a variable."""
    texts = {key: getattr(server, key) for key in ("command", "cwd", "url")}
    return server.model_copy(
        update={
            **{key: rewrite(text) for key, text in texts.items() if text},
            "args": tuple(map(rewrite, server.args)),
            "env": {name: rewrite(value) for name, value in server.env.items()},
            "headers": {name: rewrite(value) for name, value in server.headers.items()},
        }
    )


def expand_variables(text: str, folder: Path) -> str:
    """Raises Refused for a variable that has no value."""
    built_in = {
        "workspaceFolder": str(folder),
        "workspaceFolderBasename": folder.name,
        "userHome": str(Path.home()),
        "pathSeparator": os.sep,
        "/": os.sep,
    }

    def value(found: re.Match[str]) -> str:
        kind, name, default = found.groups()
        if kind == "input":
            raise Refused(
                f"It uses ${{input:{name}}}, which only the editor can ask for. "
                "Put ${A_VARIABLE} in its place, and set that."
            )
        if not kind and name in built_in:
            return built_in[name]
        given = os.environ.get(name, "").strip("\r\n\ufeff")
        if default is None and name not in os.environ:
            raise Refused(f"The variable {name} is not set. Set it in Mullwork's environment.")
        return given or default or ""

    return VARIABLE.sub(value, text)
