"""Asking for a stream, and joining it as each provider splits it."""

import pytest

from mullwork.core.types.errors import ModelError
from mullwork.core.types.messages import user
from mullwork.core.types.model import Request
from mullwork.testing import HttpReply
from wire_replies import SCORE, TOOLS, USAGE, ask, refusal, said, streamed

END = {"choices": [{"delta": {}, "finish_reason": "stop"}]}
COUNTS = {"choices": [], "usage": USAGE}


def delta(**fields):
    return {"choices": [{"delta": fields}]}


def asked(endpoint):
    return [sorted(body.keys() & {"stream", "stream_options"}) for body in endpoint.bodies]


BOTH = ["stream", "stream_options"]


@pytest.mark.parametrize(
    ("field", "reply", "then"),
    [
        ("stream", refusal(400, "Verify your organization to stream.", param="stream"), []),
        ("stream", refusal(500, "Cannot use tools with stream"), []),
        ("stream", refusal(400, "Invalid argument."), []),
        ("stream", streamed(delta(content="42"), COUNTS), []),
        (
            "stream_options",
            HttpReply(422, body={"detail": [{"loc": ["body", "stream_options"]}]}),
            ["stream"],
        ),
    ],
)
async def test_an_endpoint_that_cannot_stream_is_asked_once(serve, field, reply, then):
    model, endpoint = serve(lambda request: reply if field in request.body else "42")
    assert [(await model.chat(ask(tools=TOOLS))).text for _ in range(2)] == ["42", "42"]
    assert asked(endpoint) == [BOTH, then, then]
    assert all("tools" in body for body in endpoint.bodies)


async def test_a_schema_is_kept_if_only_streaming_it_is_refused(serve):
    clash = refusal(400, "response_format does not support streaming")
    model, endpoint = serve(lambda request: clash if "stream" in request.body else "42")
    await model.chat(ask(json_schema=SCORE))
    assert endpoint.requests[1].json_schema == SCORE


async def test_a_stream_that_has_worked_is_not_suspected(serve):
    model, endpoint = serve(lambda r: refusal(400, "Invalid.") if r.text == "bad" else "42")
    await model.chat(ask())
    with pytest.raises(ModelError):
        await model.chat(ask("bad"))
    assert asked(endpoint) == [BOTH, BOTH]


async def test_the_profile_can_turn_streaming_off(serve):
    model, endpoint = serve("42", extra_body={"stream": False})
    await model.chat(ask())
    assert asked(endpoint) == [[]]


LITELLM = {"x-litellm-call-id": "1", "x-litellm-response-cost": "0.0"}


@pytest.mark.parametrize(
    "stream",
    [streamed(delta(content="4"), END), streamed(delta(content="4"), END, COUNTS, headers=LITELLM)],
)
async def test_streaming_stops_if_it_hides_the_cost(serve, stream):
    whole = HttpReply(200, {"x-litellm-response-cost": "0.5"}, said("4").body)
    model, _ = serve(lambda request: stream if "stream" in request.body else whole)
    assert [(await model.chat(ask())).spend.usd for _ in range(2)] == [None, 0.5]


@pytest.mark.parametrize(
    "last", [COUNTS, {"x_groq": {"usage": USAGE}}, {"choices": [{"delta": {}, "usage": USAGE}]}]
)
async def test_usage_is_found_wherever_the_last_chunk_has_it(serve, last):
    model, _ = serve(lambda _: streamed(delta(content="42"), END, last))
    spend = (await model.chat(ask())).spend
    assert (spend.input_tokens, spend.estimated) == (30, False)


async def test_thinking_that_streams_as_parts_is_not_the_answer(serve):
    thought = [{"type": "thinking", "thinking": [{"type": "text", "text": "41?"}]}]
    chunks = delta(content=thought), delta(content=[{"type": "text", "text": "4"}])
    model, _ = serve(lambda _: streamed(*chunks, delta(content="2"), END, COUNTS))
    reply = await model.chat(ask())
    assert (reply.text, reply.reasoning) == ("42", "41?")


async def test_a_signed_thought_goes_back_as_one_block(serve):
    block = {"type": "reasoning.text", "index": 0}
    pieces = ({"text": "Let me "}, {"text": "add."}, {"signature": "c2ln"})
    chunks = [delta(reasoning_details=[block | piece]) for piece in pieces]
    model, endpoint = serve(lambda _: streamed(*chunks, delta(content="42"), END, COUNTS))
    first = await model.chat(ask(tools=TOOLS))
    await model.chat(Request(messages=(user("Add."), first.message, user("Sure?"))))
    whole = block | {"text": "Let me add.", "signature": "c2ln"}
    assert endpoint.bodies[1]["messages"][1]["reasoning_details"] == [whole]


@pytest.mark.parametrize(
    "pieces",
    [
        [(0, "x", "add", '{"a"'), (1, "y", "add", '{"a": 2}'), (0, None, None, ": 1}")],
        [(0, "x", "add", '{"a": 1}'), (0, "y", "add", '{"a": 2}')],
        [(None, "", "add", '{"a"'), (None, None, None, ": 1}"), (None, "", "add", '{"a": 2}')],
        [(0, "x", "add", '{"a"'), (0, "x", "add", ": 1}"), (1, "y", "add", '{"a": 2}')],
    ],
)
async def test_parallel_calls_are_kept_apart(serve, pieces):
    calls = [
        {"index": i, "id": d, "function": {"name": n, "arguments": a}} for i, d, n, a in pieces
    ]
    model, _ = serve(lambda _: streamed(*(delta(tool_calls=[c]) for c in calls), END, COUNTS))
    reply = await model.chat(ask(tools=TOOLS))
    assert [call.arguments for call in reply.tool_calls] == [{"a": 1}, {"a": 2}]
