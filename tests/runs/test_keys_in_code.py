"""Redaction never changes code that is checked or returned."""

import pytest

from mullwork.core.types.errors import Refused
from mullwork.models.http.redaction import credentials, is_distinctive
from stored_runs import configure, finished, job, server

KEY = "sk-live-7f3a9c1e5b8d2046"


def editing(text):
    file = {"path": "client.py", "text": text, "editable": True}
    return job({"text": "Raise the limit.", "files": [file]}, check={"min_length": 1})


@pytest.mark.parametrize(
    "key", ["ollama", "lm-studio", "sk-no-key-required", "token-abc123", "sk-1234", "not-needed"]
)
def test_a_placeholder_is_no_secret(key):
    assert not is_distinctive(key)


def test_only_a_header_that_is_named_or_looks_like_a_key_is_one():
    headers = {
        "X-Environment": "production-europe",
        "X-Title": "Build 2024a1b2c3",
        "X-Api-Key": "plain-words-as-a-key",
        "X-Gateway": "Bearer some-bearer-value",
        "X-Custom": "9f8e7d6c5b4a3f2e1d0c",
    }
    secrets = {"plain-words-as-a-key", "some-bearer-value", "9f8e7d6c5b4a3f2e1d0c"}
    assert credentials(None, headers) == secrets


async def test_a_placeholder_key_and_a_harmless_header_stay_in_code(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-no-key-required")
    monkeypatch.setenv("MULLWORK_MODEL", "own")
    configure("[models.own]\nmodel = 'm'\nheaders = { X-Stage = 'production-europe' }\n")
    code = 'KEY = "sk-no-key-required"\nSTAGE = "production-europe"\nLIMIT = 1\n'
    model.respond = lambda _: f"client.py\n```python\n{code.replace('= 1', '= 2')}```"
    async with server() as runs:
        result = await finished(runs, editing(code))
    assert (result.verdict, result.notes) == ("verified", [])
    assert result.answer.endswith(
        'required"\n STAGE = "production-europe"\n-LIMIT = 1\n+LIMIT = 2\n'
    )


@pytest.mark.parametrize(
    ("asked", "where"),
    [
        (editing(f'KEY = "{KEY}"\nLIMIT = 1\n'), "client.py"),
        (job(check={"python": f"assert key() == '{KEY}'"}), "`check`"),
        (job(holdout={"regex": KEY}), "`holdout`"),
    ],
)
async def test_a_real_key_in_what_is_edited_or_checked_is_refused(model, monkeypatch, asked, where):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    async with server() as runs:
        with pytest.raises(Refused, match=f"^{where} holds a key") as refusal:
            await finished(runs, asked)
    assert KEY not in str(refusal.value)
    assert model.requests == []


async def test_an_answer_that_loses_a_key_after_its_check_is_not_verified(model, monkeypatch):
    configure(f"[mcp_servers.own]\ncommand = 'none'\nenv = {{ API_KEY = '{KEY}' }}\n")
    model.respond = lambda _: f"Use {KEY}"
    async with server() as runs:
        result = await finished(runs, job(check={"regex": "Use sk-"}))
    assert (result.verdict, result.answer) == ("unchecked", "Use [redacted]")
    assert "not the text that was checked" in result.notes[-1]
