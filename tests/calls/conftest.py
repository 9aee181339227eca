from contextlib import AsyncExitStack

import pytest

from mullwork_server.calls.arguments import call_from
from mullwork_server.runs.service import open_runs
from mullwork_server.runs.settings import Caller
from mullwork_server.services import open_services
from obedient import Obedient

CONFIG = """
[recipes.invoice]
use = "self-correct"
description = "Extract an invoice."
system = "You read invoices."
max_corrections = 0
check = { required_fields = ["total"] }
holdout = { regex = "EUR" }
budget = { calls = 3, tokens = 500000 }
wait = 20

[recipes.strict_invoice]
use = "invoice"
holdout = { regex = "VAT" }
"""


class Desk:
    """Calls as the command line makes them: in this process, with no MCP."""

    def __init__(self, services, runs, endpoint, workspace):
        self.services, self.runs, self.endpoint, self.workspace = (
            services,
            runs,
            endpoint,
            workspace,
        )

    async def call(self, tool, /, caller=None, **arguments):
        return await call_from(self.services, self.runs, caller or Caller(), tool, arguments)

    async def start(self, tool, /, **arguments):
        call = await self.call(tool, **arguments)
        return (await self.runs.start(call.job, Caller(), call.arguments)).run_id

    async def run(self, tool, /, **arguments):
        return await self.runs.wait(await self.start(tool, **arguments), Caller(), 60)

    @property
    def turns(self):
        return [(turn.role, turn.content) for turn in self.endpoint.requests[-1].messages]


@pytest.fixture
async def desk(own_settings, tmp_path, monkeypatch):
    workspace = tmp_path / "workspace"
    workspace.mkdir()
    (tmp_path / "config.toml").write_text(CONFIG)
    monkeypatch.setenv("MULLWORK_CONFIG", str(tmp_path / "config.toml"))
    monkeypatch.setenv("MULLWORK_WORKSPACE", str(workspace))
    async with AsyncExitStack() as stack:
        endpoint = stack.enter_context(Obedient())
        for name, value in endpoint.env.items():
            monkeypatch.setenv(name, value)
        services = await stack.enter_async_context(open_services())
        yield Desk(
            services, await stack.enter_async_context(open_runs(services)), endpoint, workspace
        )
