"""Names, URLs, keys and proxies."""

import logging
import subprocess
import sys
import traceback
from unittest.mock import Mock

import anyio
import pytest
from pydantic import ValidationError

from mullwork.core.types.errors import ModelError, MullworkError, Refused, ToolsUnsupported
from mullwork.core.types.messages import ToolCall
from mullwork.core.types.model import Meter, metered_by
from mullwork.models import Models, Profile, probe
from mullwork.models.http.address import Address
from mullwork.testing import FakeEndpoint, HttpReply
from wire_replies import ask, refusal, said

KEY = "sk-canary-7Hq2LmZx9TbV4cRw8NdK1pYs"
URL = "http://127.0.0.1:1/v1"
PROFILES = {"fast": Profile(model="small-8b", base_url=URL), "big-70b": Profile(model="b")}


@pytest.mark.parametrize(
    ("default", "environ", "name", "found"),
    [
        ("fast", {}, None, "fast"),
        ("big-70b", {"MULLWORK_MODEL": "fast\n"}, None, "fast"),
        ("fast", {"MULLWORK_MODEL": "other", "OPENAI_BASE_URL": URL}, None, "other"),
        (None, {"OPENAI_BASE_URL": URL}, "other", "other"),
        (None, {"OPENAI_BASE_URL": URL}, "big-8b", "big-8b"),
    ],
)
def test_a_name_finds_its_model(default, environ, name, found):
    assert Models(PROFILES, default, environ).get(name).name == found


@pytest.mark.parametrize(
    ("environ", "name", "advice"),
    [
        ({"OPENAI_BASE_URL": URL}, "fsat", "Did you mean 'fast'"),
        ({"OPENAI_BASE_URL": URL}, "FAST", "On offer: big-70b, fast"),
        ({"OPENAI_BASE_URL": URL}, "local:some/repository", "Unknown model"),
        ({"OPENAI_BASE_URL": URL}, " local:model.gguf", "Unknown model"),
        ({"OPENAI_BASE_URL": URL}, URL, "Unknown model"),
        ({}, "other", "Unknown model"),
        ({}, None, "No default model"),
        ({}, "big-70b", "Set OPENAI_BASE_URL"),
        ({"OPENAI_BASE_URL": "ftp://x"}, "other", "OPENAI_BASE_URL is not usable"),
        ({"OPENAI_BASE_URL": URL, "MULLWORK_MAX_OUTPUT_TOKENS": "lots"}, "other", "whole number"),
        ({"OPENAI_BASE_URL": URL, "OPENAI_API_KEY": "a\nb"}, "other", "line break"),
    ],
)
def test_a_name_that_cannot_work_is_refused_with_advice(environ, name, advice):
    with pytest.raises(Refused, match=advice):
        Models(PROFILES, environ=environ).get(name)


def test_with_nothing_configured_the_refusal_says_what_to_set():
    with pytest.raises(Refused, match=r"MULLWORK_MODEL.*OPENAI_BASE_URL.*OPENAI_API_KEY.*local:"):
        Models(environ={}).get()


def test_the_variable_sets_the_cap_of_the_default_model():
    environ = {"OPENAI_BASE_URL": URL, "MULLWORK_MODEL": "m", "MULLWORK_MAX_OUTPUT_TOKENS": "99"}
    assert Models(environ=environ).get().max_output_tokens == 99


@pytest.mark.parametrize(
    "settings",
    [
        {"api_key_env": KEY},
        {"headers": {"x-key": f"{KEY}\nx"}},
        {"base_url": f"ftp://host?key={KEY}"},
        {"extra_body": {"max_tokens": 10**6}},
        {"api_key": KEY},
    ],
)
def test_a_bad_profile_is_refused_without_quoting_it(settings):
    with pytest.raises(ValidationError) as caught:
        Profile(model="m", **settings)
    assert "canary" not in str(caught.value)


@pytest.mark.parametrize(
    ("pasted", "url"),
    [
        ("api.example.com", "https://api.example.com/v1/models"),
        (" 'localhost:11434/'\n", "http://localhost:11434/v1/models"),
        ("https://a.example/v1beta/openai/", "https://a.example/v1beta/openai/models"),
        ("https://a.example/v1/chat/completions/?v=1", "https://a.example/v1/models?v=1"),
        ("http://[::1]:8080/chat/completions", "http://[::1]:8080/v1/models"),
    ],
)
def test_a_url_works_however_it_was_pasted(pasted, url):
    assert Address.parse(pasted).url("models") == url


async def test_a_wrong_v1_is_fixed_on_a_404():
    with FakeEndpoint("42") as endpoint:
        models = Models(environ={**endpoint.env, "OPENAI_BASE_URL": f"{endpoint.url}/v1"})
        assert (await models.get().chat(ask())).text == "42"
        await models.aclose()


async def test_the_default_key_goes_to_the_default_endpoint_alone():
    with FakeEndpoint("42") as home, FakeEndpoint("42") as away:
        profiles = {
            "away": Profile(model="m", base_url=away.url),
            "own": Profile(model="m", base_url=away.url, api_key_env="OWN", headers={"X-A": "b"}),
            "unset": Profile(model="m", base_url=away.url, api_key_env="UNSET_KEY"),
        }
        models = Models(profiles, environ={**home.env, "OPENAI_API_KEY": f"{KEY}\r\n", "OWN": "k"})
        for name in (None, "away", "own"):
            await models.get(name).chat(ask())
        await models.aclose()
    assert home.headers[0]["authorization"] == f"Bearer {KEY}"
    sent = [(headers.get("authorization"), headers.get("x-a")) for headers in away.headers]
    assert sent == [(None, None), ("Bearer k", "b")]
    assert models.secrets() == [KEY]
    with pytest.raises(Refused, match="UNSET_KEY is not set"):
        models.get("unset")


@pytest.mark.parametrize("place", ["key", "header", "query"])
@pytest.mark.parametrize(
    "echo",
    [
        refusal(401, f"Incorrect API key provided: {KEY[:8]}***{KEY[-4:]}."),
        refusal(401, f"The key ...{KEY[-4:]} is wrong", code=KEY),
        refusal(500, f"{'x' * 1980} {KEY}"),
        refusal(400, f"Unknown key {KEY[:20]}"),
        HttpReply(403, body=f"<html>Bearer {KEY}</html>"),
        said(f"It is {KEY}", reasoning=KEY[5:], refusal=KEY),
        ToolCall(name="add", arguments={"a": KEY}),
    ],
)
async def test_a_key_is_in_no_error_reply_or_log(quick_retries, caplog, place, echo):
    caplog.set_level(logging.DEBUG)
    with FakeEndpoint(lambda _: echo) as endpoint:
        settings = {
            "key": {"api_key_env": "KEY"},
            "header": {"headers": {"Authorization": f"Bearer {KEY}"}},
            "query": {"base_url": f"{endpoint.url}?key={KEY}"},
        }
        profile = Profile(model="m", **settings[place])
        models = Models({"fake": profile}, environ={**endpoint.env, "KEY": KEY})
        try:
            seen = repr(await models.get().chat(ask()))
        except MullworkError as error:
            seen = "".join(traceback.format_exception(error))
        await models.aclose()
    assert KEY in repr(endpoint.requests[0])
    assert not any(part in seen + caplog.text for part in (KEY[:6], KEY[12:18], KEY[-4:]))


async def test_a_placeholder_key_does_not_spoil_answers(serve):
    model, _ = serve("Run ollama serve.", {"KEY": "ollama"}, api_key_env="KEY")
    assert (await model.chat(ask())).text == "Run ollama serve."


async def test_a_proxy_is_used_except_for_loopback(serve):
    model, endpoint = serve("42", {"ALL_PROXY": "socks5://127.0.0.1:1"})
    assert (await model.chat(ask())).text == "42"
    environ = {"http_proxy": endpoint.url.removesuffix("/v1"), "NO_PROXY": "inner.invalid"}
    proxied, _ = serve("unused", environ, base_url="http://models.invalid")
    await proxied.chat(ask())
    assert endpoint.requests[1].path == "http://models.invalid/v1/chat/completions"
    assert Address.parse("http://a.inner.invalid").proxy(environ) is None


def test_one_models_object_serves_two_event_loops():
    with FakeEndpoint("42") as endpoint:
        model = Models(environ=endpoint.env).get()
        assert [anyio.run(model.chat, ask()).text for _ in range(2)] == ["42", "42"]
        assert len(endpoint.requests) == 2


def test_importing_loads_no_heavy_library():
    code = (
        "import sys, mullwork.models as m; m.Models({'a': m.Profile(model='a')}).secrets();"
        "print({'httpx', 'numpy', 'genai_prices', 'jsonschema_rs'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


async def test_the_endpoints_embeddings_come_in_order_with_unit_length():
    with FakeEndpoint("", embed=lambda text: [3 * int(text), 4]) as endpoint:
        models = Models(environ={**endpoint.env, "MULLWORK_EMBEDDING_MODEL": "e"})
        vectors, spend = await models.embedder().embed(["1"] * 70 + ["0"])
        await models.aclose()
    assert vectors == [[0.6, 0.8]] * 70 + [[0, 1]]
    assert (spend.input_tokens, spend.usd) == (71, None)


async def test_embeddings_that_were_paid_for_count_though_a_later_batch_fails():
    def embed(text):
        if text == "bad":
            raise ModelError("Refused.")
        return [1, 0]

    meter = Mock(Meter)
    with FakeEndpoint("", embed=embed) as endpoint, metered_by(meter):
        models = Models(environ={**endpoint.env, "MULLWORK_EMBEDDING_MODEL": "e"})
        with pytest.raises(ModelError):
            await models.embedder().embed(["1"] * 64 + ["bad"])
        await models.aclose()
    assert meter.charge.call_args.args[0].input_tokens == 64


async def test_the_probe_reports_each_ability():
    def respond(request):
        if request.model != "fake":
            return refusal(404, "The model does not exist")
        if request.tools:
            raise ToolsUnsupported
        return '{"ok": true}'

    with FakeEndpoint(respond) as endpoint:
        models = Models(environ=endpoint.env)
        findings, [missing] = await probe(models), await probe(models, "fakes")
        await models.aclose()
    assert [finding.ok for finding in findings] == [True] * 5
    assert "refused" in findings[2].what
    assert findings[3].what == "JSON mode works"
    assert findings[4].what == "its context window is 100,000 tokens"
    assert not missing.ok
    assert "Did you mean 'fake'?" in missing.fix
    assert "MULLWORK_MODEL" in (await probe(Models(environ={})))[0].fix
