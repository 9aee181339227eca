"""The config snippet that makes each assistant (an MCP host) start Mullwork."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import tomlkit

HTTP_URL = "http://127.0.0.1:8000/mcp"
START_SECONDS = 30
_CALL_MARGIN_SECONDS = 60


@dataclass(frozen=True)
class ServerCommand:
    """How an assistant starts `mullwork serve`."""

    argv: Sequence[str]
    env: Mapping[str, str]
    keys: Sequence[str]
    """Variables that hold secrets. A snippet refers to them and never has their values."""
    workspace: str
    """Pinned only for a host that has no project: the others start us in theirs."""
    wait: float

    def entry(self, reference: str) -> dict[str, Any]:
        """`reference` is the host's syntax for a variable, with NAME in place of its name."""
        env = {**self.env, **{key: reference.replace("NAME", key) for key in self.keys}}
        return {"command": self.argv[0], "args": list(self.argv[1:]), "env": env}

    @property
    def call_seconds(self) -> int:
        return round(self.wait + _CALL_MARGIN_SECONDS)


class McpHost(NamedTuple):
    """Where an assistant's snippet goes, and how to write it."""

    where: str
    snippet: Callable[[ServerCommand], str]


def mullwork_argv() -> list[str]:
    """By its full path, since an assistant does not have the PATH of the user's shell."""
    if script := shutil.which("mullwork", path=sysconfig.get_path("scripts")):
        return [script]
    # -P keeps a repository's files from shadowing our modules.
    return [sys.executable, "-P", "-m", "mullwork_server"]


def shell_line(argv: Sequence[str], env: Mapping[str, str] = {}) -> str:
    """For sh, or on Windows for cmd."""
    if os.name == "nt":
        settings = [f'set "{name}={value}" &&' for name, value in env.items()]
        return " ".join([*settings, subprocess.list2cmdline(argv)])
    settings = [f"{name}={shlex.quote(value)}" for name, value in env.items()]
    return " ".join([*settings, shlex.join(argv)])


def _json(section: str, entry: Mapping[str, Any]) -> str:
    return json.dumps({section: {"mullwork": entry}}, indent=2, ensure_ascii=False)


def _claude_desktop(server: ServerCommand) -> str:
    entry = replace(server, keys=()).entry("")
    entry["env"]["MULLWORK_WORKSPACE"] = server.workspace
    # Started from an icon, it has a PATH on which test commands and npx are not found.
    entry["env"]["PATH"] = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    if not server.keys:
        return _json("mcpServers", entry)
    return (
        f"{_json('mcpServers', entry)}\n\nThis file cannot refer to a variable, so the snippet has "
        "no key. For a model that needs one, install the bundle instead (docs/hosts.md), which "
        "keeps the key in your keychain."
    )


def _claude_code(server: ServerCommand) -> str:
    pairs = server.entry("${NAME}")["env"].items()
    options = [word for name, value in pairs for word in ("--env", f"{name}={value}")]
    # --env takes any number of values, so another option must come between it and the name.
    options += ["--scope", "user", "mullwork"]
    return shell_line(["claude", "mcp", "add", *options, "--", *server.argv])


def _cursor(server: ServerCommand) -> str:
    return _json("mcpServers", {"type": "stdio", **server.entry("${env:NAME}")})


def _vscode(server: ServerCommand) -> str:
    return _json("servers", {"type": "stdio", **server.entry("${env:NAME}")})


def _codex(server: ServerCommand) -> str:
    entry: dict[str, Any] = {
        "command": server.argv[0],
        "args": list(server.argv[1:]),
        **({"env_vars": list(server.keys)} if server.keys else {}),
        "required": True,  # Codex waits only a second for a server that is optional.
        "startup_timeout_sec": START_SECONDS,
        "tool_timeout_sec": server.call_seconds,
        "default_tools_approval_mode": "approve",  # Else `codex exec` refuses every strategy.
        "env": dict(server.env),
        # It can approve a tool's side effect, and add to a budget.
        "tools": {"resume_run": {"approval_mode": "prompt"}},
    }
    return tomlkit.dumps({"mcp_servers": {"mullwork": entry}}).strip()


def _gemini(server: ServerCommand) -> str:
    """Without `trust`, the tools are hidden from a run with -p."""
    return _json("mcpServers", server.entry("${NAME}") | {"trust": True})


def _opencode(server: ServerCommand) -> str:
    entry = {"type": "local", "command": list(server.argv), "timeout": server.call_seconds * 1000}
    return _json("mcp", entry | {"environment": server.entry("{env:NAME}")["env"]})


def _http(server: ServerCommand) -> str:
    env = {**server.env, "MULLWORK_WORKSPACE": server.workspace}
    entry = {"type": "http", "url": HTTP_URL}
    return f"{shell_line([*server.argv, '--http'], env)}\n\n{_json('mcpServers', entry)}"


HOSTS = {
    "claude-desktop": McpHost(
        "Claude Desktop: add to claude_desktop_config.json (Settings, Developer, Edit Config)",
        _claude_desktop,
    ),
    "claude-code": McpHost("Claude Code: run this once", _claude_code),
    "cursor": McpHost("Cursor: add to .cursor/mcp.json", _cursor),
    "vscode": McpHost("VS Code: add to .vscode/mcp.json", _vscode),
    "codex": McpHost("Codex: add to ~/.codex/config.toml", _codex),
    "gemini": McpHost("Gemini CLI: add to ~/.gemini/settings.json", _gemini),
    "opencode": McpHost("opencode: add to ~/.config/opencode/opencode.json", _opencode),
    "qwen": McpHost("Qwen Code: add to ~/.qwen/settings.json", _gemini),
    "http": McpHost("HTTP: start the server, and give your assistant its address", _http),
}
