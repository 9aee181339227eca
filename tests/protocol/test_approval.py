"""Approval as hosts meet it: by elicitation in each protocol, as a task, and by resume_run."""

import json

import anyio
import httpx2
import pytest
from mcp.types import (
    ElicitationCapability,
    ElicitResult,
    ErrorData,
    UrlElicitationCapability,
)

from approving import REFUSED, Desk, respond, task_to
from mullwork.testing import FakeEndpoint
from serving import (
    MODES,
    PATIENCE,
    call,
    eventually,
    over_http,
    over_stdio,
    process,
    refusal,
    settings,
)

TOKENS = {"ANN_TOKEN": "ann-0123456789abcdefghij", "EVE_TOKEN": "eve-0123456789abcdefghij"}
ANN, EVE = TOKENS.values()
CONFIG = """
[http.tokens.ann]
token_env = "ANN_TOKEN"
[http.tokens.eve]
token_env = "EVE_TOKEN"
[runs]
at_once = 1
"""
in_both_eras = pytest.mark.parametrize("mode", MODES)


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    return Desk(tmp_path_factory.mktemp("desk"))


@pytest.fixture(scope="module")
def env(desk, tmp_path_factory):
    with FakeEndpoint(respond) as model:
        yield settings(tmp_path_factory.mktemp("home"), desk.config + CONFIG, **model.env, **TOKENS)


@pytest.fixture(scope="module")
def http(env):
    with over_http(env) as server:
        yield server


@pytest.fixture
def made(desk):
    """How many calls the tool server has been sent in this test."""
    before = len(desk.calls)
    return lambda: len(desk.calls) - before


class User:
    """Gives these answers in turn, and then the last for ever."""

    def __init__(self, *actions):
        self.actions, self.questions = actions, []

    async def __call__(self, context, params):
        self.questions.append(params.message)
        action = self.actions[min(len(self.questions), len(self.actions)) - 1]
        if action == "fail":
            return ErrorData(code=-32603, message="No screen")
        return ElicitResult(action=action, content={} if action == "accept" else None)


def start(client, *texts, tool="write", **more):
    return call(client, "react", task=task_to(tool, *texts), tools=["desk"], **more)


def only_call(result):
    (waiting,) = result["data"]["waiting"]
    return waiting


async def test_without_elicitation_the_caller_is_shown_the_call_and_answers_it(http, made):
    async with http.client(token=ANN) as client:
        reply = await client.call_tool(
            "react", {"task": task_to("write", "one", "two", "three"), "tools": ["desk"]}
        )
        first, text = reply.structured_content, reply.content[0].text
        assert (first["status"], reply.is_error, made()) == ("waiting", False, 0)
        assert 'write {"text": "one"}' in text and "call resume_run" in text
        run = {"run_id": first["run_id"]}
        assert "`approve`" in await refusal(client, "resume_run", **run)
        assert "needs `approve`" in await refusal(client, "resume_run", **run, call="a")
        assert "waiting for approval" in await refusal(
            client, "react", task="More.", from_run=first["run_id"]
        )
        answer = run | {"call": only_call(first)["id"], "approve": True}
        second = await call(client, "resume_run", **answer)
        assert "answered already" in await refusal(client, "resume_run", **answer)
        assert (only_call(second)["arguments"], made()) == ({"text": "two"}, 1)
        await call(client, "resume_run", **run, approve="false")
        done = await call(client, "resume_run", **run, approve=True)
    assert (done["answer"], made()) == (f"one | {REFUSED} | three", 2)


@in_both_eras
async def test_the_user_is_asked_about_each_call_within_one_tool_call(env, http, mode, made):
    for connect in (over_stdio, lambda env, *era, **how: http.client(*era, token=ANN, **how)):
        user, before = User("accept", "decline"), made()
        async with connect(env, mode, elicitation_callback=user) as client:
            result = await start(client, "o\u202ene", "two")
        assert (result["answer"], result["usage"]["calls"]) == (f"o\u202ene | {REFUSED}", 2)
        assert made() - before == 1 and len(user.questions) == 2
        assert user.questions[0].endswith('\n\n{\n  "text": "o\\u202ene"\n}')


@in_both_eras
async def test_a_run_holds_no_slot_while_its_user_is_asked(http, mode):
    async def slow_user(context, params):
        async with http.client(token=EVE) as other:
            assert (await start(other, "theirs"))["status"] == "waiting"
        return ElicitResult(action="accept", content={})

    async with http.client(mode, ANN, elicitation_callback=slow_user) as client:
        assert (await start(client, "mine"))["answer"] == "mine"


@pytest.mark.parametrize(
    ("mode", "action"), [("auto", "cancel"), ("legacy", "cancel"), ("legacy", "fail")]
)
async def test_a_question_with_no_answer_leaves_the_run_waiting(http, mode, action, made):
    user = User(action, action, "accept")
    async with http.client(mode, ANN, elicitation_callback=user) as client:
        result = await start(client, "one")
        assert (result["status"], len(user.questions), made()) == ("waiting", 1, 0)
        assert await call(client, "get_run", run_id=result["run_id"], wait=0) == result
        assert await call(client, "get_run", run_id=result["run_id"]) == result
        assert (await call(client, "resume_run", run_id=result["run_id"]))["answer"] == "one"


async def test_a_call_that_is_given_up_during_the_question_leaves_the_run_waiting(http, made):
    async def absent_user(context, params):
        patience.cancel()
        await anyio.sleep_forever()

    async with http.client("legacy", ANN, elicitation_callback=absent_user) as client:
        with anyio.CancelScope() as patience:
            await start(client, "one")
        latest = (await call(client, "get_run"))["runs"][0]
        unseen = await refusal(client, "resume_run", run_id=latest["run_id"], approve=True)
    assert (latest["status"], made()) == ("waiting", 0) and "not been shown" in unseen


async def test_a_host_that_elicits_only_by_url_is_not_asked(http):
    user, modes = User("accept"), ElicitationCapability(url=UrlElicitationCapability())
    how = {"elicitation_callback": user, "elicitation_capabilities": modes}
    async with http.client(token=ANN, **how) as client:
        assert (await start(client, "one"))["status"] == "waiting"


async def test_more_questions_than_a_client_takes_in_one_call_end_in_waiting(http, made):
    async with http.client(token=ANN, elicitation_callback=User("accept")) as client:
        result = await start(client, *"abcdefghijk")
        assert result["status"] == "waiting"
        result = await call(client, "resume_run", run_id=result["run_id"])
    assert (result["status"], made()) == ("completed", 11)


async def test_a_long_call_is_paged_and_never_cut(http):
    async with http.client(token=ANN) as client:
        texts = ["a" * 1_500] * 4
        result = await start(client, *texts, tool="echo")
        assert [each["arguments"]["text"] for each in result["data"]["waiting"]] == texts
        pages = [await start(client, "語" * 3_000)]
        while cursor := pages[-1].get("next_cursor"):
            pages.append(await call(client, "get_run", run_id=pages[0]["run_id"], cursor=cursor))
    assert len(pages) > 1 and pages[0]["truncated"] and "data" not in pages[0]
    (waiting,) = json.loads("".join(page["waiting"] for page in pages))
    assert waiting["arguments"] == {"text": "語" * 3_000}


@pytest.fixture
async def send(http):
    """A request of the stateless protocol, written by hand."""

    async def send(method, capabilities, token=ANN, **params):
        meta = {
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": capabilities,
        }
        headers = {
            "MCP-Protocol-Version": "2026-07-28",
            "Mcp-Method": method,
            "Mcp-Name": params.get("name") or params["taskId"],
            "Accept": "application/json, text/event-stream",
            "Authorization": f"Bearer {token}",
        }
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params | {"_meta": meta}}
        answer = (await web.post(http.url, json=body, headers=headers)).json()
        return answer.get("result") or answer["error"]

    async with httpx2.AsyncClient(timeout=PATIENCE, trust_env=False) as web:
        yield send


CLIENT = {"name": "test", "version": "1"}
FORMS = {"elicitation": {}}
TASKS = {"extensions": {"io.modelcontextprotocol/tasks": {}}}


def writing(*texts):
    return {"name": "react", "arguments": {"task": task_to("write", *texts), "tools": ["desk"]}}


def saying(action, asked):
    return {"inputResponses": {key: {"action": action} for key in asked["inputRequests"]}}


async def test_an_answer_counts_once_and_only_from_the_runs_own_caller(send, made):
    params = writing("one", "two")
    first = await send("tools/call", FORMS, **params)
    params |= saying("accept", first) | {"requestState": first["requestState"]}
    theirs = await send("tools/call", FORMS, EVE, **params)
    assert "Unknown run" in theirs["content"][0]["text"] and made() == 0
    second, again = [await send("tools/call", FORMS, **params) for _ in range(2)]
    assert first["inputRequests"] != second["inputRequests"] == again["inputRequests"]
    assert (await send("tools/call", FORMS, **params | {"requestState": "x"}))["isError"]
    assert made() == 1


async def settled(send, capabilities, task_id):
    async def look():
        task = await send("tasks/get", capabilities, taskId=task_id)
        return task["status"] != "working" and task

    return await eventually(look)


async def test_a_task_requires_input_for_each_call(send, made):
    both = FORMS | TASKS
    task_id = (await send("tools/call", both, **writing("one", "two", "three")))["taskId"]
    for action in ("accept", "decline", "cancel"):
        task = await settled(send, both, task_id)
        (request,) = task["inputRequests"].values()
        assert (task["status"], request["method"]) == ("input_required", "elicitation/create")
        update = {"taskId": task_id} | saying(action, task)
        assert "code" in await send("tasks/update", both, EVE, **update)
        for _ in range(2):
            assert "code" not in await send("tasks/update", both, **update)
    task = await settled(send, both, task_id)
    result = task["result"]["structuredContent"]
    assert (task["status"], result["status"], made()) == ("completed", "waiting", 1)
    assert only_call(result)["arguments"] == {"text": "three"}


async def test_a_task_completes_as_waiting_for_a_host_that_cannot_ask(send):
    task_id = (await send("tools/call", TASKS, **writing("one")))["taskId"]
    task = await settled(send, TASKS, task_id)
    assert task["result"]["structuredContent"]["status"] == "waiting"
    answer = {"run_id": task_id, "approve": True}
    done = await send("tools/call", TASKS, name="resume_run", arguments=answer)
    assert done["structuredContent"]["answer"] == "one"


@pytest.mark.parametrize(("version", "asks"), [("2025-03-26", False), ("2025-06-18", True)])
def test_a_host_is_asked_from_the_first_protocol_that_has_elicitation(env, version, asks):
    hello = {"protocolVersion": version, "capabilities": FORMS}
    messages = [
        {"id": 1, "method": "initialize", "params": hello | {"clientInfo": CLIENT}},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": writing("one")},
    ]
    with process(env) as child:
        for message in messages:
            child.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
            child.stdin.flush()
            last = json.loads(child.stdout.readline()) if "id" in message else None
    if asks:
        assert last["method"] == "elicitation/create"
    else:
        assert "status: waiting" in last["result"]["content"][0]["text"]
