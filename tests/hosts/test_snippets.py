"""Each snippet of `init`, used as it is printed."""

import json
import shlex
import socket
import subprocess
import time

import pytest
import tomlkit

pytestmark = pytest.mark.hosts


def test_claude_code(laptop):
    laptop.run(laptop.snippet("claude-code"), laptop.main)
    laptop.claude()
    laptop.assert_fixed()


def test_codex(laptop):
    provider = {"name": "mock", "base_url": f"{laptop.model.url}/v1", "wire_api": "responses"}
    own = {
        "model": "gpt-5.5",
        "model_provider": "mock",
        "check_for_update_on_startup": False,
        "model_providers": {"mock": provider},
        "analytics": {"enabled": False},
        "feedback": {"enabled": False},
        "otel": {"metrics_exporter": "none"},
    }
    laptop.write(".codex/config.toml", f"{tomlkit.dumps(own)}\n{laptop.snippet('codex')}")
    laptop.run(["codex", "exec", "go"])
    laptop.assert_fixed()


def test_gemini_cli(laptop):
    laptop.gemini_settings(".gemini", "gemini-api-key", laptop.snippet("gemini"))
    laptop.run(["gemini", "-m", "gemini-2.5-pro", "-p", "go"])
    laptop.assert_fixed()


def test_qwen_code(laptop):
    laptop.gemini_settings(".qwen", "openai", laptop.snippet("qwen"))
    own = {"OPENAI_BASE_URL": f"{laptop.model.url}/v1", "OPENAI_API_KEY": "dummy"}
    laptop.run(["qwen", "-m", "m", "-p", "go"], OPENAI_MODEL="m", **own)
    laptop.assert_fixed()


def test_opencode(laptop):
    options = {"baseURL": f"{laptop.model.url}/v1", "apiKey": "dummy"}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
    own = {"provider": {"mock": provider}, "enabled_providers": ["mock"], "model": "mock/m"}
    laptop.write(".config/opencode/opencode.json", own | json.loads(laptop.snippet("opencode")))
    laptop.run(["opencode", "run", "--pure", "--title", "t", "go"])
    laptop.assert_fixed()


def test_http(laptop):
    command, entry = laptop.snippet("http").split("\n\n")
    (laptop.tree / ".mcp.json").write_text(entry)
    with subprocess.Popen(["env", *shlex.split(command)], env=laptop.env) as server:
        try:
            while server.poll() is None and not is_listening(8000):
                time.sleep(0.1)
            laptop.claude()
        finally:
            server.terminate()
    laptop.assert_fixed(workspace=laptop.main)


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
