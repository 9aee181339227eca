import json
import os
import re
import shlex
import sys
import tomllib
from pathlib import Path

import pytest

from configuring import write_config
from mullwork.testing import FakeEndpoint
from mullwork_server.config import load_config
from mullwork_server.setup.model_choice import local_urls

KEY = "sk-canary-4f9a7c1e5b3d8a60"
MODEL = ("--model", "big", "--base-url", "https://api.example.com/v1", "--api-key-env", "BIG_KEY")
MINE = """# my notes
hide = [ "vote" ]  # too costly

[models.mine]   # café
model = 'm'
base_url = "http://127.0.0.1:9"

# the end"""


def snapshot(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


def test_from_nothing_to_a_config_with_a_local_model(mullwork, repository, tmp_path, monkeypatch):
    path = tmp_path / "new/config.toml"
    monkeypatch.setenv("MULLWORK_CONFIG", str(path))
    before = snapshot(repository)
    with FakeEndpoint("", model="nomic-embed") as one, FakeEndpoint("", model="q:7b") as two:
        monkeypatch.setenv("MULLWORK_LOCAL_URLS", f"{one.url},{two.url.removesuffix('/v1')}")
        mullwork("init", "--yes")
        written = path.read_bytes()
        assert "Nothing to add" in mullwork("init", "--yes")
        assert "Nothing to add" in mullwork("init", "--yes", "--model", "q:7b")
    config = load_config()
    profile = config.models[config.default_model]
    assert (profile.model, profile.base_url, profile.api_key_env) == ("q:7b", two.url, None)
    assert config.workspaces[str(repository)].commands["test"].run == (".venv/bin/pytest", "-q")
    assert path.read_bytes() == written and snapshot(repository) == before
    assert list(path.parent.iterdir()) == [path]
    assert sys.platform == "win32" or path.stat().st_mode & 0o777 == 0o600


def test_it_asks_and_takes_the_answers(mullwork, repository, monkeypatch):
    with FakeEndpoint("", model="small") as one, FakeEndpoint("", model="large") as two:
        monkeypatch.setenv("MULLWORK_LOCAL_URLS", f"{one.url},{two.url}")
        said = mullwork("init", typed="9\n2\nmake check\ncodex\n")
    config = load_config()
    command = config.workspaces[str(repository)].commands["test"]
    assert (config.default_model, command.run) == ("large", ("make", "check"))
    assert command.allow_args is None
    assert "[mcp_servers.mullwork]" in said and "mcpServers" not in said


def test_with_no_terminal_flags_answer_and_a_missing_one_is_named(mullwork, repository):
    assert "Pass --host" in mullwork("init", *MODEL, "--test", "none", code=2)
    assert load_config().path.read_text() == ""
    mullwork("init", *MODEL, "--test", "none", "--host", "cursor")
    assert load_config().workspaces[str(repository)].commands == {}
    mullwork("init", "--test", "pytest -x", "--host", "cursor")
    mullwork("init", "--test", "something else", "--host", "cursor")
    assert load_config().workspaces[str(repository)].commands["test"].run == ("pytest", "-x")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_what_is_in_the_config_is_kept(mullwork, repository, encoding, newline):
    path = write_config()
    path.write_bytes(MINE.replace("\n", newline).encode(encoding))
    mullwork("init", "--yes", *MODEL)
    assert MINE.replace("\n", newline) in path.read_bytes().decode(encoding)
    config = load_config()
    assert (list(config.models), config.default_model) == (["mine", "big"], "mine")


@pytest.mark.parametrize(
    "layout",
    [
        'workspaces = { "/a" = {} }\nmodels = { mine = { model = "m" } }',
        'workspaces."/a".commands.lint.run = ["x"]\nmodels.mine.model = "m"',
        '[workspaces."/a"]\n[models.mine]\nmodel = "m"\n[workspaces."/b"]',
        'models.mine.model = "m"\n[workspaces]\n"/a" = {}\n"ROOT/" = { commands = {} }',
    ],
)
def test_tables_written_in_any_way_are_added_to(mullwork, repository, layout):
    write_config(layout.replace("ROOT", repository.as_posix()))
    mullwork("init", "--yes", *MODEL)
    config = load_config()
    assert set(config.models) == {"mine", "big"} and "/a" in config.workspaces
    [ours] = [table for key, table in config.workspaces.items() if Path(key) == repository]
    assert list(ours.commands) == ["test"]


def test_a_linked_config_stays_a_link(mullwork, repository, tmp_path):
    link, target = write_config(), tmp_path / "dotfiles.toml"
    link.replace(target)
    link.symlink_to(target)
    mullwork("init", "--yes")
    assert link.is_symlink() and "commands.test" in target.read_text(encoding="utf-8")


def test_the_environments_model_is_saved_without_its_key(mullwork, repository, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://api.example.com/v1")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("MULLWORK_MODEL", "big")
    said = mullwork("init", "--yes")
    said += mullwork("init", "--yes", "--model", "other", "--base-url", "https://example.org")
    config = load_config()
    assert [each.api_key_env for each in config.models.values()] == ["OPENAI_API_KEY", None]
    assert KEY not in said + config.path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ((*MODEL[:-1], KEY), "not the key"),
        ((*MODEL[:-1], "gsk_canary4f9a7c1e"), "not the key"),
        (("--model", "m", "--base-url", f"https://x/v1?key={KEY}"), "no key is written"),
        (("--test", f"pytest --key {KEY}"), "no key is written"),
        (("--test", "lint && pytest"), "No shell"),
        (("--model", "m", "--base-url", "ftp://x"), "should look like"),
        (("--base-url", "ftp://x"), "with --model"),
    ],
)
def test_a_bad_answer_changes_nothing(mullwork, repository, monkeypatch, flags, reason):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    path = write_config(MINE)
    assert reason in mullwork("init", "--yes", *flags, code=2)
    assert path.read_text(encoding="utf-8") == MINE


def test_it_leaves_a_broken_config_the_repository_and_a_home_folder_alone(
    mullwork, repository, tmp_path, monkeypatch
):
    path = write_config("[modles]")
    assert "Did you mean 'models'" in mullwork("init", "--yes", code=2)
    assert path.read_text() == "[modles]"
    monkeypatch.setenv("MULLWORK_CONFIG", str(repository / "config.toml"))
    assert "inside the workspace" in mullwork("init", "--yes", code=2)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert "is not a project" in mullwork("init", "--yes", code=2)


@pytest.mark.parametrize(
    ("host", "section", "reference"),
    [
        ("cursor", "mcpServers", "${env:BIG_KEY}"),
        ("vscode", "servers", "${env:BIG_KEY}"),
        ("gemini", "mcpServers", "${BIG_KEY}"),
        ("qwen", "mcpServers", "${BIG_KEY}"),
        ("codex", "mcp_servers", None),
    ],
)
def test_a_snippet_is_in_its_hosts_format(mullwork, repository, host, section, reference):
    snippet = mullwork("init", "--yes", "--host", host, *MODEL).split("\n\n", 2)[2]
    snippet = snippet.partition("\n\nThe assistant")[0]
    entry = (json if reference else tomllib).loads(snippet)[section]["mullwork"]
    assert Path(entry["command"]).is_absolute() and os.access(entry["command"], os.X_OK)
    assert entry["args"][-1] == "serve"
    assert "MULLWORK_WORKSPACE" not in entry["env"]
    assert entry["env"]["MULLWORK_CONFIG"] == os.environ["MULLWORK_CONFIG"]
    assert entry["env"].get("BIG_KEY") == reference
    assert reference or entry["env_vars"] == ["BIG_KEY"]


def test_the_command_for_claude_code_is_quoted_for_a_shell(mullwork, repository):
    said = mullwork("init", "--yes", "--host", "claude-code", *MODEL)
    words = shlex.split(re.search("claude mcp add .*", said)[0])
    assert "BIG_KEY=${BIG_KEY}" in words and "'BIG_KEY=${BIG_KEY}'" in said
    assert words[words.index("--scope") :][:4] == ["--scope", "user", "mullwork", "--"]


@pytest.mark.parametrize(
    ("given", "address"),
    [("", "127.0.0.1:11434"), ("0.0.0.0:7", "127.0.0.1:7"), ("https://gpu/", "https://gpu")],
)
def test_ollama_is_looked_for_where_its_own_variable_says(monkeypatch, given, address):
    monkeypatch.delenv("MULLWORK_LOCAL_URLS")
    monkeypatch.setenv("OLLAMA_HOST", given)
    assert local_urls()[0] == address


def test_a_strong_model_shares_the_cheap_ones_endpoint_and_both_become_the_default_set(
    mullwork, repository
):
    assert "--strong-model" in mullwork("init", "--yes", *MODEL)
    assert "No price is known for bigger" in mullwork("init", "--yes", "--strong-model", "bigger")
    config = load_config()
    assert (config.default_model, config.default_models) == ("big", ("big", "bigger"))
    assert config.models["bigger"] == config.models["big"].model_copy(update={"model": "bigger"})
    assert "Nothing to add" in mullwork("init", "--yes", *MODEL, "--strong-model", "bigger")
    assert "default_models stays" in mullwork("init", "--yes", "--strong-model", "biggest")


def test_a_strong_model_elsewhere_does_not_get_the_cheap_ones_key(mullwork, repository):
    strong = "--strong-model", "s", "--strong-base-url", "https://other.example.com/v1"
    assert "both --model and" in mullwork("init", "--yes", *strong, code=2)
    assert "must be another" in mullwork("init", "--yes", *MODEL, "--strong-model", "big", code=2)
    mullwork("init", "--yes", *MODEL, *strong)
    assert load_config().models["s"].api_key_env is None


def test_on_a_terminal_it_offers_a_strong_model(mullwork, repository, monkeypatch):
    monkeypatch.setattr("mullwork_server.setup.questions.on_a_terminal", lambda: True)
    with FakeEndpoint("", model="small") as one, FakeEndpoint("", model="large") as two:
        monkeypatch.setenv("MULLWORK_LOCAL_URLS", f"{one.url},{two.url}")
        mullwork("init", "--test", "none", "--host", "codex", typed="1\ny\n1\n")
    assert load_config().default_models == ("small", "large")
