import json
import sys

import pytest

from configuring import services_from
from mullwork.core.types.errors import Refused

ENTRY = {"command": "npx", "args": ["-y", "a//b", "/*c*/", ",]"]}


@pytest.fixture
def with_file(tmp_path):
    def opened(content, name="mcp.json", encoding="utf-8", **tables):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding)
        return services_from(mcp_servers_file=str(path), **tables)

    return opened


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"mcpServers": {"docs": ENTRY}, "theme": "dark"}),
        json.dumps({"mcp": {"servers": {"docs": ENTRY | {"type": "stdio", "timeout": 60_000}}}}),
        f'// mine\r\n{{"servers": {{ /* "a" */ "docs": {json.dumps(ENTRY)}, // last\r\n}},}}',
    ],
)
async def test_each_assistants_file_gives_the_same_server(with_file, text, encoding):
    async with with_file(text, encoding=encoding) as services:
        server = services.bridge.servers["docs"].entry.server
        assert (server.command, list(server.args), server.timeout) == ("npx", ENTRY["args"], 60)
        assert services.problems == []


async def test_disabled_entries_are_left_out_and_a_broken_one_stops_no_other(with_file):
    entries = {
        "off": ENTRY | {"disabled": True},
        "not_on": ENTRY | {"enabled": False},
        "broken": {"command": "x", "args": "secret-argument"},
        "empty": {},
        "web": {"httpUrl": "http://127.0.0.1/mcp"},
    }
    async with with_file({"mcpServers": entries}) as services:
        assert list(services.bridge.servers) == ["web"]
        broken, empty = services.problems
        assert "'broken'" in broken and "secret-argument" not in broken and "'empty'" in empty


@pytest.mark.parametrize(
    ("text", "reason"),
    [('{\n/* a\nb */ "servers": {a}}', "not valid JSON.*line 3"), ("[]", "has no `mcpServers`")],
)
async def test_a_broken_file_is_reported_and_named_in_a_refusal(with_file, text, reason):
    async with with_file(text) as services:
        assert len(services.problems) == 1
        with pytest.raises(Refused, match=reason):
            await services.runtime.tools.select(["docs"])


async def test_variables_are_filled_in_and_the_config_may_adjust_an_entry(
    with_file, plain, tmp_path, monkeypatch
):
    monkeypatch.setenv("COLOUR", "red")
    env = {
        "A": "${COLOUR}/${env:COLOUR}",
        "B": "${NOT_SET_ANYWHERE:-blue}",
        "C": "${workspaceFolder}",
        "D": "$COLOUR",
        "E": "pa$$word $5",
    }
    entries = {"docs": plain(env=env, excludeTools=["echo"]), "asks": plain("${input:key}")}
    adjusted = {"docs": {"read_only": True}}
    async with with_file(
        {"servers": entries}, ".vscode/mcp.json", mcp_servers=adjusted
    ) as services:
        tools = {tool.spec.name: tool for tool in await services.runtime.tools.select(["docs"])}
        seen = json.loads(await tools["environment"].call({}))
        assert [seen[name] for name in env] == ["red/red", "blue", str(tmp_path), "red", env["E"]]
        assert tools["write"].read_only and "echo" not in tools
        with pytest.raises(Refused, match="only the editor can ask for"):
            await services.runtime.tools.select(["asks"])


@pytest.mark.parametrize(
    "argv",
    [
        ["mullwork", "serve"],
        [r"C:\Program Files\py\Scripts\Mullwork.exe", "serve"],
        ["uvx", "--from", "git+https://example.com/x", "mullwork", "serve"],
        ["uvx", "mullwork[local]@latest", "serve"],
        ["python3", "-m", "mullwork_server"],
        ["sh", "-c", "cd /srv && exec .venv/bin/mullwork serve"],
        ["docker", "run", "-i", "example.com/team/mullwork:1", "serve"],
    ],
)
async def test_mullwork_is_left_out_however_it_is_launched(with_file, argv):
    entries = {
        "thinker": {"command": argv[0], "args": argv[1:]},
        "disk": {"command": "npx", "args": ["server-filesystem", "/home/me/mullwork"]},
    }
    async with with_file({"mcpServers": entries}) as services:
        assert list(services.bridge.servers) == ["disk"]


async def test_mullwork_refuses_to_start_from_a_script_that_hides_it(with_file, tmp_path):
    script = tmp_path / "thinker.py"
    script.write_text("from mullwork_server.cli import main\nmain(['serve'])\n")
    entry = {"command": sys.executable, "args": [str(script)]}
    async with with_file({"mcpServers": {"thinker": entry}}) as services:
        with pytest.raises(Refused, match="MULLWORK_BRIDGED is set"):
            await services.runtime.tools.select(["thinker"])


async def test_a_server_that_calls_itself_mullwork_is_not_used(with_file, plain):
    async with with_file({"mcpServers": {"thinker": plain("mullwork")}}) as services:
        with pytest.raises(Refused, match="Mullwork itself"):
            await services.runtime.tools.select(["thinker"])


async def test_a_bare_name_starts_none_of_the_files_servers(with_file, plain):
    async with with_file({"mcpServers": {"docs": plain()}}) as services:
        with pytest.raises(Refused, match="On offer: calculator, docs"):
            await services.runtime.tools.select(["echo"])
    assert not plain.started
