"""Launching the installed `mullwork serve`, over either transport, and calling it."""

import os
import re
import shutil
import subprocess
import sysconfig
import time
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import anyio
import httpx2
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

MULLWORK = shutil.which("mullwork", path=sysconfig.get_path("scripts")) or "mullwork"
MODES = ("auto", "legacy")
"""The SDK client's names for the stateless protocol and for the older ones with a handshake."""
PATIENCE = 60
"""Seconds after which a test gives up on something that should take a moment."""


def settings(home: Path, config: str = "", **variables: str) -> dict[str, str]:
    """The environment of a server whose config and runs are in `home`."""
    home.mkdir(parents=True, exist_ok=True)
    (home / "config.toml").write_text(config, encoding="utf-8")
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("MULLWORK_", "OPENAI_"))}
    own = {"MULLWORK_HOME": str(home), "MULLWORK_CONFIG": str(home / "config.toml")}
    return kept | own | variables


def log_of(env: dict[str, str]) -> str:
    """What the servers with these settings have written to stderr."""
    return (Path(env["MULLWORK_HOME"]) / "stderr.log").read_text(encoding="utf-8")


def _log(env):
    return (Path(env["MULLWORK_HOME"]) / "stderr.log").open("a", encoding="utf-8")


@asynccontextmanager
async def over_stdio(env: dict[str, str], mode: str = "auto", **options):
    launch = StdioServerParameters(
        command=MULLWORK, args=["serve"], env=env, cwd=env["MULLWORK_HOME"]
    )
    with _log(env) as log:
        async with Client(stdio_client(launch, errlog=log), mode=mode, **options) as client:
            yield client


@contextmanager
def process(env: dict[str, str], *flags: str, command=(MULLWORK, "serve")):
    """A server with pipes for stdin and stdout, killed at the end if it is still there."""
    with (
        _log(env) as log,
        subprocess.Popen(
            [*command, *flags],
            env=env,
            cwd=env["MULLWORK_HOME"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
        ) as child,
    ):
        try:
            yield child
        finally:
            child.kill()


@dataclass
class HttpServer:
    url: str
    process: subprocess.Popen

    @asynccontextmanager
    async def client(self, mode: str = "auto", token: str | None = None, **options):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=PATIENCE, trust_env=False) as http,
            Client(streamable_http_client(self.url, http_client=http), mode=mode, **options) as own,
        ):
            yield own


@contextmanager
def over_http(env: dict[str, str], *flags: str, command=(MULLWORK, "serve")):
    """Listens on a free port."""
    with _log(env):
        before = len(log_of(env))
    with process(env, "--http", "--port", "0", *flags, command=command) as child:
        deadline = time.monotonic() + PATIENCE
        while not (found := re.search(r"serving at (\S+/mcp)\n", log_of(env)[before:])):
            assert child.poll() is None and time.monotonic() < deadline, log_of(env)
            time.sleep(0.05)
        yield HttpServer(found[1].replace("0.0.0.0", "127.0.0.1"), child)
        child.terminate()
        child.wait(PATIENCE)


async def call(client: Client, tool: str, /, **arguments) -> dict:
    """The structured result of a call that must not be refused."""
    result = await client.call_tool(tool, arguments)
    assert result.structured_content is not None, result.content[0].text
    return result.structured_content


async def refusal(client: Client, tool: str, /, **arguments) -> str:
    """The message of a call that must be refused."""
    result = await client.call_tool(tool, arguments)
    assert result.is_error and result.structured_content is None, result
    return result.content[0].text


async def eventually(holds):
    """Wait until a function, async or not, gives something true, and return that."""
    with anyio.fail_after(PATIENCE):
        while True:
            value = holds()
            if value := (await value if hasattr(value, "__await__") else value):
                return value
            await anyio.sleep(0.05)
