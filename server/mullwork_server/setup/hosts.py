"""What to give each assistant so that it starts Mullwork."""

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
class Launch:
    argv: Sequence[str]
    env: Mapping[str, str]
    keys: Sequence[str]
    """Variables that hold secrets. A snippet refers to them and never has their values."""

    def entry(self, reference: str) -> dict[str, Any]:
        env = {**self.env, **{key: reference.replace("NAME", key) for key in self.keys}}
        return {"command": self.argv[0], "args": list(self.argv[1:]), "env": env}


class Host(NamedTuple):
    where: str
    snippet: Callable[[Launch], str]


def serve_command() -> list[str]:
    """By its full path, since an assistant does not have the PATH of the user's shell."""
    if script := shutil.which("mullwork", path=sysconfig.get_path("scripts")):
        return [script, "serve"]
    # -P keeps a repository's files from standing in for our modules.
    return [sys.executable, "-P", "-m", "mullwork_server", "serve"]


def _json(section: str, entry: Mapping[str, Any]) -> str:
    return json.dumps({section: {"mullwork": entry}}, indent=2, ensure_ascii=False)


def _claude_desktop(launch: Launch) -> str:
    entry = launch.entry("<paste the value of NAME>")
    # Started from an icon, it has a PATH on which test commands and npx are not found.
    entry["env"]["PATH"] = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    return _json("mcpServers", entry)


def _claude_code(launch: Launch) -> str:
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    reference = '"NAME=%NAME%"' if os.name == "nt" else 'NAME="$NAME"'
    pairs = [join([f"{name}={value}"]) for name, value in launch.env.items()]
    pairs += [reference.replace("NAME", key) for key in launch.keys]
    # --env takes any number of values, so another option must come between it and the name.
    options = " ".join(f"--env {pair}" for pair in pairs)
    return f"claude mcp add {options} --transport stdio mullwork -- {join(launch.argv)}"


def _cursor(launch: Launch) -> str:
    return _json("mcpServers", {"type": "stdio", **launch.entry("${env:NAME}")})


def _vscode(launch: Launch) -> str:
    return _json("servers", {"type": "stdio", **launch.entry("${env:NAME}")})


def _codex(launch: Launch) -> str:
    entry: dict[str, Any] = {"command": launch.argv[0], "args": list(launch.argv[1:])}
    entry |= {"env_vars": list(launch.keys)} if launch.keys else {}
    return tomlkit.dumps({"mcp_servers": {"mullwork": entry | {"env": dict(launch.env)}}}).strip()


def _gemini(launch: Launch) -> str:
    return _json("mcpServers", launch.entry("${NAME}"))


HOSTS = {
    "claude-desktop": Host(
        "Claude Desktop: add to claude_desktop_config.json (Settings, Developer, Edit Config)",
        _claude_desktop,
    ),
    "claude-code": Host("Claude Code: run this in the repository", _claude_code),
    "cursor": Host("Cursor: add to .cursor/mcp.json", _cursor),
    "vscode": Host("VS Code: add to .vscode/mcp.json", _vscode),
    "codex": Host("Codex: add to ~/.codex/config.toml", _codex),
    "gemini": Host("Gemini CLI: add to .gemini/settings.json", _gemini),
}
