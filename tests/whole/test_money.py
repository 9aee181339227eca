"""Every request that was or may have been billed is counted, through the real client."""

import json
import threading
from contextlib import ExitStack

import pytest

from mullwork import Engine
from mullwork.models import Models, Prices, Profile
from mullwork.models.http import retries
from mullwork.testing import FakeEndpoint, HttpReply, Stall
from wire_replies import once, refusal, said

PRICES = Prices(input=1, output=2)
USAGE = {"prompt_tokens": 100, "completion_tokens": 50, "cost": 0.06}
ERROR = {"message": "The provider failed.", "code": 502}
STREAM = {"content-type": "text/event-stream"}


@pytest.fixture
def run(monkeypatch):
    """Run against one endpoint, or two of which the second is the fallback."""
    monkeypatch.setattr(retries, "MAX_BACKOFF_SECONDS", 0.002)

    async def run(*responders, strategy="retry", timeout=600, **arguments):
        with ExitStack() as stack:
            fakes = [stack.enter_context(FakeEndpoint(respond)) for respond in responders]
            shared = {"prices": PRICES, "max_output_tokens": 1000, "timeout": timeout}
            spare = "spare" if fakes[1:] else None
            profiles = {
                "main": Profile(model="m", base_url=fakes[0].url, fallback=spare, **shared),
                "spare": Profile(model="s", base_url=fakes[-1].url, **shared),
            }
            models = Models(profiles, environ={})
            async with Engine() as engine:
                model = models.get("main")
                result = await engine.run(strategy, "the task", model=model, **arguments)
            await models.aclose()
        return result, *(fake.requests for fake in fakes)

    return run


def events(*chunks):
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)


billed_errors = pytest.mark.parametrize(
    "reply",
    [
        HttpReply(body={"choices": [{"error": ERROR}], "usage": USAGE}),
        HttpReply(body={"choices": [], "usage": USAGE}),
        HttpReply(body={"error": ERROR, "usage": USAGE}),
        HttpReply(502, body={"error": ERROR, "usage": USAGE}),
        said("half", finish="error", usage=USAGE),
        HttpReply(headers=STREAM, body=events({"choices": [], "usage": USAGE}, {"error": ERROR})),
        HttpReply(headers=STREAM, body=events({"choices": [{"delta": {}}], "usage": USAGE})),
    ],
)


@billed_errors
@pytest.mark.parametrize(("budget", "sent"), [({"calls": 1}, 1), ({"usd": 0.07}, 2)])
async def test_an_error_that_reports_usage_is_counted_and_ends_with_the_budget(
    run, reply, budget, sent
):
    result, requests = await run(lambda _: reply, budget=budget)
    assert (len(requests), result.usage.calls, result.usage.estimated) == (sent, sent, False)
    assert (result.usage.usd, result.usage.input_tokens) == (pytest.approx(0.06 * sent), 100 * sent)


@billed_errors
async def test_a_billed_error_adds_to_the_reply_that_follows_it(run, reply):
    result, _ = await run(once(reply, said("42", usage=USAGE)))
    assert (result.answer, result.usage.calls, result.usage.usd) == ("42", 2, pytest.approx(0.12))


async def test_what_the_first_model_billed_adds_to_its_fallbacks_reply(run):
    billed = HttpReply(400, body={"error": {"message": "Filtered."}, "usage": USAGE})
    result, first, second = await run(lambda _: billed, lambda _: said("42", usage=USAGE))
    assert (len(first), len(second), result.usage.usd) == (1, 1, pytest.approx(0.12))


@pytest.mark.parametrize(
    "lost", [Stall(), refusal(504, "Gateway timeout"), HttpReply(body='{"choices": [{"mess')]
)
async def test_a_request_whose_reply_was_lost_is_charged_its_estimate(run, lost):
    result, _ = await run(once(lost, said("42", usage=USAGE)), timeout=1)
    assert (result.answer, result.usage.calls, result.usage.estimated) == ("42", 2, True)
    assert result.usage.output_tokens == 1000 + 50
    assert "may have been billed" in result.notes[0]


async def test_a_sample_that_the_provider_could_not_parse_is_charged_its_estimate(run):
    unparsed = refusal(400, "Bad call.", code="tool_use_failed", failed_generation="abc" * 30)
    result, requests = await run(lambda _: unparsed, budget={"calls": 2})
    assert (len(requests), result.usage.output_tokens, result.usage.estimated) == (2, 60, True)


@pytest.mark.parametrize("status", [429, 500, 503])
async def test_a_request_that_was_turned_away_costs_nothing(run, status):
    zeros = HttpReply(status, body={"error": "Busy.", "usage": dict.fromkeys(USAGE, 0)})
    result, _ = await run(once(zeros, said("42", usage=USAGE)))
    assert (result.usage.calls, result.usage.usd, result.usage.estimated) == (1, 0.06, False)


async def test_a_bad_key_costs_nothing_though_other_requests_were_in_flight(run):
    all_sent = threading.Barrier(3)

    def respond(_):
        return refusal(401, "Bad key.") if all_sent.wait(60) == 0 else Stall()

    result, _ = await run(respond, strategy="vote")
    usage = result.usage
    assert (result.status, usage.calls, usage.input_tokens, usage.usd or 0) == ("failed", 0, 0, 0)


@pytest.mark.parametrize(
    ("figures", "usd"),
    [
        ({"cost": 0.005, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.1}}, 0.105),
        ({"cost": 0, "cost_details": {"upstream_inference_cost": 0.1}}, 0.1),
        ({"cost": 0.1, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.1}}, 0.1),
        ({"cost": 0.1, "cost_details": {"upstream_inference_cost": None}}, 0.1),
        ({"cost": None, "cost_in_usd_ticks": 10**9}, 0.1),
        ({"cost": 0, "is_byok": True}, (100 * 1 + 50 * 2) / 1e6),
    ],
)
async def test_all_that_the_endpoint_says_it_bills_is_counted_once(run, figures, usd):
    result, _ = await run(lambda _: said("42", usage=USAGE | figures))
    assert result.usage.usd == pytest.approx(usd)


TOO_LONG = refusal(400, "The prompt exceeds the context window.", code="context_length_exceeded")


@pytest.mark.parametrize("strategy", ["retry", "self_correct", "react", "plan"])
async def test_a_prompt_that_does_not_fit_is_never_sent_again_at_that_size(run, strategy):
    result, requests = await run(lambda _: TOO_LONG, strategy=strategy, check={"regex": "42"})
    sizes = [len(request.text) for request in requests]
    assert sizes == sorted(set(sizes), reverse=True)
    assert (result.status, result.usage.calls) == ("failed", 0)


async def test_a_prompt_that_only_the_fallback_takes_goes_there_at_once_next_time(run):
    _, first, second = await run(lambda _: TOO_LONG, "41", check={"regex": "42"})
    assert (len(first), len(second)) == (1, 6)
