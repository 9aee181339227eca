"""Other spellings of each kind of refusal, and the settings learned from them."""

import anyio
import pytest

from mullwork.core.types.errors import ContextOverflow, ModelError, ToolsUnsupported
from mullwork.core.types.messages import Message, ToolCall, assistant, system, user
from mullwork.core.types.model import Request, ToolSpec
from mullwork.testing import HttpReply
from wire_replies import SCORE, TOOLS, ask, refusal, said

CALL = ToolCall(id="call_from_elsewhere", name="add", arguments={"a": 1})
TOOL_TURNS = (
    user("Add."),
    Message(role="assistant", tool_calls=(CALL,)),
    Message(role="tool", tool_call_id=CALL.id, content="1"),
)


def refusing(field, reply):
    return lambda request: reply if field in request.body else "42"


@pytest.mark.parametrize(
    "reply",
    [
        refusal(400, "Only the default is allowed.", param="temperature"),
        refusal(400, "`temperature` and `top_p` cannot both be specified."),
        HttpReply(400, body=[{"error": {"message": 'Unknown name "temperature"'}}]),
        HttpReply(400, body={"error": "temperature is not supported"}),
        HttpReply(400, {"content-type": "text/plain"}, "bad value for temperature"),
        HttpReply(422, body={"detail": [{"loc": ["body", "temperature"], "input": "max_tokens"}]}),
        refusal(400, "Provider error", metadata={"raw": '{"error": {"param": "temperature"}}'}),
        refusal(200, "temperature is unsupported", code=400),
        refusal(500, "Unsupported param: temperature"),
    ],
)
async def test_the_blamed_field_is_found_in_any_shape_of_error(serve, reply):
    model, endpoint = serve(refusing("temperature", reply), temperature=0.3)
    assert (await model.chat(ask())).text == "42"
    assert [endpoint.bodies[0].keys() - body for body in endpoint.bodies[1:]] == [{"temperature"}]


async def test_parallel_refusals_change_a_setting_once(serve):
    def respond(request):
        if "max_tokens" in request.body:
            return refusal(400, "max_tokens is not supported; use max_completion_tokens")
        return refusal(400, "response_format is unavailable") if request.json_schema else "42"

    model, endpoint = serve(respond)
    async with anyio.create_task_group() as group:
        for _ in range(8):
            group.start_soon(model.chat, ask(json_schema=SCORE))
    assert endpoint.bodies[-1]["response_format"] == {"type": "json_object"}
    assert endpoint.bodies[-1]["max_completion_tokens"] == 8192


@pytest.mark.parametrize(
    "message",
    [
        "max_tokens is too large: 8192. This model supports at most 4096 completion tokens.",
        "`max_tokens` must be less than or equal to `4096`",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 4096]",
        "max_tokens: 8192 > 4096, which is the maximum for some-model-20240307",
        "maximum context length is 4,196 tokens. You requested 8292 (100 in the messages, 8192 in"
        " the completion).",
        "max_tokens is too large: 8192. The maximum context length is 4196 tokens and your request"
        " has 100 input tokens.",
    ],
)
async def test_a_cap_that_is_too_large_is_lowered_not_renamed(serve, message):
    model, endpoint = serve(lambda r: refusal(400, message) if r.max_tokens > 4096 else "42")
    assert "cap was lowered" in (await model.chat(ask())).notes[0]
    assert [body["max_tokens"] for body in endpoint.bodies] == [8192, 4096]


async def test_a_mention_of_a_limit_does_not_hide_a_refused_name(serve):
    words = "max_tokens is unsupported: use max_completion_tokens to limit the maximum length"
    model, endpoint = serve(refusing("max_tokens", refusal(400, words)))
    await model.chat(ask())
    assert endpoint.bodies[1]["max_completion_tokens"] == 8192


@pytest.mark.parametrize("words", ["max_tokens must be at least 16", "Try a higher max_tokens"])
async def test_a_cap_that_is_too_small_is_never_dropped(serve, words):
    model, endpoint = serve(lambda _: refusal(400, words))
    with pytest.raises(ModelError, match=words):
        await model.chat(ask(max_tokens=3))
    assert len(endpoint.requests) == 1


async def test_a_cap_is_shrunk_to_the_per_minute_limit(serve):
    def respond(request):
        size = request.max_tokens + 20
        return refusal(413, f"TPM: Limit 6000, Requested {size}") if size > 6000 else "42"

    model, endpoint = serve(respond)
    assert [(await model.chat(ask())).text for _ in range(2)] == ["42", "42"]
    assert len(endpoint.requests) == 3


@pytest.mark.parametrize(
    "reply",
    [
        refusal(
            500, "Too long", type="exceed_context_size_error", n_prompt_tokens=5000, n_ctx=4096
        ),
        refusal(400, "The prompt token count of 5000 exceeds the limit of 4096"),
        refusal(400, "You sent 5000 tokens; 4096 fit.", code="context_length_exceeded"),
        refusal(400, "5000 input tokens plus 8192 output is above the context length of 4096."),
    ],
)
async def test_an_overflow_shows_the_counts_and_is_not_retried(serve, reply):
    model, endpoint = serve(lambda _: reply)
    with pytest.raises(ContextOverflow, match=r"5000.*4096.*does not fit"):
        await model.chat(ask())
    assert len(endpoint.requests) == 1


async def test_a_window_that_equals_the_cap_is_not_taken_for_the_cap(serve):
    words = "The input (9000 tokens) is longer than the model's context length (8192 tokens)."
    model, endpoint = serve(lambda _: refusal(400, words))
    with pytest.raises(ContextOverflow):
        await model.chat(ask())
    assert len(endpoint.requests) == 1


async def test_an_extra_field_is_dropped_only_on_a_clear_refusal(serve):
    extra = {"seed": 1, "provider": {"data_collection": "deny"}}
    unknown = refusal(400, "Unknown parameter: 'seed'.")
    model, endpoint = serve(
        lambda r: unknown if "seed" in r.body else refusal(400, "provider sent an unknown error"),
        extra_body=extra,
    )
    with pytest.raises(ModelError):
        await model.chat(ask())
    assert [("seed" in b, "provider" in b) for b in endpoint.bodies] == [
        (True, True),
        (False, True),
        (False, True),  # with no stream, in case that was the cause
    ]


async def test_bounds_are_taken_out_of_a_schema_if_they_are_refused(serve):
    schema = {"type": "object", "properties": {"maximum": {"type": "number", "minimum": 0}}}
    bounded = refusal(400, "response_format: 'minimum' is not supported")
    model, endpoint = serve(lambda r: bounded if r.json_schema == schema else "42")
    await model.chat(ask(json_schema=schema))
    assert endpoint.requests[1].json_schema["properties"] == {"maximum": {"type": "number"}}


@pytest.mark.parametrize("words", ["Invalid schema for response_format", "Invalid argument."])
async def test_one_bad_schema_does_not_cost_the_others(serve, words):
    array = {"type": "array"}
    model, endpoint = serve(lambda r: refusal(400, words) if r.json_schema == array else "42")
    assert (await model.chat(ask(json_schema=array))).notes
    assert "response_format" not in endpoint.bodies[1]
    await model.chat(ask(json_schema=SCORE))
    assert endpoint.requests[2].json_schema == SCORE


@pytest.mark.parametrize(
    "reply",
    [
        refusal(400, "library/gemma does not support tools"),
        refusal(400, '"auto" tool choice requires --enable-auto-tool-choice'),
        refusal(404, "No endpoints found that support tool use."),
        refusal(400, "Function calling is not enabled for this model"),
        refusal(400, "Tools cannot be used with reasoning_effort."),
    ],
)
async def test_refused_tools_are_remembered_and_old_calls_go_as_text(serve, reply):
    model, endpoint = serve(refusing("tools", reply))
    with pytest.raises(ToolsUnsupported):
        await model.chat(ask(tools=TOOLS))
    await model.chat(Request(messages=TOOL_TURNS))
    assert [turn.role for turn in endpoint.requests[-1].messages] == ["user", "assistant", "user"]


async def test_a_llama_cpp_server_that_ignores_tools_is_detected(serve, monkeypatch):
    async def look_up(self, route):
        return {"chat_template_caps": {"supports_tools": False}}

    monkeypatch.setattr("mullwork.models.http.endpoint.Endpoint.look_up", look_up)
    model, endpoint = serve(lambda _: HttpReply(body={**said("41").body, "timings": {}}))
    for paid in (True, False):
        with pytest.raises(ToolsUnsupported, match="chat template") as raised:
            await model.chat(ask(tools=TOOLS))
        assert (raised.value.spend is not None) == paid
    assert len(endpoint.requests) == 1


async def test_one_bad_tool_does_not_turn_tools_off(serve):
    bad = refusal(400, "Invalid schema", param="tools[0].function.parameters")
    model, _ = serve(lambda r: bad if r.tools[0].name == "bad" else "42")
    with pytest.raises(ToolsUnsupported):
        await model.chat(ask(tools=(ToolSpec(name="bad"),)))
    assert (await model.chat(ask(tools=TOOLS))).text == "42"


async def test_ids_are_shortened_for_a_model_that_wants_nine_characters(serve):
    def respond(request):
        call, result = request.messages[1].tool_calls[0], request.messages[2]
        if len(call.id) != 9 or call.id != result.tool_call_id:
            return refusal(400, "Tool call id must be a-z, A-Z, 0-9, with a length of 9.")
        return "42"

    model, _ = serve(respond)
    assert (await model.chat(Request(messages=TOOL_TURNS, tools=TOOLS))).text == "42"


async def test_a_refused_echo_is_stripped(serve):
    def respond(request):
        if len(request.messages) == 1:
            call = {"id": CALL.id, "function": {"name": "ping"}}
            return said(None, tool_calls=[call], reasoning_content="Hm.")
        echoed = "reasoning_content" in request.body["messages"][1]
        return refusal(400, "property 'reasoning_content' is unsupported") if echoed else "42"

    model, _ = serve(respond)
    first = await model.chat(ask(tools=TOOLS))
    turns = (TOOL_TURNS[0], first.message, TOOL_TURNS[2])
    assert (await model.chat(Request(messages=turns, tools=TOOLS))).text == "42"


async def test_a_refused_system_turn_joins_the_first_user_turn(serve):
    no_system = refusal(500, "System role not supported")
    model, _ = serve(lambda r: no_system if r.messages[0].role == "system" else r.text)
    reply = await model.chat(Request(messages=(system("Be brief."), user("Hi"))))
    assert reply.text == "Be brief.\n\nHi"


async def test_roles_alternate_and_end_on_the_user_or_a_tool(serve):
    model, endpoint = serve("42")
    turns = (
        system("a"),
        system("b"),
        user("c"),
        assistant(""),
        system("d"),
        *TOOL_TURNS,
        user("e"),
    )
    await model.chat(Request(messages=turns))
    await model.chat(Request(messages=(user("a"), assistant("b"))))
    first, second = ([(m.role, m.content) for m in r.messages] for r in endpoint.requests)
    assert first == [
        ("system", "a\n\nb"),
        ("user", "c\n\nd\n\nAdd."),
        ("assistant", ""),
        ("tool", "1\n\ne"),
    ]
    assert second[-1][0] == "user"
