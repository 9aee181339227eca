from contextlib import AsyncExitStack

import pytest

from obedient import Obedient
from serving import MODES, over_http, over_stdio, settings

PLUGIN = '''
import atexit, os
from pydantic import BaseModel
from mullwork import Strategy

print("printed on import")
atexit.register(os.write, 1, b"written at exit\\n")


class Noisy(Strategy):
    """Talks a lot."""

    name = "noisy"

    class Options(BaseModel):
        bulk: int = 0
        crash: bool = False

    async def run(self, ctx):
        print("printed in a run")
        os.write(1, b"written in a run\\n")
        ctx.say("thinking aloud")
        if self.options.crash:
            raise KeyError(os.environ["OPENAI_API_KEY"])
        ctx.data["kept"] = "small"
        ctx.data["rows"] = [{"text": "語" * 500}] * self.options.bulk
        for number in range(self.options.bulk):
            ctx.note(f"{number}" + "語" * 500)
            with ctx.branch(f"part {number}") as part:
                part.say("語" * 500)
        return (await ctx.ask()).text
'''
CONFIG = """
hide = ["vote"]

[strategies]
noisy = "noisy.py:Noisy"

[recipes.invoice]
use = "self_correct"
description = "Extract an invoice."
check = { required_fields = ["total"] }
holdout = { regex = "hidden-word" }

[mcp_servers.library]
command = "never-started"
"""


@pytest.fixture(scope="session")
def endpoint():
    with Obedient() as endpoint:
        yield endpoint


@pytest.fixture(scope="session")
def env(endpoint, tmp_path_factory):
    home, workspace = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("workspace")
    (home / "noisy.py").write_text(PLUGIN, encoding="utf-8")
    return settings(home, CONFIG, MULLWORK_WORKSPACE=str(workspace), **endpoint.env)


@pytest.fixture(scope="session")
def http(env):
    with over_http(env) as server:
        yield server


@pytest.fixture(scope="module")
async def client(env):
    async with over_stdio(env) as client:
        yield client


@pytest.fixture(scope="module", params=[f"{t} {m}" for t in ("stdio", "http") for m in MODES])
async def any_client(request, env):
    """Each transport, with each era of the protocol."""
    transport, mode = request.param.split()
    async with AsyncExitStack() as stack:
        if transport == "stdio":
            yield await stack.enter_async_context(over_stdio(env, mode))
        else:
            yield await stack.enter_async_context(request.getfixturevalue("http").client(mode))
