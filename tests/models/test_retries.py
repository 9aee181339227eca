"""What is retried, what is fatal, and how much is sent at once."""

import random
import socket
import threading
from collections import Counter

import anyio
import pytest

from mullwork.core.types.errors import FatalModelError, ModelError, Refused
from mullwork.models import Models, Prices, Profile
from mullwork.models.http.endpoint import MAX_REPLY_BYTES
from mullwork.testing import FakeEndpoint, HttpReply, Reset, Stall
from wire_replies import ask, once, refusal, said

pytestmark = pytest.mark.usefixtures("quick_retries")
BILLING = "You exceeded your current quota, please check your plan and billing details."


def quota(name):
    details = [{"violations": [{"quotaId": name}]}, {"retryDelay": "0.01s"}]
    return HttpReply(429, body=[{"error": {"message": BILLING, "details": details}}])


@pytest.mark.parametrize(
    "fault",
    [
        *(refusal(status, "Oops") for status in (408, 409, 429, 500, 502, 503, 529)),
        Reset(),
        Stall(0.01),
        quota("RequestsPerMinute"),
        refusal(429, "Limit 6000, Used 5900, Requested 500. Please try again in 5ms."),
        refusal(400, "Oops", {"x-should-retry": "true"}),
        refusal(429, "Oops", {"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}),
        refusal(429, "Oops", {"retry-after": "nan"}),
        refusal(200, "Upstream broke", code=502),
        refusal(503, "Tools are temporarily unavailable"),
        HttpReply(502, body="<html><h1>Bad gateway</h1></html>"),
        HttpReply(body='{"choices": [{"mess'),
        HttpReply(body=""),
        HttpReply(body="[" * 100_000),
        said("4", finish="error"),
    ],
)
async def test_a_transient_error_is_retried(serve, fault):
    model, endpoint = serve(once(fault))
    assert (await model.chat(ask())).text == "42"
    assert endpoint.bodies[0] == endpoint.bodies[1]


@pytest.mark.parametrize(
    ("fault", "kind", "advice"),
    [
        (refusal(401, "No"), FatalModelError, "the key in"),
        (refusal(400, "API key not valid."), FatalModelError, "the key in"),
        (refusal(402, "No"), FatalModelError, "no credit"),
        (refusal(429, BILLING, code="insufficient_quota"), FatalModelError, "no credit"),
        (refusal(400, "Your credit balance is too low."), FatalModelError, "no credit"),
        (quota("RequestsPerDayPerProject"), FatalModelError, "no credit or quota"),
        (refusal(404, "model 'm' not found"), FatalModelError, "model's name"),
        (refusal(400, "Model Not Exist"), FatalModelError, "model's name"),
        (HttpReply(308, {"location": "https://b.invalid/v1"}), FatalModelError, "b.invalid"),
        (HttpReply(body="<!doctype html><p>Welcome"), FatalModelError, "web page"),
        (refusal(400, "Filtered", code="content_filter"), ModelError, "Filtered"),
        (refusal(403, "Your input was flagged"), ModelError, "flagged"),
        (refusal(500, "Oops", {"x-should-retry": "false"}), ModelError, "Oops"),
        (refusal(429, "Limit 100, Requested 90000"), ModelError, "waiting cannot help"),
        (refusal(429, "Oops", {"retry-after": "3600"}), ModelError, "wait of 3600 s"),
    ],
)
async def test_what_cannot_succeed_is_sent_once(serve, fault, kind, advice):
    model, endpoint = serve(lambda _: fault)
    with pytest.raises(kind, match=advice):
        await model.chat(ask())
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize("reply", [said(""), said(None), said("4", finish="model_length")])
async def test_an_empty_or_cut_off_reply_is_returned_not_retried(serve, reply):
    model, endpoint = serve(lambda _: reply)
    answered = await model.chat(ask())
    assert answered.cut_off or not answered.text
    assert len(endpoint.requests) == 1


async def test_a_wait_past_the_deadline_fails_at_once(serve):
    model, _ = serve(lambda _: refusal(429, "Slow down", {"retry-after": "100"}))
    with anyio.fail_after(30), pytest.raises(ModelError, match="no time to wait"):
        await model.chat(ask())


async def test_a_closed_port_is_fatal():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"127.0.0.1:{reserved.getsockname()[1]}"
        model = Models(environ={"OPENAI_BASE_URL": url}).get("m")
        with pytest.raises(FatalModelError, match=rf"http://{url}/v1 failed 3 times.*running"):
            await model.chat(ask())


async def test_a_server_that_drips_blank_lines_meets_the_timeout():
    async def drip(stream):
        async with stream:
            try:
                await stream.send(b"HTTP/1.1 200 OK\r\n\r\n")
                while True:
                    await stream.send(b"\n")
                    await anyio.sleep(0.01)
            except anyio.BrokenResourceError:
                return

    async with (
        await anyio.create_tcp_listener(local_host="127.0.0.1") as listener,
        anyio.create_task_group() as group,
    ):
        group.start_soon(listener.serve, drip)
        url = f"127.0.0.1:{listener.extra(anyio.abc.SocketAttribute.local_port)}"
        model = Models({"m": Profile(model="m", base_url=url, timeout=0.05)}, environ={}).get()
        with pytest.raises(ModelError, match=r"timeout of 0\.05 s"):
            await model.chat(ask())
        group.cancel_scope.cancel()


async def test_a_huge_reply_is_refused(serve):
    model, endpoint = serve(lambda _: HttpReply(body=b" " * (MAX_REPLY_BYTES + 1)))
    with pytest.raises(ModelError, match="over 16 MiB"):
        await model.chat(ask())
    assert len(endpoint.requests) == 1


async def test_runs_survive_three_requests_in_ten_failing(serve):
    tries, finished = Counter(), []
    faults = [refusal(429, "Slow down"), refusal(500, "Oops"), Reset(), Stall()]

    def respond(request):
        tries[request.text] += 1
        dice = random.Random(f"{request.text} {tries[request.text]}")
        return dice.choice(faults) if dice.random() < 0.3 else request.text

    async def run(number):
        texts = [f"run {number} call {call}" for call in range(3)]
        if [(await model.chat(ask(text))).text for text in texts] == texts:
            finished.append(number)

    model, _ = serve(respond, timeout=0.5)
    async with anyio.create_task_group() as group:
        for number in range(100):
            group.start_soon(run, number)
    assert len(finished) == 100
    assert tries.total() > 380


async def test_concurrency_is_limited_and_halves_on_a_429(serve):
    in_flight, inside, gate = [], set(), threading.Barrier(4, timeout=30)

    def respond(request):
        if request.text == "limited":
            return refusal(429, "Slow down", {"retry-after": "3600"})
        inside.add(request.text)
        in_flight.append(len(inside))
        gate.wait()
        inside.remove(request.text)
        return "42"

    async def send_at_once(size):
        in_flight.clear()
        async with anyio.create_task_group() as group:
            for number in range(size):
                group.start_soon(model.chat, ask(str(number)))

    model, _ = serve(respond, concurrency=4)
    await send_at_once(12)
    assert max(in_flight) == 4
    for _ in range(2):
        with pytest.raises(ModelError):
            await model.chat(ask("limited"))
    gate = threading.Barrier(1, action=lambda: threading.Event().wait(0.05))
    await send_at_once(2)
    assert in_flight == [1, 1]


@pytest.mark.parametrize(("fault", "sent"), [(refusal(500, "Oops"), 6), (refusal(402, "Oops"), 1)])
async def test_a_fallback_answers_and_says_so(fault, sent):
    with FakeEndpoint(lambda r: fault if r.model == "a" else "42") as endpoint:
        profiles = {
            "first": Profile(model="a", fallback="second", prices=Prices(input=1, output=1)),
            "second": Profile(model="b", fallback="first", prices=Prices(input=5, output=5)),
        }
        models = Models(profiles, environ=endpoint.env)
        for _ in range(2):
            reply = await models.get("first").chat(ask())
            assert (reply.text, reply.model) == ("42", "second")
            assert "fallback second answered" in reply.notes[0]
        assert sum(request.model == "a" for request in endpoint.requests) == sent
        assert models.get("first").price(1_000_000, 0) == 5
        await models.aclose()


def test_an_unknown_fallback_is_refused():
    profiles = {"main": Profile(model="a", base_url="localhost:1", fallback="mian")}
    with pytest.raises(Refused, match="Unknown fallback 'mian'"):
        Models(profiles, environ={}).get()
