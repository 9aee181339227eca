import threading

import anyio
import httpx
import pytest

from mullwork.core.types.errors import FatalModelError
from mullwork.core.types.messages import ToolCall
from mullwork.models import Models
from mullwork.testing import FakeEndpoint, FakeModel
from wire_replies import ask


async def test_a_fake_model_counts_prices_and_cuts_off():
    model = FakeModel(lambda request: request.text * 2, usd_per_token=0.5)
    reply = await model.chat(ask("12345678", max_tokens=3))
    assert (reply.text, reply.cut_off, reply.spend.usd) == ("123456781234", True, 2.5)
    assert [request.text for request in model.requests] == ["12345678"]


async def test_a_fake_models_calls_get_distinct_ids():
    async def respond(request):
        return [ToolCall(name="ping"), ToolCall(name="ping")]

    calls = (await FakeModel(respond).chat(ask())).tool_calls
    assert len({call.id for call in calls} - {""}) == 2


async def test_two_hundred_requests_can_be_in_flight_at_once(serve):
    everyone = threading.Barrier(200, timeout=60)
    model, endpoint = serve(lambda _: str(everyone.wait()), concurrency=200)
    async with anyio.create_task_group() as group:
        for _ in range(200):
            group.start_soon(model.chat, ask())
    assert len(endpoint.requests) == 200


async def test_leaving_does_not_wait_for_a_request_that_never_ends(serve):
    arrived = threading.Event()

    async def respond(request):
        arrived.set()
        await anyio.sleep_forever()

    model, _ = serve(respond)
    async with anyio.create_task_group() as group:
        group.start_soon(model.chat, ask())
        assert await anyio.to_thread.run_sync(arrived.wait, 30)
        group.cancel_scope.cancel()


def test_another_client_can_ask_for_several_choices_and_a_stream():
    body = {"model": "m", "messages": [{"role": "user", "content": [{"text": "hi"}]}], "n": 2}
    with FakeEndpoint(lambda request: f"{request.text} {request.model}") as endpoint:
        url = f"{endpoint.url}/chat/completions"
        choices = httpx.post(url, json=body, trust_env=False).json()["choices"]
        streamed = httpx.post(url, json={**body, "stream": True}, trust_env=False).text
    assert [choice["message"]["content"] for choice in choices] == ["hi m", "hi m"]
    assert streamed.endswith("data: [DONE]\n\n")


async def test_an_exception_in_respond_fails_the_test():
    with pytest.raises(ZeroDivisionError), FakeEndpoint(lambda _: str(1 / 0)) as endpoint:
        models = Models(environ=endpoint.env)
        with pytest.raises(FatalModelError, match="ZeroDivisionError"):
            await models.get().chat(ask())
        await models.aclose()
