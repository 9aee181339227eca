"""The Responses API, with the shapes that OpenAI's SDK gives it."""

import pytest

from mullwork.core.types.errors import FatalModelError, ModelError, ToolsUnsupported
from mullwork.core.types.messages import Image, Message, system, user
from mullwork.core.types.model import Meter, Request, metered_by
from mullwork.models import Prices
from wire_replies import SCORE, TOOLS, ask, once, refusal, said, streamed

CHAT, RESPONSES = "/v1/chat/completions", "/v1/responses"
USAGE = {
    "input_tokens": 100,
    "input_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 30},
    "output_tokens": 20,
    "total_tokens": 120,
}
THOUGHT = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2VhbGVk"}
CALL = {"type": "function_call", "call_id": "call_1", "name": "add", "arguments": '{"a": 40}'}


def text(words, **more):
    return {"type": "message", "content": [{"type": "output_text", "text": words}], **more}


def response(*items, status="completed", **more):
    fields = {"status": status, "error": None, "output": list(items), "usage": USAGE}
    return {"object": "response", **fields, **more}


def stream_of(*items, status="completed", **more):
    begun = [{"type": "response.output_item.added", "item": {"type": i["type"]}} for i in items]
    done = [{"type": "response.output_item.done", "item": item} for item in items]
    last = {"type": f"response.{status}", "response": response(status=status, **more)}
    return streamed(*begun, *done, last, done=False)


def adding(body):
    if body["input"][-1].get("type") == "function_call_output":
        return stream_of(text("42"))
    return stream_of(THOUGHT, text("Adding.", phase="commentary"), CALL | {"id": "fc_1"})


async def two_turns(model):
    turns = (system("Be brief."), user("Add."))
    first = await model.chat(Request(messages=turns, tools=TOOLS))
    result = Message(role="tool", tool_call_id=first.tool_calls[0].id, content="42")
    return await model.chat(Request(messages=(*turns, first.message, result), tools=TOOLS))


async def test_reasoning_is_carried_over_and_nothing_is_stored(routes):
    model, sent = routes({RESPONSES: adding}, api="responses")
    assert (await two_turns(model)).text == "42"
    last = sent[RESPONSES][-1]
    assert last.pop("input") == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Add."},
        THOUGHT,
        {"type": "message", "role": "assistant", "content": "Adding.", "phase": "commentary"},
        CALL,
        {"type": "function_call_output", "call_id": "call_1", "output": "42"},
    ]
    assert last.pop("tools")[0] == {"type": "function", **TOOLS[0].model_dump(), "strict": False}
    assert last == {
        "model": "m",
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "stream": True,
        "max_output_tokens": 8192,
    }


@pytest.mark.parametrize(
    "refused",
    [
        refusal(400, "For tools, use /v1/responses or no reasoning.", param="reasoning_effort"),
        refusal(404, "That model works only in v1/responses.", param="model"),
        refusal(404, "This is not a chat model.", param="model"),
    ],
)
async def test_the_api_is_learnt_from_one_refusal(routes, refused):
    options = {"reasoning_effort": "high"}
    model, sent = routes({CHAT: lambda _: refused, RESPONSES: adding}, extra_body=options)
    assert (await two_turns(model)).text == "42"
    assert (len(sent[CHAT]), len(sent[RESPONSES])) == (1, 2)
    assert sent[RESPONSES][0]["reasoning"] == {"effort": "high"}


async def test_a_profile_that_names_its_api_keeps_to_it(routes):
    refused = refusal(404, "That model works only in v1/responses.")
    model, sent = routes({CHAT: lambda _: refused, RESPONSES: adding}, api="chat_completions")
    with pytest.raises(FatalModelError, match="v1/responses"):
        await model.chat(ask())
    assert not sent[RESPONSES]


async def test_a_whole_response_gives_the_final_answer_and_its_cost(routes):
    items = text("Thinking aloud.", phase="commentary"), text("42", phase="final_answer")
    prices = Prices(input=2, output=10, cached=1, cache_write=3)
    model, sent = routes({RESPONSES: lambda _: response(*items)}, api="responses", prices=prices)
    reply = await model.chat(ask(json_schema=SCORE))
    assert reply.text == "42"
    assert reply.spend.usd == pytest.approx((10 * 2 + 60 * 1 + 30 * 3 + 20 * 10) / 1e6)
    shape = {"type": "json_schema", "name": "answer", "schema": SCORE}
    assert sent[RESPONSES][0]["text"] == {"format": shape}


async def test_an_incomplete_response_is_cut_off(routes):
    cut = stream_of(text("4"), status="incomplete", incomplete_details={"reason": "max_messages"})
    model, _ = routes({RESPONSES: lambda _: cut}, api="responses")
    assert (await model.chat(ask())).cut_off


@pytest.mark.parametrize(
    ("param", "words", "is_sent"),
    [
        ("temperature", "Unsupported parameter.", lambda body: "temperature" in body),
        ("include", "Encrypted content is not supported.", lambda body: "include" in body),
        ("text.format", "Not supported with this model.", lambda body: "text" in body),
        ("reasoning.effort", "Unsupported parameter.", lambda body: "reasoning" in body),
        ("max_output_tokens", "At most 4096.", lambda body: body["max_output_tokens"] > 4096),
    ],
)
async def test_a_refused_field_is_learnt_under_its_own_name(routes, param, words, is_sent):
    def respond(body):
        return refusal(400, words, param=param) if is_sent(body) else response(text("42"))

    settings = {"temperature": 0.5, "extra_body": {"reasoning_effort": "low"}}
    model, sent = routes({RESPONSES: respond}, api="responses", **settings)
    assert (await model.chat(ask(json_schema=SCORE))).text == "42"
    assert all(body["store"] is False for body in sent[RESPONSES])


async def test_reasoning_that_the_provider_cannot_read_back_is_left_out(routes):
    unreadable = refusal(400, "Item rs_1 could not be verified.", code="invalid_encrypted_content")
    model, _ = routes(
        {RESPONSES: lambda body: unreadable if THOUGHT in body["input"] else adding(body)},
        api="responses",
    )
    assert (await two_turns(model)).text == "42"


class Charges(Meter):
    def __init__(self):
        self.spends = []

    def charge(self, spend, why):
        self.spends.append(spend)


@pytest.mark.parametrize(
    "broken",
    [
        stream_of(THOUGHT, status="failed", error={"code": "server_error", "message": "Oops."}),
        streamed({"type": "response.output_item.added"}, {"type": "error", "message": "Oops."}),
        streamed({"type": "response.output_text.delta", "delta": "41"}, done=False),
    ],
)
async def test_a_response_that_breaks_off_is_charged_and_sent_again(routes, quick_retries, broken):
    model, _ = routes({RESPONSES: once(broken, response(text("42")))}, api="responses")
    with metered_by(meter := Charges()):
        assert (await model.chat(ask())).text == "42"
    assert len(meter.spends) == 1


async def test_a_refused_prompt_is_not_sent_again(routes):
    failed = response(status="failed", error={"code": "invalid_prompt", "message": "No."})
    model, sent = routes({RESPONSES: lambda _: failed}, api="responses")
    with pytest.raises(ModelError, match="No"):
        await model.chat(ask())
    assert len(sent[RESPONSES]) == 1


async def test_a_fallback_on_the_other_api_is_not_sent_the_reasoning(routes):
    model, _ = routes({RESPONSES: adding}, api="responses")
    other, sent = routes({CHAT: lambda _: said("42")})
    first = await model.chat(ask(tools=TOOLS))
    await other.chat(Request(messages=(user("Add."), first.message)))
    assert sent[CHAT][0]["messages"][1].keys() == {"role", "content", "tool_calls"}


@pytest.mark.parametrize(("cap", "cut_off"), [(20, True), (21, False)])
async def test_a_reply_that_fills_the_cap_is_cut_off_whatever_its_status(routes, cap, cut_off):
    served = {RESPONSES: lambda _: stream_of(text("Once upon a"))}
    model, _ = routes(served, api="responses", max_output_tokens=cap)
    assert (await model.chat(ask("A story."))).cut_off is cut_off


async def test_tools_that_llama_cpp_leaves_out_are_noticed(routes):
    served = {RESPONSES: lambda _: stream_of(text("57,111"))}
    served["/props"] = lambda _: {"chat_template_caps": {"supports_tools": False}}
    model, _ = routes(served, api="responses")
    with pytest.raises(ToolsUnsupported):
        await model.chat(Request(messages=(user("Add."),), tools=TOOLS))


async def test_an_image_is_an_input_part(routes):
    model, sent = routes({RESPONSES: lambda body: stream_of(text("A cat."))}, api="responses")
    image = Image(source="a.png", data="/9j/", pixels=1)
    await model.chat(Request(messages=(user("What is it?", (image,)),)))
    assert sent[RESPONSES][-1]["input"][0]["content"] == [
        {"type": "input_text", "text": "a.png:"},
        {"type": "input_image", "image_url": "data:image/jpeg;base64,/9j/", "detail": "auto"},
        {"type": "input_text", "text": "What is it?"},
    ]
