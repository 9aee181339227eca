"""The plug-in, the extension and the bundle: validated by their makers, installed and called."""

import json
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

pytestmark = pytest.mark.hosts
CHECKOUT = Path(__file__).parents[2]


@pytest.fixture
def source(laptop, tmp_path):
    """The checkout as a clone would have it. uv's cache is filled, as by an earlier start."""
    listed = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    folder = tmp_path / "mullwork"
    for name in subprocess.check_output(listed, cwd=CHECKOUT, text=True).splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, folder / name)
    laptop.run(["uvx", "--from", folder, "mullwork", "--help"])
    return folder


def test_the_plugin_for_claude_code(laptop, source):
    for manifest in (source / ".claude-plugin").iterdir():
        assert "Validation passed\n" in laptop.run(["claude", "plugin", "validate", manifest])
    laptop.snippet("claude-code")
    laptop.run(["claude", "plugin", "marketplace", "add", source])
    laptop.run(["claude", "plugin", "install", "mullwork@mullwork"])
    laptop.claude("plugin_mullwork_mullwork")
    laptop.assert_fixed()
    assert "Delegate work to a cheaper model" in laptop.model.requests[0]


def test_the_extension_for_gemini_cli(laptop, source):
    laptop.gemini_settings(".gemini", "gemini-api-key")
    laptop.run(["gemini", "extensions", "validate", source])
    laptop.snippet("gemini", key="OPENAI_API_KEY")
    install = ["gemini", "extensions", "install", source, "--consent"]
    laptop.run(install, typed=f"{laptop.env['SHOP_KEY']}\n")
    laptop.run(["gemini", "-m", "gemini-2.5-pro", "--yolo", "-p", "go"])
    laptop.assert_fixed()
    assert "Delegate work to a cheaper model" in laptop.model.requests[0]


async def test_the_bundle_for_claude_desktop(laptop, source, tmp_path):
    """Claude Desktop does not run here, so this starts the bundle as its manifest says."""
    laptop.run(["mcpb", "validate", source / "manifest.json"])
    laptop.run(["mcpb", "pack", source, tmp_path / "mullwork.mcpb"])
    with zipfile.ZipFile(tmp_path / "mullwork.mcpb") as bundle:
        bundle.extractall(tmp_path / "bundle")
        manifest = json.loads(bundle.read("manifest.json"))
    assert not (tmp_path / "bundle/tests").exists()
    laptop.snippet("claude-desktop", key="OPENAI_API_KEY")
    given = {"api_key": laptop.env["SHOP_KEY"], "workspace": str(laptop.tree)}
    text = json.dumps(manifest["server"]["mcp_config"])
    for name, option in manifest["user_config"].items():
        text = text.replace(f"${{user_config.{name}}}", given.get(name, option["default"]))
    launch = json.loads(text.replace("${__dirname}", str(tmp_path / "bundle")))
    launch["env"] |= {name: laptop.env[name] for name in ("HOME", "PATH")}
    async with Client(StdioServerParameters(**launch, cwd="/")) as client:
        reply = await client.call_tool(laptop.model.tool, laptop.model.arguments)
    laptop.assert_fixed(reply.content[0].text)
