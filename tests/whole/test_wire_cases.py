"""The wire cases whose outcome a strategy decides, through the real client on a real socket."""

import json
import re
from itertools import chain, repeat
from pathlib import Path

import pytest

import mullwork
from mullwork.testing import FakeEndpoint, HttpReply
from scripted import kind_of, try_number

CASES = json.loads((Path(__file__).parents[1] / "models" / "cases.json").read_text("utf-8"))
BY_ID = {case["id"]: case for case in CASES}


def add(a: int, b: int) -> int:
    return a + b


def ping() -> str:
    return "pong"


@pytest.fixture
def play(monkeypatch):
    """Serve a case to the prompts of one kind, and plain text to the others."""

    async def run(case_id, strategy, kind="answer", **arguments):
        case = BY_ID[case_id]
        refused, replies = case.get("reject_if_param"), case["replies"]
        queue = chain(replies[1:] if refused else replies, repeat(replies[-1]))

        def respond(request):
            if kind_of(request) != kind:
                return f"text {try_number(request)}"
            unless = case.get("unless")
            spared = unless and unless.items() <= request.body.items()
            reply = replies[0] if refused in request.body and not spared else next(queue)
            return HttpReply(status=reply["status"], headers=reply["headers"], body=reply["body"])

        with FakeEndpoint(respond) as endpoint:
            for name, value in endpoint.env.items():
                monkeypatch.setenv(name, value)
            run = await mullwork.run(strategy, "the task", **arguments)
        return run, endpoint.requests

    return run


WITH_TOOLS = [
    case["id"]
    for case in CASES
    if case["kind"] == "tools" or case.get("reject_if_param") == "tools"
]


@pytest.mark.parametrize("case_id", [*WITH_TOOLS, "react-invents-observation"])
async def test_react_reaches_the_answer(play, case_id):
    result, requests = await play(case_id, "react", tools=[add, ping])
    assert result.status == "completed"
    assert result.answer == ("42 and 2" if case_id == "tool-duplicate-ids" else "42")
    assert all("44" not in request.text for request in requests)


async def test_three_samples_take_three_requests(play):
    result, requests = await play("n-ignored", "vote", max_samples=3)
    assert (result.data["tally"], len(requests)) == ({"42": 2, "41": 1}, 3)


async def test_a_plan_is_found_among_braces(play):
    result, _ = await play("json-among-braces-and-fences", "plan", "plan")
    assert [step["do"] for step in result.data["steps"]] == ["Run ```make```", "Check it"]


async def test_latex_that_json_would_garble_is_asked_for_again(play):
    result, requests = await play("json-latex", "retry", check={"required_fields": ["answer"]})
    assert (result.verdict, len(requests) > 1) == ("rejected", True)
    assert r"\boxed has one backslash" in result.detail


@pytest.mark.parametrize(
    ("case_id", "ratings"),
    [
        ("score-spellings", ["0.4", "0.65", "0.7", "0.8"]),
        ("think-close-only", ["0.8"] * 5),
    ],
)
async def test_ratings_are_read_or_left_unscored(play, case_id, ratings):
    class Rater(mullwork.Strategy):
        name = "rater"

        async def run(self, ctx):
            await ctx.map(self.rate, range(5))
            return "rated"

        async def rate(self, ctx, number):
            with ctx.branch(f"step {number}", summary="work", answer="work") as step:
                await ctx.rate_step(step.id, "Rate it.")

    result, _ = await play(case_id, Rater)
    trace = "\n".join(result.trace)
    assert sorted(re.findall(r"^step .*\(score ([\d.]+)", trace, re.M)) == ratings
    assert trace.count("\n  rating: unscored") == 5 - len(ratings)


async def test_a_verdict_is_matched_whole(play):
    result, _ = await play("verdict-substring", "retry", "review", check={"rubric": "right"})
    assert (result.verdict, result.detail.endswith("attempt 3")) == ("judged", True)


async def test_an_invented_route_is_asked_for_again(play):
    routes = [{"name": "math"}, {"name": "code"}]
    result, requests = await play(
        "route-unknown", "route", "classify", routes=routes, dispatch=False
    )
    assert (result.data["route"], len(requests)) == ("math", 2)


@pytest.mark.parametrize("case_id", ["cap-counts-against-tpm", "200-wrong-path"])
async def test_a_hopeless_request_fails_the_run_with_its_cause(play, case_id):
    result, _ = await play(case_id, "self_correct", check={"regex": "42"})
    assert (result.status, result.answer) == ("failed", "")
    assert "/v1" in result.detail or "max_output_tokens" in result.detail
