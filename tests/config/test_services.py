import subprocess
import sys

import pytest

from configuring import run_on, services_from, write_config
from mullwork.core.types.budget import DEFAULT_BUDGET, DEFAULT_CEILING
from mullwork.core.types.errors import Refused
from mullwork.testing import FakeModel


def test_opening_imports_nothing_heavy():
    write_config(
        models={"a": {"model": "m", "base_url": "http://127.0.0.1:9"}},
        mcp_servers={"docs": {"command": "npx"}},
        recipes={"r": {"use": "vote", "model": "a", "tools": ["docs"], "check": {"regex": "a"}}},
    )
    program = """
import anyio, sys
from mullwork_server.services import open_services
async def main():
    async with open_services() as services:
        print(services.listed[-1], *sys.modules)
anyio.run(main)
"""
    last, *modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    heavy = {"mcp", "httpx", "httpx2", "jinja2", "jsonschema_rs", "numpy", "rich", "tomlkit", "re2"}
    assert last == "r" and not heavy & set(modules)


async def test_an_error_inside_comes_out_as_itself():
    with pytest.raises(KeyError):
        async with services_from():
            raise KeyError


async def test_the_operators_budgets_go_over_the_built_in_ones():
    async with services_from(budget={"calls": 2}, ceiling={"calls": 3, "seconds": 9}) as services:
        runtime = services.runtime
        assert runtime.default_budget == DEFAULT_BUDGET.model_copy(
            update={"calls": 2, "seconds": 9}
        )
        assert runtime.ceiling.tokens == DEFAULT_CEILING.tokens
        never = {"check": {"regex": "yes"}}
        assert (await run_on(services, FakeModel("no"), "retry", "Go.", **never)).usage.calls == 2
        most = await run_on(services, FakeModel("no"), "retry", "Go.", budget={"calls": 9}, **never)
        assert most.usage.calls == 3


@pytest.mark.parametrize("table", ["budget", "ceiling"])
async def test_the_operators_usd_limit_needs_a_price(table):
    async with services_from(**{table: {"usd": 2}}) as services:
        with pytest.raises(Refused, match="no price is known"):
            await run_on(services, FakeModel("hi"), "react", "Go.")


async def test_the_workspace_is_the_variable_or_else_the_innermost_around_us(tmp_path, monkeypatch):
    for folder in ("shop/api/src", "shop/docs", "shop2"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "shop")
    monkeypatch.setenv("HOME", str(tmp_path))
    workspaces = {
        "~/link/": {"commands": {"all": {"run": ["true"]}}},
        str(tmp_path / "shop/api"): {"commands": {"api": {"run": ["true"]}}},
        "/no/such/folder": {},
    }

    async def chosen(folder):
        monkeypatch.chdir(tmp_path / folder)
        async with services_from(workspaces=workspaces) as services:
            root = services.workspace and services.workspace.root.relative_to(tmp_path).as_posix()
            return root, services.command_names

    assert await chosen("shop/docs") == ("shop", ["all"])
    assert await chosen("shop/api/src") == ("shop/api", ["api"])
    assert await chosen("shop2") == (None, [])
    monkeypatch.setenv("MULLWORK_WORKSPACE", "~/shop\n")
    assert await chosen("shop/api") == ("shop", ["all"])
    monkeypatch.setenv("MULLWORK_WORKSPACE", "~/shop2")
    assert await chosen("shop") == ("shop2", [])
    monkeypatch.setenv("MULLWORK_WORKSPACE", "~/absent")
    with pytest.raises(Refused, match="Check MULLWORK_WORKSPACE"):
        await chosen("shop")


async def test_tools_are_shown_and_hidden_but_stay_usable():
    async with services_from() as services:
        assert services.listed == ["plan", "tree_search", "self_correct", "route", "react", "vote"]
    async with services_from(show=["rag"], hide=["tree-search", "react"]) as services:
        assert services.listed == ["plan", "self_correct", "route", "vote", "rag"]
        assert (await run_on(services, FakeModel("hi"), "retry", "Go.")).answer == "hi"
    with pytest.raises(Refused, match=r"hide: .*Did you mean 'vote'"):
        async with services_from(hide=["votes"]):
            pass


async def test_every_kind_of_key_is_redacted_and_plain_settings_are_not(monkeypatch):
    words = ("model", "token", "team", "db", "env", "flag", "pair", "query", "header")
    keys = [f"{word}-4f9a7c1e" for word in words]
    keys.append("ghp_A1b2C3d4E5f6G7h8I9j0K1")
    monkeypatch.setenv("OPENAI_API_KEY", keys[0])
    monkeypatch.setenv("MULLWORK_TOKEN", keys[1])
    monkeypatch.setenv("TEAM", keys[2])
    monkeypatch.setenv("MULLWORK_DATABASE_URL", f"postgresql://me:{keys[3]}@db/runs")
    plain = {
        "KEY_FILE": "/etc/keys/some-file-1.pem",
        "AUTH_METHOD": "client_credentials",
        "TOKENIZER": "bert-base-uncased",
        "MODEL": "text-embedding-3-small-2024",
    }
    servers = {
        "a": {
            "command": "x",
            "env": {"SLACK_BOT_TOKEN": keys[4], "GH": keys[9], **plain},
            "args": ["--api-key", keys[5], f"--password={keys[6]}"],
        },
        "b": {"url": f"https://x/mcp?apiKey={keys[7]}", "headers": {"X-Id": keys[8]}},
    }
    http = {"tokens": {"team": {"token_env": "TEAM"}}}
    async with services_from(mcp_servers=servers, http=http) as services:
        assert [services.redact(key) for key in keys] == ["[redacted]"] * len(keys)
        assert list(map(services.redact, plain.values())) == list(plain.values())
