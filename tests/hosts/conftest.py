"""Real assistants, each with a scratch home, a dummy key, and its telemetry and updates off."""

import json
import os
import platform
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import tomlkit

from host_model import HostModel
from mullwork.testing import FakeEndpoint
from serving import MULLWORK

CHECKOUT = Path(__file__).parents[2]
KEY = "dummy-5c1e9b7a3f8d2046"
JOB = {"task": "Fix the failing test.", "edit": ["stats.py"], "check": {"command": "test"}}
MARKUP = "# a < b & <div>"
OFF = """CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_TELEMETRY DISABLE_AUTOUPDATER
DISABLE_ERROR_REPORTING CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL
OPENCODE_DISABLE_AUTOUPDATE OPENCODE_DISABLE_MODELS_FETCH OPENCODE_DISABLE_DEFAULT_PLUGINS
OPENCODE_DISABLE_LSP_DOWNLOAD OPENCODE_DISABLE_CLAUDE_CODE OPENCODE_DISABLE_SHARE"""


class Laptop:
    """A user who ran `init` in a repository, and now works in a worktree of it."""

    def __init__(self, folder, installed, model, endpoint):
        self.home, self.main, self.tree = (folder / name for name in ("home", "shop", "a tree"))
        self.installed, self.model, self.endpoint = installed, model, endpoint
        (programs := folder / "bin").mkdir()
        self.home.mkdir()
        # With install scripts off, these two are run from their platform's own package.
        system = "linux-arm64" if platform.machine() == "aarch64" else "linux-x64"
        modules = installed / "node_modules"
        (programs / "claude").symlink_to(modules / f"@anthropic-ai/claude-code-{system}/claude")
        (programs / "opencode").symlink_to(modules / f"opencode-{system}/bin/opencode")
        for name in ("uv", "uvx"):
            (programs / name).symlink_to(Path(sys.executable).with_name(name))
        (programs / "python3").symlink_to(os.path.realpath(sys.executable))
        path = [programs, modules / ".bin", Path(shutil.which("node")).parent, "/usr/bin", "/bin"]
        self.env = dict.fromkeys(OFF.split(), "1") | {
            "HOME": str(self.home),
            "PATH": os.pathsep.join(map(str, path)),
            "SHOP_KEY": KEY,
            "MULLWORK_LOCAL_URLS": "",
            "npm_config_registry": model.url,
        }
        uv = {"no-index": True, "find-links": [str(installed / "wheels")]}
        self.write(".config/uv/uv.toml", tomlkit.dumps(uv | {"cache-dir": str(installed / "uv")}))
        shutil.copytree(CHECKOUT / "examples/failing_repo", self.main)
        git = "git -c user.name=a -c user.email=a@a.test"
        self.run(f"git init && git add . && {git} commit -m start", self.main)
        self.run(["git", "worktree", "add", "--detach", self.tree], self.main)

    def write(self, name, text):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text if isinstance(text, str) else json.dumps(text))

    def run(self, command, folder=None, typed="", **env):
        done = subprocess.run(
            command,
            shell=isinstance(command, str),
            cwd=folder or self.tree,
            env=self.env | env,
            input=typed,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    def snippet(self, host, key="SHOP_KEY"):
        model = ["--model", "fake", "--base-url", self.endpoint.url, "--api-key-env", key]
        flags = ["--yes", "--test", f"{sys.executable} -m unittest", "--host", host, *model]
        said = self.run([MULLWORK, "init", *flags], self.main, **{key: KEY})
        return said.split("\n\n", 2)[2].partition("\n\nThe assistant")[0]

    def claude(self, server="mullwork"):
        given = {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_AUTH_TOKEN": "dummy"}
        self.run(["claude", "-p", "go", "--allowedTools", f"mcp__{server}"], **given)

    def gemini_settings(self, folder, kind, snippet="{}"):
        own = {
            "security": {"auth": {"selectedType": kind}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.write(f"{folder}/settings.json", own | json.loads(snippet))
        self.env |= {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": self.model.url}
        self.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"

    def assert_fixed(self, result=None, workspace=None):
        """The diff is verified, whole and for this folder. The key was sent, and never stored."""
        result = result or self.model.result
        assert result and "verified" in result, result or self.model.requests[-1:]
        assert str(workspace or self.tree) in result and MARKUP in result
        assert self.endpoint.headers[0]["authorization"] == f"Bearer {KEY}"
        settings = (p for p in self.home.rglob("*") if p.suffix in (".json", ".toml", ".env"))
        assert [p for p in settings if p.is_file() and KEY.encode() in p.read_bytes()] == []


@pytest.fixture
def laptop(tmp_path):
    installed = os.environ.get("MULLWORK_TEST_HOSTS")
    if not installed or [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.fail("Run these through tests/hosts/run, which takes the network away.")
    code = (CHECKOUT / "examples/failing_repo/stats.py").read_text()
    fixed = f"stats.py\n```python\n{code.replace('/ 2', f'/ len(numbers)  {MARKUP}')}```"
    model = HostModel("tree_search", JOB)
    try:
        with FakeEndpoint(fixed) as endpoint:
            yield Laptop(tmp_path, Path(installed), model, endpoint)
    finally:
        model.server.stop()
