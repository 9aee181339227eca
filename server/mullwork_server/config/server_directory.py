"""The tool servers on offer: those of the config, and those of an assistant's JSON file.

That file most likely names Mullwork too, which must not start itself.
"""

import json
import os
import re
from pathlib import Path
from typing import Any

from mullwork.bridge.settings import (
    GUARD_VARIABLE,
    IS_MULLWORK,
    McpServer,
    ServerEntry,
    rewrite_server,
)
from mullwork.core.types.errors import Refused, unknown_name
from mullwork.core.types.validation import validate
from mullwork_server.config.file import Config, read_text

MAX_FILE_BYTES = 100_000_000
"""Claude Code keeps its history in the same file as its servers."""
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)")
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])")
_SECTIONS = (("mcpServers",), ("servers",), ("mcp", "servers"), ("mcp.servers",))
_EDITOR_FOLDERS = (".vscode", ".cursor", ".gemini")
_NAMED = re.compile(r"(.*[/\\])?mullwork(\.exe|\.git)?([\[@:=<>~#].*)?", re.I)
_MODULE = re.compile(r"(-m)?mullwork_server(\.\w+)*")


def find_servers(config: Config) -> tuple[dict[str, ServerEntry], list[str]]:
    """The servers by name, and the problems. A fault in the JSON file stops nothing else."""
    found: dict[str, ServerEntry] = {}
    problems: list[str] = []
    if config.mcp_servers_file:
        try:
            found, problems = _imported(config.locate(config.mcp_servers_file))
        except Refused as refusal:
            problems = [f"mcp_servers_file was skipped. {refusal}"]
    for name, server in config.mcp_servers.items():
        if server.is_complete:
            found[name] = ServerEntry(name, server, config.path.parent)
        elif name in found:
            adjusted = found[name].server.model_copy(update=server.model_dump(exclude_unset=True))
            found[name] = ServerEntry(name, adjusted, found[name].folder, imported=True)
        else:
            problem = unknown_name("server in mcp_servers_file", name, found)
            problems.append(f"{config.path}: mcp_servers.{name} has no command or url. {problem}")
    return found, problems


def _imported(path: Path) -> tuple[dict[str, ServerEntry], list[str]]:
    folder = path.parent.parent if path.parent.name in _EDITOR_FOLDERS else path.parent
    found, problems = {}, []
    for name, entry in _entries(path).items():
        where = f"The server {name!r} in {path} was skipped"
        if not isinstance(entry, dict):
            problems.append(f"{where}: it is not an object.")
        elif entry.get("disabled") not in (True, "true") and entry.get("enabled") is not False:
            try:
                server = _server(entry, where)
            except Refused as refusal:
                problems.append(str(refusal))
                continue
            if not launches_mullwork(server):
                found[name] = ServerEntry(name, server, folder, imported=True)
    return found, problems


def _entries(path: Path) -> dict[str, Any]:
    try:
        document = _parse(read_text(path, MAX_FILE_BYTES))
    except FileNotFoundError:
        raise Refused(f"There is no file {path}.") from None
    except (ValueError, RecursionError) as error:
        raise Refused(f"{path} is not valid JSON: {error}.") from None
    for keys in _SECTIONS:
        section = document
        for key in keys:
            section = section.get(key) if isinstance(section, dict) else None
        if isinstance(section, dict):
            return section
    raise Refused(f"{path} has no `mcpServers` or `servers` object.")


def _parse(text: str) -> Any:
    """JSON, with the comments and trailing commas that editors allow. Lines keep their numbers."""
    try:
        return json.loads(text)
    except ValueError:
        for extra in (_COMMENT, _LAST_COMMA):
            text = extra.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)
        return json.loads(text)


def _server(entry: dict[str, Any], where: str) -> McpServer:
    """Other keys are the assistant's own business."""
    if entry.get("command"):
        values = {key: entry.get(key) for key in ("command", "args", "env", "cwd")}
    else:
        url = entry.get("httpUrl") or entry.get("url") or entry.get("serverUrl")
        older = "sse" in (entry.get("type"), entry.get("transport"))
        values = {"url": url, "headers": entry.get("headers"), "type": "sse" if older else None}
    values["include"] = entry.get("includeTools")
    values["exclude"] = entry.get("excludeTools") or entry.get("disabledTools")
    given = {key: value for key, value in values.items() if value is not None}
    server = validate(McpServer, given, where, "key")
    if not server.is_complete:
        raise Refused(f"{where}: it has no `command` or `url`.")
    return rewrite_server(server, _braced)


def _braced(text: str) -> str:
    """Gemini CLI also takes $VAR. Other assistants do not, so it counts only if it is set."""
    found = re.fullmatch(r"(Bearer )?\$([A-Z_][A-Z0-9_]*)", text)
    return f"{found[1] or ''}${{{found[2]}}}" if found and found[2] in os.environ else text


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
