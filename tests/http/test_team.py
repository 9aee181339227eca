"""One server, several tokens."""

import json

import anyio
import pytest
from mcp import MCPError, Method, types
from mcp.client.extension import advertise

from mullwork_server.http.serving import MAX_BODY_BYTES
from mullwork_server.protocol.tasks import TASKS, TaskParams
from serving import MODES, call, eventually, log_of, over_http, refusal, settings

CONFIG = """
[http]
allowed_hosts = ["mullwork.test"]
allowed_origins = ["https://app.test/"]

[http.tokens.ann]
token_env = "ANN_TOKEN"

[http.tokens.bob]
token_env = "BOB_TOKEN"

[http.tokens.intern]
token_env = "INTERN_TOKEN"
max_tokens = 2000
tools = ["self-correct", "sums", "calculator"]

[recipes.sums]
use = "plan"
tools = ["files"]
"""
OWN, ANN, BOB, INTERN = (f"token-{digit * 16}" for digit in "1234")
HELLO = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    },
}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture(scope="module")
def env(endpoint, tmp_path_factory):
    tokens = {
        "MULLWORK_TOKEN": OWN,
        "ANN_TOKEN": ANN,
        "BOB_TOKEN": BOB,
        "INTERN_TOKEN": INTERN + "\n",
    }
    return settings(tmp_path_factory.mktemp("team"), CONFIG, **tokens, **endpoint.env)


@pytest.fixture(scope="module")
def team(env):
    with over_http(env) as server:
        yield server


async def test_only_a_whole_token_gets_in_and_health_needs_none(team, web, env):
    for headers in ({}, bearer(ANN[:-1]), bearer(ANN + "2"), {"Authorization": ANN}):
        refused = await web.post(team.url, json=HELLO, headers=headers)
        assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")
    for token in (OWN, ANN, INTERN):
        assert (await web.post(team.url, json=HELLO, headers=bearer(token))).status_code == 200
    health = await web.get(team.url.replace("/mcp", "/health"))
    assert (health.status_code, health.json()) == (200, {"status": "ok"})
    assert ANN[:-1] not in log_of(env)


async def test_host_and_origin_are_checked_even_with_a_token(team, web):
    for header, value, status in [
        ("Host", "other.test", 421),
        ("Host", "mullwork.test.other.test", 421),
        ("Host", "mullwork.test", 200),
        ("Host", "mullwork.test:8443", 200),
        ("Origin", "https://other.test", 403),
        ("Origin", "null", 403),
        ("Origin", "https://app.test", 200),
        ("Origin", "http://localhost:6274", 200),
    ]:
        answer = await web.post(team.url, json=HELLO, headers=bearer(ANN) | {header: value})
        assert answer.status_code == status, value
        assert status == 200 or f"allowed_{header.lower()}s" in answer.text


async def test_a_body_past_the_limit_is_refused(team, web):
    answer = await web.post(team.url, content=bytes(MAX_BODY_BYTES + 1), headers=bearer(ANN))
    assert answer.status_code == 413


@pytest.mark.parametrize("mode", MODES)
async def test_a_run_is_seen_by_its_own_token_alone(team, endpoint, mode):
    async with team.client(mode, ANN) as ann, team.client(mode, BOB) as bob:
        with endpoint.held() as task:
            run_id = (await call(ann, "react", task=task, wait=0))["run_id"]
            assert (await call(bob, "react", task=task, wait=0))["run_id"] != run_id
            unknown = (await refusal(bob, "get_run", run_id="0" * 24)).replace("0" * 24, run_id)
            for tool, arguments in [
                *(("get_run", {"view": view}) for view in ("result", "answer", "trace")),
                ("cancel_run", {}),
                ("resume_run", {}),
            ]:
                assert await refusal(bob, tool, run_id=run_id, **arguments) == unknown
        assert (await call(ann, "get_run", run_id=run_id))["status"] == "completed"
        assert await refusal(bob, "react", task="t", from_run=run_id) == unknown
        for uri in (f"mullwork://runs/{run_id}", f"mullwork://runs/{run_id}/trace"):
            assert run_id in str(await ann.read_resource(uri))
            with pytest.raises(MCPError):
                await bob.read_resource(uri)
        template = types.ResourceTemplateReference(uri="mullwork://runs/{id}")
        async with team.client(mode, OWN) as operator:
            for client in (ann, bob, operator):
                for shown in (
                    await call(client, "get_run"),
                    await client.read_resource("mullwork://runs"),
                    await client.complete(template, {"name": "id", "value": ""}),
                ):
                    assert (run_id in str(shown)) == (client is ann)


async def test_the_stats_resource_is_each_tokens_own(team):
    async with team.client(token=ANN) as ann, team.client(token=OWN) as operator:
        await call(ann, "tree_search", task="t", check={"min_length": 1})
        own, other = [await each.read_resource("mullwork://stats") for each in (ann, operator)]
    [row] = json.loads(own.contents[0].text)["stats"]
    assert (row["kind"], row["attempts"], row["passes"]) == ("min_length", 1, 1)
    assert "min_length" not in str(other)


async def test_a_task_is_seen_by_its_own_token_alone(team):
    async with team.client(token=ANN) as ann:
        task = TaskParams(task_id=(await call(ann, "react", task="t"))["run_id"])
    for name in ("tasks/get", "tasks/update", "tasks/cancel"):
        method = Method(name, TaskParams, types.Result, name_param="taskId")
        async with team.client(token=ANN, extensions=[advertise(TASKS)]) as ann:
            await ann.request(method, task)
        async with team.client(token=BOB, extensions=[advertise(TASKS)]) as bob:
            with pytest.raises(MCPError) as raised:
                await bob.request(method, task)
        assert raised.value.code == types.INVALID_PARAMS


async def test_a_session_serves_the_token_that_began_it_alone(team, web):
    begun = await web.post(team.url, json=HELLO, headers=bearer(ANN))
    session = {"Mcp-Session-Id": begun.headers["mcp-session-id"]}
    ping = {"jsonrpc": "2.0", "id": 2, "method": "ping"}
    for method, token, status in [("POST", BOB, 404), ("DELETE", OWN, 404), ("POST", ANN, 200)]:
        answer = await web.request(method, team.url, json=ping, headers=session | bearer(token))
        assert answer.status_code == status


async def test_a_session_that_drops_or_ends_keeps_its_run(team, web, endpoint):
    begun = await web.post(team.url, json=HELLO, headers=bearer(ANN))
    headers = bearer(ANN) | {"Mcp-Session-Id": begun.headers["mcp-session-id"]}
    with endpoint.held("kept") as task:
        params = {"name": "react", "arguments": {"task": f"{task} half a pair: \ud83d"}}
        body = json.dumps({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params})
        json_body = headers | {"Content-Type": "application/json"}
        async with web.stream("POST", team.url, content=body, headers=json_body):
            await eventually(lambda: endpoint.asked(task))
        assert (await web.delete(team.url, headers=headers)).is_success
        await anyio.sleep(0.2)
    async with team.client(token=ANN) as ann:
        run_id = (await call(ann, "get_run"))["runs"][0]["run_id"]
        assert (await call(ann, "get_run", run_id=run_id))["answer"] == "kept"


async def test_a_token_is_held_to_its_tools_and_its_cap(team):
    async with team.client(token=INTERN) as intern:
        names = [tool.name for tool in (await intern.list_tools()).tools]
        assert names == ["self_correct", "sums", "get_run", "cancel_run", "resume_run"]
        assert "Unknown tool" in await refusal(intern, "plan", task="t")
        for arguments in (
            {"strategy": "tree-search"},
            {"tools": '["files"]'},
            {"strategy": "self_correct", "options": {"strategy": "vote"}},
        ):
            assert "Your token" in await refusal(intern, "self_correct", task="t", **arguments)
        allowed = {"tools": ["calculator"], "check": {"regex": "x"}}
        spent = await call(intern, "self_correct", task="<say 7000>x</say>", **allowed)
        assert 1_000 < spent["usage"]["input_tokens"] + spent["usage"]["output_tokens"] <= 2_000
        assert "cap" in await refusal(intern, "self_correct", task="long " * 2_000)
