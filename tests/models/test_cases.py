"""The wire cases of cases.json, as far as the client decides them."""

import json
import re
from pathlib import Path

import anyio
import pytest

from mullwork.core.types.errors import FatalModelError, ModelError, ToolsUnsupported
from mullwork.core.types.messages import Message
from mullwork.testing import HttpReply
from wire_replies import SCORE, TOOLS, ask

CASES = {c["id"]: c for c in json.loads(Path(__file__).with_name("cases.json").read_bytes())}


def replay(name):
    case = CASES[name]
    replies = [HttpReply(**reply) for reply in case["replies"]]
    rejected, unless = case.get("reject_if_param"), case.get("unless")
    rejection = replies.pop(0) if rejected else None

    def respond(request):
        if rejected in request.body and not (unless and unless.items() <= request.body.items()):
            return rejection
        return replies.pop(0) if len(replies) > 1 else replies[0]

    return respond


async def use_tools(model):
    """Run a tool loop, and return the answer and the calls that could run."""
    request, ran = ask(tools=TOOLS), []
    while (reply := await model.chat(request)).tool_calls:
        ran += [(call.name, call.arguments) for call in reply.tool_calls if not call.error]
        results = [
            Message(
                role="tool", tool_call_id=c.id, content=c.error or str(sum(c.arguments.values()))
            )
            for c in reply.tool_calls
        ]
        messages = (*request.messages, reply.message, *results)
        request = request.model_copy(update={"messages": messages})
    return reply.text, ran


async def test_a_refused_cap_name_is_swapped_and_remembered(serve):
    model, endpoint = serve(replay("max-tokens-refused"))
    assert [(await model.chat(ask())).text for _ in range(2)] == ["42", "42"]
    assert [body.get("max_completion_tokens") for body in endpoint.bodies] == [None, 8192, 8192]


async def test_the_first_request_is_minimal(serve):
    model, endpoint = serve(replay("max-completion-tokens-refused"))
    assert (await model.chat(ask())).text == "42"
    assert [sorted(body) for body in endpoint.bodies] == [
        ["max_tokens", "messages", "model", "stream", "stream_options"]
    ]


async def test_a_dropped_temperature_is_noted_on_every_reply(serve):
    model, endpoint = serve(replay("temperature-refused"), temperature=0.2)
    for _ in range(2):
        reply = await model.chat(ask())
        assert (reply.text, reply.notes) == ("42", ("m refuses temperature, so it was dropped.",))
    assert len(endpoint.requests) == 3


async def test_reasoning_is_turned_off_for_tools_alone(serve):
    model, endpoint = serve(replay("tools-need-effort-none"))
    reply = await model.chat(ask(tools=TOOLS))
    assert reply.text == "42"
    assert "reasoning off" in reply.notes[0]
    assert (await model.chat(ask())).notes == ()
    # The refusal points to the Responses API, which this endpoint lacks.
    assert [body.get("reasoning_effort") for body in endpoint.bodies] == [None, None, "none", None]


async def test_tools_refused_as_a_500_cost_one_request_ever(serve):
    model, endpoint = serve(replay("tools-refused-as-500"))
    for _ in range(2):
        with pytest.raises(ToolsUnsupported, match="--jinja"):
            await model.chat(ask(tools=TOOLS))
    assert len(endpoint.requests) == 1
    assert (await model.chat(ask())).text == "42"


async def test_the_response_format_steps_down_to_the_prompt_alone(serve):
    model, endpoint = serve(replay("json-schema-refused"))
    for _ in range(2):
        reply = await model.chat(ask(json_schema=SCORE))
        assert reply.text == '{"score": 8}'
        assert "response_format" in reply.notes[0]
    formats = [body.get("response_format", {}).get("type") for body in endpoint.bodies]
    assert formats == ["json_schema", "json_object", None, None]


async def test_each_sample_is_a_request(serve):
    model, _ = serve(replay("n-ignored"))
    assert [(await model.chat(ask())).text for _ in range(3)] == ["42", "41", "42"]


async def test_a_cap_above_the_window_is_lowered_and_remembered(serve):
    model, endpoint = serve(replay("cap-exceeds-window"))
    assert [(await model.chat(ask())).text for _ in range(2)] == ["42", "42"]
    first, second, third = (request.max_tokens for request in endpoint.requests)
    assert (first, second) == (8192, 4066)
    assert 3900 < third <= 4066


async def test_a_silently_cut_prompt_is_warned_of(serve):
    model, _ = serve(replay("silent-truncation"))
    assert "OLLAMA_CONTEXT_LENGTH" in (await model.chat(ask("some words " * 5500))).notes[0]
    assert (await model.chat(ask("some words " * 900))).notes == ()


async def test_the_millisecond_header_sets_the_wait(serve, monkeypatch):
    waits, sleep = [], anyio.sleep
    monkeypatch.setattr(anyio, "sleep", lambda seconds: waits.append(seconds) or sleep(0))
    model, _ = serve(replay("retry-after-ms"))
    assert (await model.chat(ask())).text == "42"
    assert 0.15 <= max(waits) < 0.2


async def test_a_request_above_the_per_minute_limit_is_never_resent(serve):
    model, endpoint = serve(replay("cap-counts-against-tpm"))
    with pytest.raises(ModelError, match=r"lower the output cap .* or shorten the input"):
        await model.chat(ask())
    assert len(endpoint.requests) == 1


async def test_an_error_sent_as_200_shows_the_url_and_suggests_v1(serve):
    model, endpoint = serve(replay("200-wrong-path"))
    with pytest.raises(FatalModelError, match=rf"{endpoint.url}.*No such endpoint.*end in /v1"):
        await model.chat(ask())


async def test_no_choices_is_a_plain_error_after_a_few_tries(serve, quick_retries):
    model, endpoint = serve(replay("choices-null-then-empty"))
    with pytest.raises(ModelError, match="returned no choices"):
        await model.chat(ask())
    assert len(endpoint.requests) == 3


@pytest.mark.parametrize("case", ["think-close-only", "json-in-reasoning-field"])
async def test_the_json_answer_is_found_and_the_draft_is_not(serve, case):
    model, _ = serve(replay(case))
    assert (await model.chat(ask(json_schema=SCORE))).text == '{"score": 8}'


@pytest.mark.parametrize("schema", [None, {"type": "object", "required": ["steps"]}])
async def test_reasoning_that_does_not_validate_is_never_the_answer(serve, schema):
    model, _ = serve(replay("json-in-reasoning-field"))
    assert (await model.chat(ask(json_schema=schema))).text == ""


ADD = ("add", {"a": 40, "b": 2})


@pytest.mark.parametrize(
    ("case", "calls"),
    [
        ("tool-empty-id-finish-stop", [ADD]),
        ("tool-duplicate-ids", [ADD, ("add", {"a": 1, "b": 1})]),
        ("tool-args-object", [ADD]),
        ("tool-args-empty", [("ping", {})]),
        ("tool-args-broken", [ADD]),
        ("tool-call-in-text", [ADD]),
        ("tool-failed-as-400", [ADD]),
    ],
)
async def test_odd_tool_calls_run_and_are_replayed_cleanly(serve, quick_retries, case, calls):
    model, endpoint = serve(replay(case))
    answer, ran = await use_tools(model)
    assert answer.startswith("42")
    assert ran == calls
    history = endpoint.bodies[-1]["messages"]
    sent = [call for turn in history for call in turn.get("tool_calls", ())]
    ids = [call["id"] for call in sent]
    assert ids == [turn["tool_call_id"] for turn in history if turn["role"] == "tool"]
    assert len(set(ids)) == len(ids)
    assert all(re.fullmatch("[A-Za-z0-9]{9}|call_1", call_id) for call_id in ids)
    assert all(isinstance(json.loads(call["function"]["arguments"]), dict) for call in sent)
    assert all("tools" in body for body in endpoint.bodies)


async def test_a_thought_signature_goes_back_on_its_call(serve):
    model, endpoint = serve(replay("echo-thought-signature"))
    await use_tools(model)
    [call] = endpoint.bodies[1]["messages"][1]["tool_calls"]
    assert call["extra_content"] == {"google": {"thought_signature": "c2lnLTE="}}


async def test_reasoning_goes_back_only_to_the_model_that_sent_it(serve):
    model, endpoint = serve(replay("echo-reasoning-content"))
    other, elsewhere = serve("fine")
    first = await model.chat(ask(tools=TOOLS))
    result = Message(role="tool", tool_call_id="call_7", content="42")
    request = ask().model_copy(update={"messages": (*ask().messages, first.message, result)})
    await model.chat(request)
    await other.chat(request)
    assert endpoint.bodies[1]["messages"][1]["reasoning_content"] == "I will add them."
    assert "reasoning_content" not in elsewhere.bodies[0]["messages"][1]
