"""What a call gets before its run is under way."""

import json
import sys
from pathlib import Path

import anyio
import pytest

from mullwork.core.types.errors import Refused
from mullwork_server.runs import runtime_guards
from stored_runs import ME, PATIENCE, begin, configure, job, server

PLAIN_SERVER = Path(__file__).parents[1] / "bridge" / "plain_server.py"
LATE = """
import os, runpy, sys, time
while not os.path.exists(sys.argv[1]):
    time.sleep(0.05)
runpy.run_path(sys.argv.pop())
"""


@pytest.fixture
def let_start(tmp_path, monkeypatch):
    """Configures the tool server `late`, which starts once this is called."""
    monkeypatch.setattr(runtime_guards, "MIN_TOOL_WAIT_SECONDS", 0)
    gate = tmp_path / "server.log"
    arguments = json.dumps(["-S", "-c", LATE, str(gate), str(PLAIN_SERVER)])
    configure(
        f"[mcp_servers.late]\ncommand = {json.dumps(sys.executable)}\nargs = {arguments}\n"
        "start_timeout = 600"
    )
    return gate.touch


async def begin_at_once(runs, **fields):
    with anyio.fail_after(PATIENCE):
        return (await runs.start(job(**fields), ME, {}, timeout=0)).run_id


async def test_a_slow_tool_server_holds_up_the_run_but_no_call(model, let_start):
    async with server() as runs:
        run_id = await begin_at_once(runs, tools=["late"])
        waiting = await runs.wait(run_id, ME, 0)
        assert waiting.status == "running" and "tool servers" in waiting.detail
        assert (await runs.cancel(run_id, ME)).status == "cancelled"
        with anyio.fail_after(PATIENCE):
            await runs.resume(run_id, ME, timeout=0)
        let_start()
        assert (await runs.wait(run_id, ME, PATIENCE)).verdict == "verified"


async def test_mistakes_beside_a_slow_tool_server_still_cost_no_model_call(model, let_start):
    async with server() as runs:
        with pytest.raises(Refused, match="holdout"):
            await begin_at_once(runs, tools=["late"], holdout={"regex": "("})
        run_id = await begin_at_once(runs, tools=["late.ecko"])
        let_start()
        ended = await runs.wait(run_id, ME, PATIENCE)
    assert ended.status == "failed" and "late.echo" in ended.detail
    assert model.requests == []


async def test_a_run_on_an_idle_server_is_not_said_to_be_queued(model):
    async with server() as runs:
        assert "queued" not in (await runs.wait(await begin(runs), ME, 0)).detail


async def test_the_same_call_joins_whatever_the_order_of_its_arguments(model):
    model.hold_try(1)
    options = {"max_corrections": 2, "strategy": "react"}
    async with server() as runs:
        first = await begin(runs, job(options=options))
        assert await begin(runs, job(options=dict(reversed(options.items())))) == first
