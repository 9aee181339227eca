"""The server as a host's child process."""

import json
import sys

import pytest

from serving import PATIENCE, call, eventually, log_of, over_stdio, process, refusal, settings

HELLO = {
    "protocolVersion": "2024-11-05",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


def send(child, method, params, **fields):
    message = {"jsonrpc": "2.0", "method": method, "params": params} | fields
    child.stdin.write(json.dumps(message).encode() + b"\n")
    child.stdin.flush()


def begin(child, tool, **arguments):
    send(child, "initialize", HELLO, id=1)
    assert json.loads(child.stdout.readline())["result"]["serverInfo"]["name"] == "mullwork"
    send(child, "notifications/initialized", {})
    send(child, "tools/call", {"name": tool, "arguments": arguments}, id=2)


def test_only_protocol_reaches_stdout_and_half_a_surrogate_pair_does_no_harm(env):
    with process(env) as child:
        child.stdin.write(b"not json \xff\n\n")
        begin(child, "noisy", task="<say>\ud83d 🙂 \\ud83d \0.</say>")
        result = json.loads(child.stdout.readline())["result"]
        assert result["structuredContent"]["answer"] == "\ufffd 🙂 \\ud83d \0."
        child.stdin.close()
        assert (child.stdout.read(), child.wait(PATIENCE)) == (b"", 0)
    for line in ("printed on import", "printed in a run", "written in a run", "written at exit"):
        assert line in log_of(env)


@pytest.mark.parametrize("how", ["stdin", "signal"] if sys.platform != "win32" else ["stdin"])
async def test_a_host_that_leaves_interrupts_the_run_and_the_process_ends(
    env, endpoint, client, how
):
    with endpoint.held() as task, process(env) as child:
        begin(child, "react", task=task)
        await eventually(lambda: endpoint.asked(task))
        child.stdin.close() if how == "stdin" else child.terminate()
        assert child.wait(PATIENCE) == 0
    run = (await call(client, "get_run"))["runs"][0]
    assert (run["task"], run["status"]) == (task, "interrupted")
    assert (await call(client, "resume_run", run_id=run["run_id"]))["answer"] == "done"


async def test_with_no_model_it_lists_its_tools_and_says_what_to_set(tmp_path):
    async with over_stdio(settings(tmp_path)) as client:
        assert len((await client.list_tools()).tools) == 9
        assert len((await client.list_prompts()).prompts) == 3
        assert "MULLWORK_MODEL" in client.instructions
        assert "MULLWORK_MODEL" in await refusal(client, "plan", task="t")
        assert (await call(client, "get_run"))["runs"] == []


async def test_a_broken_config_is_shown_by_every_call_and_nothing_runs(tmp_path, endpoint):
    env = settings(tmp_path, "[budgt]\ncalls = 1", **endpoint.env)
    async with over_stdio(env, "legacy") as client:
        assert len((await client.list_tools()).tools) == 9
        message = await refusal(client, "react", task="with a broken config")
        for shown in (message, client.instructions, log_of(env)):
            assert env["MULLWORK_CONFIG"] in shown and "'budget'" in shown
    assert not endpoint.asked("with a broken config")
