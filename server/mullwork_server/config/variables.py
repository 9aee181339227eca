"""`${VAR}` in a tool server's settings, in the spellings that assistants use."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from mullwork.core.types.errors import Refused
from mullwork_server.config.servers import McpServer

VARIABLE = re.compile(r"\$\{(?:(env|input):(?!-))?([\w.-]+|/)(?::-([^{}]*))?\}")


def rewritten(server: McpServer, rewrite: Callable[[str], str]) -> McpServer:
    """The server with `rewrite` applied to each text that may hold a variable."""
    texts = {key: getattr(server, key) for key in ("command", "cwd", "url")}
    return server.model_copy(
        update={
            **{key: rewrite(text) for key, text in texts.items() if text},
            "args": tuple(map(rewrite, server.args)),
            "env": {name: rewrite(value) for name, value in server.env.items()},
            "headers": {name: rewrite(value) for name, value in server.headers.items()},
        }
    )


def filled_in(text: str, folder: Path, environ: Mapping[str, str] = os.environ) -> str:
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
        given = environ.get(name, "").strip("\r\n\ufeff")
        if default is None and name not in environ:
            raise Refused(f"The variable {name} is not set. Set it in Mullwork's environment.")
        return given or default or ""

    return VARIABLE.sub(value, text)
