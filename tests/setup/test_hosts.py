"""What we tell users to paste is launched as an assistant would: with few other variables."""

import json
import os
import re
import sysconfig
from importlib.metadata import version
from pathlib import Path

import anyio.to_thread
import pytest
from mcp import Client, StdioServerParameters

from mullwork.testing import FakeEndpoint

EXAMPLE = Path(__file__).parents[2] / "claude_config.example.json"


async def test_the_example_works_once_its_paths_are_filled_in(repository, tmp_path):
    text = EXAMPLE.read_text(encoding="utf-8")
    scripts = Path(sysconfig.get_path("scripts")).as_posix()
    text = text.replace("/ABSOLUTE/PATH/TO/mullwork/.venv/bin", scripts)
    text = text.replace("/ABSOLUTE/PATH/TO/your-project", repository.as_posix())
    assert "ABSOLUTE" not in text
    entry = json.loads(text)["mcpServers"]["mullwork"]
    entry["env"] |= {"HOME": str(tmp_path), "MULLWORK_HOME": os.environ["MULLWORK_HOME"]}
    # Choosing by keywords needs no model, so the embedded one is not downloaded here.
    routes = [{"name": "carts", "keywords": ["cart"]}]
    call = {"task": "My cart", "files": ["tests/test_cart.py"], "routes": routes}
    async with Client(StdioServerParameters(**entry)) as client:
        assert entry["env"]["MULLWORK_MODEL"] in client.instructions
        result = await client.call_tool("route", call | {"method": "heuristic", "dispatch": False})
    assert result.structured_content["answer"] == "carts"


async def test_the_snippet_from_init_reaches_the_model_and_the_files(mullwork, repository):
    (repository / "note.txt").write_text("heron")
    with FakeEndpoint(lambda request: str("heron" in request.text)) as endpoint:
        flags = ("--yes", "--base-url", endpoint.url, "--host", "claude-desktop")
        said = await anyio.to_thread.run_sync(mullwork, "init", *flags)
        entry = json.loads(re.search(r"^\{.*^\}", said, re.S | re.M)[0])["mcpServers"]["mullwork"]
        async with Client(StdioServerParameters(**entry, cwd=repository.parent)) as client:
            result = await client.call_tool("react", {"task": "Read.", "files": ["note.txt"]})
    assert result.structured_content["answer"] == "True"


@pytest.mark.parametrize(
    "name", ["manifest.json", "gemini-extension.json", ".claude-plugin/plugin.json"]
)
def test_each_package_has_the_projects_version(name):
    assert json.loads(EXAMPLE.parent.joinpath(name).read_bytes())["version"] == version("mullwork")
