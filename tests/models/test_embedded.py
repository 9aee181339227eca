"""The embedded models. Those marked `outside` download real ones."""

import json
import math
import os
import socket
import subprocess
import sys

import anyio
import httpx
import pytest

from mullwork.core.types.errors import ContextOverflow, FatalModelError, Refused, ToolsUnsupported
from mullwork.models import Models
from wire_replies import TOOLS, ask

SMOL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
CAPITAL = "What is the capital of France?"


@pytest.fixture
async def models():
    models = Models(environ={"MULLWORK_MODEL": SMOL})
    yield models
    await models.aclose()


def test_without_the_extra_the_refusal_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    models = Models(environ={"MULLWORK_MODEL": SMOL})
    with pytest.raises(Refused, match=r"pip install '\.\[embedded\]'"):
        models.get()
    assert models.embedder() is None


@pytest.mark.parametrize(
    ("content", "advice"),
    [(None, "that exists"), (b"text", "not a GGUF file"), (b"GGUF broken", "could not load")],
)
async def test_a_bad_file_is_fatal_and_named(tmp_path, content, advice):
    pytest.importorskip("xllamacpp")
    path = tmp_path / "model.gguf"
    if content:
        path.write_bytes(content)
    model = Models(environ={"MULLWORK_MODEL": f"local:{path}"}).get()
    with pytest.raises(FatalModelError, match=rf"model\.gguf.*{advice}"):
        await model.chat(ask())


@pytest.mark.outside
async def test_a_real_model_answers_keeps_to_a_schema_and_varies(models):
    model = models.get()
    replies = [await model.chat(ask(CAPITAL, max_tokens=20)) for _ in range(3)]
    assert any("Paris" in reply.text for reply in replies)
    assert (replies[0].spend.usd, replies[0].spend.estimated, model.price(9, 9)) == (0, False, 0)
    schema = {"type": "object", "properties": {"n": {"enum": [1, 2]}}, "required": ["n"]}
    closed = {**schema, "additionalProperties": False}
    assert json.loads((await model.chat(ask(json_schema=closed))).text)["n"] in (1, 2)
    stories = {(await model.chat(ask("Tell a story.", max_tokens=24))).text for _ in range(3)}
    assert len(stories) > 1
    with pytest.raises(ContextOverflow, match="does not fit"):
        await model.chat(ask("word " * 9000))


@pytest.mark.outside
async def test_tools_that_the_template_would_ignore_are_refused(models):
    with pytest.raises(ToolsUnsupported, match="chat template"):
        await models.get().chat(ask(tools=TOOLS))


CHILD = f"""
import sys, anyio
from mullwork.core.types.messages import user
from mullwork.core.types.model import Request
from mullwork.models import Models
models = Models(environ={{"MULLWORK_MODEL": "{SMOL}"}})
anyio.run(models.get().chat, Request(messages=(user("Hi"),), max_tokens=2))
print(models.get().loader.loaded.endpoint.address, flush=True)
sys.stdin.read()
"""


@pytest.mark.outside
async def test_two_processes_convert_once_stay_quiet_and_leave_no_server(tmp_path):
    hub = os.environ.get("HF_HOME") or os.path.expanduser("~/.cache/huggingface")  # noqa: PTH111
    env = {**os.environ, "XDG_CACHE_HOME": str(tmp_path), "HF_HOME": hub}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    pair = [subprocess.Popen([sys.executable, "-c", CHILD], env=env, **pipes) for _ in range(2)]
    urls = [httpx.URL(process.stdout.readline().decode().strip()) for process in pair]
    assert httpx.post(f"{urls[0]}/chat/completions", json={}, trust_env=False).status_code == 401
    pair[0].kill()
    outputs = [process.communicate(timeout=60) for process in pair]
    assert [out for out, _ in outputs] == [b"", b""]
    assert sum(b"Converting" in err for _, err in outputs) == 1
    assert pair[1].returncode == 0
    with anyio.fail_after(30):
        while any(map(is_listening, urls)):
            await anyio.sleep(0.05)


def is_listening(url):
    with socket.socket() as connection:
        return connection.connect_ex((url.host, url.port)) == 0


@pytest.mark.outside
async def test_embeddings_have_meaning_and_do_not_depend_on_their_batch(models):
    texts = ["I lost my card", "My credit card is missing", "Will it rain? " * 900, ""]
    vectors, spend = await models.embedder().embed(texts)
    lost, missing, rain, _ = vectors
    assert math.dist(lost, missing) < math.dist(lost, rain) - 0.3
    assert [math.hypot(*vector) for vector in vectors] == pytest.approx([1] * 4, abs=1e-5)
    assert (await models.embedder().embed(texts[:1]))[0] == [lost]
    assert spend.usd == 0
