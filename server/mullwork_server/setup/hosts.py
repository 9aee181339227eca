"""The config snippet that makes each assistant (an MCP host) start Mullwork."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import tomlkit


@dataclass(frozen=True)
class ServerCommand:
    """How an assistant starts `mullwork serve`."""

    argv: Sequence[str]
    env: Mapping[str, str]
    keys: Sequence[str]
    """Variables that hold secrets. A snippet refers to them and never has their values."""

    def entry(self, reference: str) -> dict[str, Any]:
        """`reference` is the host's syntax for a variable, with NAME in place of its name."""
        env = {**self.env, **{key: reference.replace("NAME", key) for key in self.keys}}
        return {"command": self.argv[0], "args": list(self.argv[1:]), "env": env}


class McpHost(NamedTuple):
    """Where an assistant's snippet goes, and how to write it."""

    where: str
    snippet: Callable[[ServerCommand], str]


def serve_argv() -> list[str]:
    """By its full path, since an assistant does not have the PATH of the user's shell."""
    if script := shutil.which("mullwork", path=sysconfig.get_path("scripts")):
        return [script, "serve"]
    # -P keeps a repository's files from shadowing our modules.
    return [sys.executable, "-P", "-m", "mullwork_server", "serve"]


def _json(section: str, entry: Mapping[str, Any]) -> str:
    return json.dumps({section: {"mullwork": entry}}, indent=2, ensure_ascii=False)


def _claude_desktop(server: ServerCommand) -> str:
    entry = server.entry("<paste the value of NAME>")
    # Started from an icon, it has a PATH on which test commands and npx are not found.
    entry["env"]["PATH"] = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    return _json("mcpServers", entry)


def _claude_code(server: ServerCommand) -> str:
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    reference = '"NAME=%NAME%"' if os.name == "nt" else 'NAME="$NAME"'
    pairs = [join([f"{name}={value}"]) for name, value in server.env.items()]
    pairs += [reference.replace("NAME", key) for key in server.keys]
    # --env takes any number of values, so another option must come between it and the name.
    options = " ".join(f"--env {pair}" for pair in pairs)
    return f"claude mcp add {options} --transport stdio mullwork -- {join(server.argv)}"


def _cursor(server: ServerCommand) -> str:
    return _json("mcpServers", {"type": "stdio", **server.entry("${env:NAME}")})


def _vscode(server: ServerCommand) -> str:
    return _json("servers", {"type": "stdio", **server.entry("${env:NAME}")})


def _codex(server: ServerCommand) -> str:
    entry: dict[str, Any] = {"command": server.argv[0], "args": list(server.argv[1:])}
    entry |= {"env_vars": list(server.keys)} if server.keys else {}
    return tomlkit.dumps({"mcp_servers": {"mullwork": entry | {"env": dict(server.env)}}}).strip()


def _gemini(server: ServerCommand) -> str:
    return _json("mcpServers", server.entry("${NAME}"))


HOSTS = {
    "claude-desktop": McpHost(
        "Claude Desktop: add to claude_desktop_config.json (Settings, Developer, Edit Config)",
        _claude_desktop,
    ),
    "claude-code": McpHost("Claude Code: run this in the repository", _claude_code),
    "cursor": McpHost("Cursor: add to .cursor/mcp.json", _cursor),
    "vscode": McpHost("VS Code: add to .vscode/mcp.json", _vscode),
    "codex": McpHost("Codex: add to ~/.codex/config.toml", _codex),
    "gemini": McpHost("Gemini CLI: add to .gemini/settings.json", _gemini),
}
