"""The context window of a local server, as each kind reports it."""

import pytest

from mullwork import Engine
from mullwork.core.types.errors import ContextOverflow
from mullwork.models import Models, Profile, window
from wire_replies import ask, said

CHAT = "/v1/chat/completions"


class Ollama:
    """It lists a model as running, with its window, only once that has loaded."""

    def __init__(self, tokens=4096):
        self.tokens, self.is_loaded = tokens, False
        listing = {"data": [{"id": "m:latest"}]}
        self.routes = {"/api/ps": self.running, "/api/generate": self.load}
        self.routes |= {"/v1/models": lambda _: listing, CHAT: lambda _: said("42")}

    def running(self, _):
        return {"models": [{"name": "m:latest", "context_length": self.tokens}] * self.is_loaded}

    def load(self, body):
        self.is_loaded = body == {"model": "m"}
        return {"done": True}


def lm_studio(*instances):
    return {"models": [{"key": "m", "max_context_length": 99_999, "loaded_instances": instances}]}


@pytest.mark.parametrize(
    ("route", "body", "tokens"),
    [
        ("/v1/models", {"data": [{"id": "x"}, {"id": "m", "max_model_len": 2048}]}, 2048),
        ("/v1/models", {"data": [{"id": "a.gguf", "meta": {"n_ctx": 3072}}]}, 3072),
        ("/props", {"default_generation_settings": {"n_ctx": 1024}}, 1024),
        ("/api/v1/models", lm_studio({"id": "m", "config": {"context_length": 8192}}), 8192),
        ("/api/v1/models", lm_studio(), 4096),
        ("/v1/models", {"data": [{"id": "m", "meta": {"n_ctx_train": 99_999}}]}, 32_768),
    ],
)
async def test_a_local_server_is_asked_for_its_window(routes, route, body, tokens):
    model, _ = routes({route: lambda _: body})
    await model.find_window()
    assert model.context_tokens == tokens


@pytest.mark.parametrize(
    ("host", "tokens"),
    [("192.168.1.9", 32_768), ("ollama", 32_768), ("box.local", 32_768), ("a.invalid", 100_000)],
)
def test_only_a_hosted_model_is_assumed_to_have_a_large_window(host, tokens):
    profile = Profile(model="m", base_url=f"http://{host}:11434/v1")
    assert Models({"m": profile}, environ={}).get().context_tokens == tokens


@pytest.mark.parametrize("given", [None, 50_000])
async def test_ollama_is_never_sent_a_prompt_that_it_would_cut(routes, monkeypatch, given):
    ollama = Ollama()
    model, sent = routes(ollama.routes, context_tokens=given)
    with pytest.raises(ContextOverflow, match=r"4,096.*OLLAMA_CONTEXT_LENGTH"):
        await model.chat(ask("word " * 5000))
    assert not sent[CHAT]
    ollama.tokens = 16_384
    monkeypatch.setattr(window, "FRESH_SECONDS", 0)
    assert (await model.chat(ask("word " * 5000))).text == "42"


async def test_for_ollama_each_digit_is_a_token(routes):
    model, _ = routes(Ollama().routes)
    assert (await model.chat(ask("some plain words\n" * 300))).text == "42"
    with pytest.raises(ContextOverflow):
        await model.chat(ask("12,48213,0.5692\n" * 300))


async def test_a_file_too_long_for_ollama_is_searched_and_the_task_is_kept(routes, tmp_path):
    model, sent = routes(Ollama().routes)
    lines = [f"Line {n} is about nothing." for n in range(2000)]
    (tmp_path / "notes.txt").write_text("\n".join([*lines, "The door code is 4217.", *lines]))
    async with Engine(workspace=tmp_path) as engine:
        result = await engine.run("react", "Find the door code.", files=["notes.txt"], model=model)
    (prompt,) = (str(body["messages"]) for body in sent[CHAT])
    assert "Find the door code." in prompt and "4217" in prompt
    assert len(prompt) < 3 * 4096
    assert "best passages" in result.notes[0]
