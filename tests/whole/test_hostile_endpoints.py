"""The whole server against endpoints that fail."""

import json
import random

import anyio
import pytest

from mullwork.testing import FakeEndpoint, HttpReply, Reset, Stall
from scripted import EVERY_STRATEGY, kind_of, plan_of
from serving import call, log_of, over_stdio, settings

KEY = "sk-canary-7f3a9c1e5b8d2046"


def rightly(request):
    others = {
        "plan": plan_of(("a", []), ("b", [])),
        "propose": "Option 1: a",
        "reflect": "continue",
    }
    return others.get(kind_of(request), "42")


async def test_runs_end_with_the_right_answer_when_30_percent_of_requests_fail(tmp_path):
    dice, results = random.Random(0), []
    faults = [
        HttpReply(status=429, body="slow"),
        HttpReply(status=500, body="oops"),
        Reset(),
        Stall(),
    ]
    strategies = list(EVERY_STRATEGY.values())

    async def one(client, number):
        name, options = strategies[number % len(strategies)]
        tool = "self_correct" if name == "retry" else name
        arguments = {"task": f"task {number}", "check": {"regex": "^42$"}, **options}
        result = await call(client, tool, **arguments)
        while result["status"] == "running":
            result = await call(client, "get_run", run_id=result["run_id"])
        results.append((result["verdict"], result["answer"]))

    with FakeEndpoint(lambda r: dice.choice(faults) if dice.random() < 0.3 else rightly(r)) as fake:
        config = f"[models.flaky]\nmodel = 'm'\nbase_url = '{fake.url}'\ntimeout = 1\n"
        async with over_stdio(settings(tmp_path, config)) as client:
            with anyio.fail_after(300):
                async with anyio.create_task_group() as group:
                    for number in range(100):
                        group.start_soon(one, client, number)
    assert results.count(("verified", "42")) >= 99


def echoing(request):
    """Every way in which an endpoint could hand the key back."""
    sent = request.headers["authorization"]
    error = {"error": {"message": f"Bad things about {sent}", "code": sent}}
    now = {"retry-after-ms": "1"}
    replies = {
        **{
            str(s): HttpReply(status=s, headers=now, body=error)
            for s in (200, 400, 401, 404, 429, 500)
        },
        "html": HttpReply(status=403, body=f"<html>{sent}</html>"),
        "redirect": HttpReply(status=307, headers={"location": f"/{KEY}"}, body=""),
        "answer": f"Your key is {sent}",
    }
    return replies[request.messages[0].content.split()[0]]


@pytest.mark.parametrize("padding", ["", "\n"])
async def test_the_key_is_in_no_result_trace_log_or_stored_file(tmp_path, padding):
    seen = []
    with FakeEndpoint(echoing) as fake:
        env = settings(tmp_path, **fake.env, OPENAI_API_KEY=KEY + padding)
        async with over_stdio(env) as client:
            for task in ["200", "400", "401", "404", "429", "500", "html", "redirect", "answer"]:
                result = await call(client, "react", task=task, budget={"seconds": 5})
                trace = await client.read_resource(result["trace_uri"])
                seen += [json.dumps(result), trace.contents[0].text]
        assert fake.requests[0].headers["authorization"] == f"Bearer {KEY}"
    stored = [path.read_bytes().decode("latin-1") for path in tmp_path.rglob("*") if path.is_file()]
    assert "Bad things about" in "".join(stored)
    assert KEY[3:] not in "".join([*seen, *stored, log_of(env)])
