"""What particular providers need: strict schemas, cache marks, reasoning, certificates."""

import ssl
import sys
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import trustme

from mullwork.core.types.errors import FatalModelError, ModelError, ToolsUnsupported
from mullwork.core.types.messages import assistant, user
from mullwork.core.types.model import Request, ToolSpec
from mullwork.models import Models, Prices, Profile
from mullwork.models.embeddings import RemoteEmbedder
from wire_replies import SCORE, TOOLS, ask, refusal, said

CLOSED = SCORE | {"additionalProperties": False}
TURNS = (user("Add."), assistant("41"), user("Again."), assistant("43"), user("Once more."))


def holding(inner):
    return CLOSED | {"properties": {"score": inner}}


def strictness(endpoint):
    return [body["response_format"]["json_schema"].get("strict") for body in endpoint.bodies]


@pytest.mark.parametrize(
    ("schema", "strict"),
    [
        (CLOSED, True),
        (holding({"type": "array", "items": {"anyOf": [CLOSED, {"type": "null"}]}}), True),
        (holding({"$ref": "#/$defs/a"}) | {"$defs": {"a": CLOSED}}, True),
        (SCORE, None),
        (CLOSED | {"required": []}, None),
        (holding(SCORE), None),
        (holding({}), None),
        (holding({"type": "array"}), None),
        (holding({"type": "string", "not": {"const": ""}}), None),
        ({"type": "array", "items": CLOSED}, None),
    ],
)
async def test_strict_is_sent_with_a_schema_that_allows_it(serve, schema, strict):
    model, endpoint = serve("42")
    await model.chat(ask(json_schema=schema))
    assert strictness(endpoint) == [strict]


@pytest.mark.parametrize("words", ["Invalid schema for response_format", "json_schema: no strict"])
async def test_a_schema_outlives_a_refusal_of_strict(serve, words):
    model, endpoint = serve(lambda r: refusal(400, words) if "'strict'" in str(r.body) else "42")
    for _ in range(2):
        await model.chat(ask(json_schema=CLOSED))
    assert strictness(endpoint) == [True, None, None]


def marked(body):
    return [at for at, turn in enumerate(body["messages"]) if "cache_control" in str(turn)]


@pytest.mark.parametrize(
    ("settings", "marks"),
    [
        ({"model": "anthropic/claude-x"}, [0, 4]),
        ({"model": "anthropic/claude-x", "cache_breakpoints": False}, []),
        ({"model": "alias", "cache_breakpoints": True}, [0, 4]),
        ({"model": "gpt-x"}, []),
    ],
)
async def test_a_conversation_has_breakpoints_where_caching_needs_them(serve, settings, marks):
    model, endpoint = serve("42", **settings)
    await model.chat(Request(messages=TURNS))
    await model.chat(ask())
    assert list(map(marked, endpoint.bodies)) == [marks, []]
    assert endpoint.requests[0].messages == TURNS


async def test_refused_breakpoints_are_dropped(serve):
    unknown = refusal(400, "Unknown field cache_control")
    model, endpoint = serve(lambda r: unknown if marked(r.body) else "42", model="claude-x")
    assert (await model.chat(Request(messages=TURNS))).text == "42"
    assert len(endpoint.requests) == 2


@pytest.mark.parametrize(
    "written",
    [{"prompt_tokens_details": {"cache_write_tokens": 80}}, {"cache_creation_input_tokens": 80}],
)
@pytest.mark.parametrize(("given", "price"), [(None, 2.5), (4, 4)])
async def test_a_cache_write_is_priced_and_reserved(serve, written, given, price):
    usage = {"prompt_tokens": 100, "completion_tokens": 1, **written}
    prices = Prices(input=2, output=0, cache_write=given)
    model, _ = serve(lambda _: said("42", usage=usage), model="claude-x", prices=prices)
    assert model.price(100, 0) == pytest.approx(100 * price / 1e6)
    assert (await model.chat(ask())).spend.usd == pytest.approx((20 * 2 + 80 * price) / 1e6)


async def test_every_assistant_turn_gets_reasoning_where_it_is_required(serve):
    def respond(request):
        said = [turn for turn in request.body["messages"] if turn["role"] == "assistant"]
        is_whole = all(turn.get("reasoning_content") for turn in said)
        return "42" if is_whole else refusal(400, "reasoning_content is missing at index 1")

    model, endpoint = serve(respond)
    for _ in range(2):
        assert (await model.chat(Request(messages=TURNS, tools=TOOLS))).text == "42"
    assert len(endpoint.requests) == 3


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
async def test_reasoning_goes_back_under_the_name_that_it_came_in(serve, field):
    model, endpoint = serve(lambda _: said("41", **{field: "Hm."}))
    first = await model.chat(ask(tools=TOOLS))
    await model.chat(Request(messages=(user("Add."), first.message, user("Sure?")), tools=TOOLS))
    assert endpoint.bodies[1]["messages"][1] == {"role": "assistant", "content": "41", field: "Hm."}


@pytest.mark.parametrize(
    "reply",
    [
        refusal(400, "Invalid 'tools': array too long.", param="tools"),
        refusal(400, "More than 128 tools is not supported."),
        refusal(400, "The names of tools must be unique."),
    ],
)
async def test_one_call_with_too_many_tools_leaves_them_on(serve, reply):
    model, _ = serve(lambda request: reply if len(request.tools) > 128 else "42")
    with pytest.raises(ToolsUnsupported):
        await model.chat(ask(tools=[ToolSpec(name=f"t{n}") for n in range(129)]))
    assert (await model.chat(ask(tools=TOOLS))).text == "42"


@pytest.mark.parametrize("status", [400, 413])
async def test_a_refused_batch_of_embeddings_is_split(routes, status):
    def embed(body):
        if len(texts := body["input"]) > 10 or "bad" in texts:
            return refusal(status, "The batch is invalid.")
        return {"data": [{"embedding": [1, int(text)]} for text in texts]}

    model, sent = routes({"/v1/embeddings": embed})
    embedder = RemoteEmbedder("e", model.endpoint, 60)
    vectors, _ = await embedder.embed([str(n) for n in range(70)])
    assert [round(y / x) for x, y in vectors] == list(range(70))
    assert [len(body["input"]) for body in sent["/v1/embeddings"]] == [64, 32, 16, *[8] * 8, 6]
    with pytest.raises(ModelError, match="batch is invalid"):
        await embedder.embed(["1", "bad"])


@pytest.mark.skipif(sys.platform != "linux", reason="stands in for the store of OpenSSL")
@pytest.mark.parametrize("is_installed", [True, False])
async def test_the_systems_certificates_are_trusted(tmp_path, monkeypatch, is_installed):
    authority, served = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(served)
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    if is_installed:
        monkeypatch.setattr(
            ssl.SSLContext,
            "set_default_verify_paths",
            lambda context: authority.configure_trust(context),
        )
    monkeypatch.chdir(tmp_path)
    with HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server:
        server.socket = served.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}/v1"
        models = Models({"m": Profile(model="m", base_url=url)}, environ={})
        with pytest.raises((ModelError, FatalModelError)) as raised:
            await models.get().chat(ask())
        await models.aclose()
        server.shutdown()
    assert ("HTTP 501" if is_installed else "CERTIFICATE_VERIFY_FAILED") in str(raised.value)
