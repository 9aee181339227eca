import os
import sys
from pathlib import Path

import pytest

from configuring import write_config
from mullwork.core.types.errors import Refused
from mullwork_server.config import load_config

KEY = "sk-canary-4f9a7c1e5b3d8a60"
WHOLE = r"""# Zoë's settings
default_model = "fast"

[models.fast]
model = "some-model"
base_url = "http://127.0.0.1:9/v1"
api_key_env = "FAST_KEY"

[mcp_servers.docs]
command = "npx"
args = ["-y", "some-server"]

[workspaces."~/code/café".commands.test]
run = [".venv/bin/pytest", "-q"]
allow_args = '[\w./][\w./:-]*'

[recipes.invoice]
use = "self_correct"
description = "Extract an invoice."
system = '''Two
lines'''
check = { required_fields = ["total"] }
"""


def test_every_table_is_read():
    write_config(WHOLE)
    config = load_config()
    assert config.models["fast"].api_key_env == "FAST_KEY"
    assert config.mcp_servers["docs"].args == ("-y", "some-server")
    assert config.workspaces["~/code/café"].commands["test"].run == (".venv/bin/pytest", "-q")
    recipe = config.recipes["invoice"]
    assert (recipe.use, recipe.description) == ("self_correct", "Extract an invoice.")
    assert recipe.arguments == {"system": "Two\nlines", "check": {"required_fields": ["total"]}}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_any_encoding_and_line_ending_gives_the_same_config(encoding, newline):
    path = write_config(WHOLE)
    clean = load_config()
    if (encoding, newline) == ("cp1252", "\r"):
        encoding = "mac-roman"  # Bare CRs come from the classic Mac, and chardet counts on that.
    path.write_bytes(WHOLE.replace("\n", newline).encode(encoding))
    assert load_config() == clean


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[modles.a]", "Unknown key 'modles'. Did you mean 'models'"),
        ("[mcpServers.a]", "Did you mean 'mcp_servers'"),
        (f'[models.a]\nmodel="m"\napi_key="{KEY}"', "In models.a: .*Did you mean 'api_key_env'"),
        (f'[models.a]\nmodel="m"\napi_key_env="{KEY}"', "models.a.api_key_env: give the name"),
        (f'[models.a]\nmodel="m"\ntimeout="{KEY}"', "models.a.timeout: .*number"),
        (f"[models.a]\nmodel={KEY}", r'line 2.*Put text in "quotes"'),
        (f'[mcp_servers.a]\nurl="x"\nheader={{A="{KEY}"}}', "Did you mean 'headers'"),
        (f'[mcp_servers.a]\ncommand="x"\nargs="--key {KEY}"', "mcp_servers.a.args: give"),
        ('[mcp_servers.a]\ncommand="x"\nurl="y"', "mcp_servers.a: .*not both"),
        ("[mcp_servers.a]", "mcp_servers.a needs a `command` or a `url`"),
        ('[workspaces."/a".commands.t]\nrun=["x"]\nallow_arg="."', "Did you mean 'allow_args'"),
        ('[workspaces."."]', "must be an absolute path"),
        ('[workspaces."C:\\Users\\me"]', "in 'single quotes'"),
        ("[budget]\ncall=3", "In budget: .*Did you mean 'calls'"),
        ("[budget]\nusd=3\n[ceiling]\nusd=2", "budget.usd is above the ceiling of 2"),
        ('[budget]\n\nhide=["vote"]', "Move `hide` to the top"),
        ('default_model="fsat"\n[models.fast]\nmodel="m"', "default_model: .*Did you mean 'fast'"),
        ('[models.fast]\nmodel="m"\nfallback="fas"', "models.fast.fallback: .*mean 'fast'"),
        ('[recipes.a]\nuses="vote"', "In recipes.a: .*Did you mean 'use'"),
        ("[runs]\nkeep_day=1", "Did you mean 'keep_days'"),
        ("```toml\n[budget]\n```", "Remove the lines with ```"),
        ("default_model = “a”", "straight quotes"),
        ('{"mcpServers": {}}', "TOML, not JSON"),
        ('path = "/elsewhere"', "Unknown key 'path'"),
        ("a = " + "[" * 5_000, "nest"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_names_the_file_and_the_fix_but_no_value(text, said):
    path = write_config(text)
    with pytest.raises(Refused, match=said) as refusal:
        load_config()
    assert str(path) in str(refusal.value) and "canary" not in str(refusal.value)


def test_a_named_file_must_be_one(tmp_path, monkeypatch):
    monkeypatch.setenv("MULLWORK_CONFIG", str(tmp_path / "absent.toml"))
    with pytest.raises(Refused, match=r"MULLWORK_CONFIG names .*absent\.toml"):
        load_config()
    monkeypatch.setenv("MULLWORK_CONFIG", str(tmp_path))
    with pytest.raises(Refused, match="cannot be read"):
        load_config()


@pytest.mark.skipif(sys.platform != "linux", reason="the folder differs")
def test_the_default_file_is_the_users_and_never_the_current_folders(tmp_path, monkeypatch):
    repository = tmp_path / "repository"
    for name in ("config.toml", "mullwork.toml", ".mullwork.toml", "mullwork/config.toml"):
        (repository / name).parent.mkdir(exist_ok=True)
        (repository / name).write_text(WHOLE)
    monkeypatch.chdir(repository)
    monkeypatch.setenv("MULLWORK_CONFIG", "")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", os.curdir)
    assert load_config().models == {}
    own = Path.home() / ".config/mullwork/config.toml"
    own.parent.mkdir(parents=True)
    own.write_text(WHOLE)
    assert list(load_config().models) == ["fast"]
