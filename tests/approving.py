"""A tool server whose tools need approval, and a model that calls them."""

import json
import re
import sys
from pathlib import Path
from uuid import uuid4

import tomlkit

from mullwork import ToolCall


class Desk:
    """The server's config, and the calls that it has been sent."""

    def __init__(self, folder: Path) -> None:
        self._log = folder / "desk.log"
        self._log.touch()
        script = Path(__file__).parent / "bridge" / "plain_server.py"
        arguments = ["-S", str(script), str(self._log)]
        server = {"command": sys.executable, "args": arguments, "ask": True}
        self.config = tomlkit.dumps({"mcp_servers": {"desk": server}})

    @property
    def calls(self) -> list[str]:
        return re.findall(r"^call (.+)", self._log.read_text(), re.MULTILINE)


def task_to(tool: str, *texts: str) -> str:
    """A task of its own, for which `respond` calls the tool once with each text."""
    return f"{uuid4().hex} <calls>{json.dumps([tool, *texts])}</calls>"


def respond(request):
    """Makes all the task's calls in one reply, and answers with their results."""
    if results := [turn.content for turn in request.messages if turn.role == "tool"]:
        return " | ".join(result[:25] for result in results)
    tool, *texts = json.loads(re.findall(r"<calls>(.*)</calls>", request.text)[-1])
    return [ToolCall(name=tool, arguments={"text": text}) for text in texts]


REFUSED = "Error: write was not run."
"""As `respond` repeats it."""
