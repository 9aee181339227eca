"""Reading a completion: tool calls, usage, cost and streams."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mullwork.core.types.messages import ToolCall
from mullwork.core.types.model import Reply, ToolSpec
from mullwork.models import Models, Prices, Profile
from mullwork.models.chat_completions.completion import read_reply
from mullwork.models.chat_completions.history import HistoryStyle
from mullwork.models.http.failures import Failure, read_failure
from mullwork.testing import HttpReply
from wire_replies import SCORE, TOOLS, ask, once, said


async def test_tool_names_are_mapped_both_ways(serve):
    names = ["docs.read", "docs/read", "x" * 80]
    model, endpoint = serve(lambda r: [ToolCall(name=tool.name) for tool in r.tools])
    reply = await model.chat(ask(tools=[ToolSpec(name=name) for name in names]))
    assert [call.name for call in reply.tool_calls] == names
    assert all(t.name.isidentifier() and len(t.name) <= 64 for t in endpoint.requests[0].tools)


@pytest.mark.parametrize("usage", [None, {}, {"prompt_tokens": 0, "completion_tokens": None}, 7])
async def test_missing_usage_is_estimated_and_labelled(serve, usage):
    model, _ = serve(lambda _: said("x" * 300, usage=usage))
    spend = (await model.chat(ask("y" * 600))).spend
    assert (spend.estimated, spend.output_tokens) == (True, 100)
    assert 200 <= spend.input_tokens < 300


@pytest.mark.parametrize(
    "cache", [{"prompt_tokens_details": {"cached_tokens": 80}}, {"prompt_cache_hit_tokens": 80}]
)
async def test_cost_counts_cached_tokens_and_hidden_thinking(serve, cache):
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 150, **cache}
    prices = Prices(input=2, output=10, cached=1)
    model, _ = serve(lambda _: said("42", usage=usage), prices=prices)
    spend = (await model.chat(ask())).spend
    assert (spend.output_tokens, spend.cached_tokens, spend.estimated) == (50, 80, False)
    assert spend.usd == pytest.approx((20 * 2 + 80 * 1 + 50 * 10) / 1e6)


async def test_the_endpoints_own_cost_wins(serve):
    reply = said("42", usage={"prompt_tokens": 1, "cost": 0.5})
    model, _ = serve(lambda _: reply, prices=Prices(input=1, output=1))
    assert (await model.chat(ask())).spend.usd == 0.5


@pytest.mark.parametrize(
    ("url", "name", "price"),
    [
        ("https://api.openai.com/v1", "gpt-4o-mini", pytest.approx(0.00075)),
        ("https://api.openai.com/v1", "no-such-thing", None),
        ("http://localhost:1/v1", "gpt-4o-mini", None),
        ("https://gateway.invalid/v1", "gpt-4o-mini", None),
    ],
)
def test_a_listed_price_holds_only_at_its_provider(url, name, price):
    model = Models({"p": Profile(model=name, base_url=url)}, environ={}).get()
    assert model.price(1000, 1000) == price


def stream(*events):
    lines = (f"data: {json.dumps(event, ensure_ascii=False)}\r\n\r\n" for event in events)
    return HttpReply(body=f": waiting\n\n{''.join(lines)}")


def delta(finish=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish}]}


async def test_a_stream_that_nobody_asked_for_is_joined(serve):
    reply = stream(
        {"choices": []},
        delta(content="a\u2028"),
        delta(content="b", tool_calls=[{"id": "1", "function": {"name": "add", "arguments": "{"}}]),
        delta(tool_calls=[{"function": {"arguments": '"a": 1}'}}]),
        delta("stop", tool_calls=[{"id": "2", "function": {"name": "ping"}}]),
        {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 9}},
    )
    model, _ = serve(lambda _: reply)
    read = await model.chat(ask(tools=TOOLS))
    assert (read.text, read.spend.output_tokens) == ("a\u2028b", 9)
    assert [(c.name, c.arguments) for c in read.tool_calls] == [("add", {"a": 1}), ("ping", {})]


@pytest.mark.parametrize("ending", [[], [{"error": {"code": 502, "message": "Oops"}}]])
async def test_an_unfinished_stream_is_no_answer(serve, quick_retries, ending):
    model, _ = serve(once(stream(delta(content="4"), *ending)))
    assert (await model.chat(ask())).text == "42"


ADD = '{"name": "add", "arguments": {"a": 40}}'
PIECES = ["<think>", "</think>", "<tool_call>", "<function=", "add>", "<parameter=", "{", "`", ADD]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=8).map("".join)
KEYS = st.sampled_from(
    [
        *("content", "tool_calls", "function", "function_call", "name", "arguments", "id", "type"),
        *("text", "thinking", "reasoning", "error", "code", "message", "loc", "raw", "param"),
        *("prompt_tokens", "total_tokens", "prompt_tokens_details", "cached_tokens", "cost"),
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=10,
)


@given(st.dictionaries(KEYS, VALUES, max_size=4), VALUES)
def test_any_body_gives_a_storable_reply_or_a_failure(message, usage):
    body = {"choices": [{"message": message}], "usage": usage}
    reply = read_reply(body, ask(tools=TOOLS, json_schema=SCORE), "m", HistoryStyle("origin"))
    assert Reply.model_validate_json(reply.model_dump_json()) == reply
    assert isinstance(read_failure(400, {}, message), Failure)


@given(TEXTS)
def test_an_answer_is_never_invented(content):
    assert (
        read_reply(said(content).body, ask(tools=TOOLS), "m", HistoryStyle("origin")).text
        in content
    )
