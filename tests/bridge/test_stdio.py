import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import anyio
import pytest

from configuring import run_on, services_from, write_config
from mullwork.core.types.errors import Refused, ToolError
from mullwork.core.types.messages import ToolCall
from mullwork.testing import FakeModel

KEY = "canary-4f9a7c1e5b3d8a60"
posix = pytest.mark.skipif(sys.platform == "win32", reason="uses signals")


async def tools_of(services, *names):
    return {tool.spec.name: tool for tool in await services.runtime.tools.select(names)}


def calling(name, **arguments):
    """A model that calls one tool, and answers with its result."""

    def respond(request):
        last = request.messages[-1]
        return last.content if last.role == "tool" else ToolCall(name=name, arguments=arguments)

    return FakeModel(respond)


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


async def all_end(pids):
    assert pids
    with anyio.fail_after(30):
        while any(map(is_alive, pids)):
            await anyio.sleep(0.05)


async def test_a_server_starts_on_first_use_and_once_for_all_tasks(plain):
    async with services_from(mcp_servers={"docs": plain()}) as services:
        await tools_of(services, "calculator")
        assert "docs" in services.tool_names and not plain.started
        answers = {}

        async def ask(text):
            model = calling("echo", text=text)
            answers[text] = (await run_on(services, model, "react", "Go.", tools=["docs"])).answer

        async with anyio.create_task_group() as group:
            for text in "abcde":
                group.start_soon(ask, text)
        assert answers == {text: text for text in "abcde"}
        assert len(plain.started) == 1


async def test_cancelling_the_task_that_started_a_server_leaves_it_for_others(plain):
    async with services_from(mcp_servers={"docs": plain()}) as services:
        async with anyio.create_task_group() as group:
            group.start_soon(tools_of, services, "docs")
            await anyio.wait_all_tasks_blocked()
            group.cancel_scope.cancel()
        assert await (await tools_of(services, "docs"))["echo"].call({"text": "hi"}) == "hi"
        assert len(plain.started) == 1


async def test_tools_picks_a_server_or_one_tool_in_any_usual_spelling(plain):
    async with services_from(mcp_servers={"docs": plain(exclude=["write"])}) as services:
        everything = await tools_of(services, "docs", "docs.echo")
        assert len(everything) == 11 and "write" not in everything
        for name in ("docs.echo", "docs/echo", "docs:echo", "docs__echo", "echo"):
            assert list(await tools_of(services, name)) == ["echo"]
        with pytest.raises(Refused, match=r"Did you mean 'docs\.echo'"):
            await tools_of(services, "docs.ecko")
        with pytest.raises(Refused, match="Unknown tool"):
            await tools_of(services, "docs.write")


@pytest.mark.parametrize(("ask", "asking"), [(True, {"echo", "write"}), (["write"], {"write"})])
async def test_ask_covers_all_of_a_servers_tools_or_those_named(plain, ask, asking):
    async with services_from(mcp_servers={"docs": plain(ask=ask)}) as services:
        tools = await tools_of(services, "docs.echo", "docs.write")
    assert {name for name, tool in tools.items() if tool.ask} == asking


async def test_a_server_whose_ask_names_an_unknown_tool_is_not_used(plain):
    async with services_from(mcp_servers={"docs": plain(ask=["wirte"])}) as services:
        for name in ("docs", "docs.write", "write"):
            with pytest.raises(Refused, match=r"`ask` names a tool.*Did you mean 'write'"):
                await tools_of(services, name)


async def test_a_slip_in_a_servers_name_is_refused_without_starting_any(plain):
    async with services_from(mcp_servers={"library": plain()}) as services:
        with pytest.raises(Refused, match=r"Did you mean 'library'.*calculator"):
            await tools_of(services, "library", "libary")
        assert not plain.started


async def test_tools_that_share_a_name_are_told_apart(plain, tmp_path, monkeypatch):
    monkeypatch.setenv("MULLWORK_WORKSPACE", str(tmp_path))
    async with services_from(mcp_servers={"a": plain(), "b c": plain()}) as services:
        tools = await tools_of(services, "read_file", "a", "b c.pid")
        assert {"read_file", "a__read_file", "a__pid", "b_c__pid", "echo"} <= tools.keys()
        assert await tools["a__pid"].call({}) != await tools["b_c__pid"].call({})
        assert await tools["odd_name"].call({}) == "odd"
        with pytest.raises(Refused, match=r"Name one of: a\.echo, b c\.echo"):
            await tools_of(services, "echo")


async def test_a_server_takes_the_place_of_a_built_in_of_its_name(plain):
    async with services_from(mcp_servers={"files": plain()}) as services:
        assert "echo" in await tools_of(services, "files")


@pytest.mark.parametrize(
    ("settings", "offered"),
    [
        ({}, {"echo"}),
        ({"read_only": True}, {"echo", "write"}),
        ({"read_only": False}, set()),
        ({"read_only": ["write"]}, {"write"}),
        ({"allow_repeats": ["write"]}, {"echo", "write"}),
    ],
)
async def test_retries_get_only_the_tools_that_are_safe_to_repeat(plain, settings, offered):
    calls = [ToolCall(name="echo"), ToolCall(name="write")]
    model = FakeModel(lambda request: calls if len(model.requests) == 1 else "no")
    async with services_from(mcp_servers={"docs": plain(**settings)}) as services:
        job = {"tools": ["docs.echo", "docs.write"], "check": {"regex": "yes"}}
        await run_on(services, model, "self_correct", "Go.", **job)
    assert {tool.name for tool in model.requests[0].tools} == {"echo", "write"}
    assert {tool.name for tool in model.requests[-1].tools} == offered


@posix
async def test_a_server_that_died_while_idle_is_started_again_even_for_a_write(plain):
    async with services_from(mcp_servers={"docs": plain()}) as services:
        tools = await tools_of(services, "docs")
        for name in ("write", "echo"):
            os.kill(plain.started[-1], signal.SIGKILL)
            await all_end(plain.started)
            assert await tools[name].call({}) == "done"
        assert plain.calls == ["write", "echo"]


async def test_a_read_is_sent_again_if_the_server_dies_but_a_write_is_not(plain):
    servers = {"docs": plain(allow_repeats=True)}
    async with services_from(mcp_servers=servers) as services:
        tools = await tools_of(services, "docs")
        assert await tools["die_once"].call({}) == "done"
        with pytest.raises(ToolError, match="may or may not have taken effect"):
            await tools["write_and_die"].call({})
        assert await tools["echo"].call({}) == "done"
    assert plain.calls == ["die_once", "die_once", "write_and_die", "echo"]


async def test_a_call_has_a_deadline_and_a_stuck_server_is_replaced(plain):
    async with services_from(mcp_servers={"docs": plain(timeout=0.5)}) as services:
        result = await run_on(services, calling("hang"), "react", "Go.", tools=["docs"])
        assert "did not answer within 0.5 s" in result.answer
        assert await (await tools_of(services, "docs"))["echo"].call({}) == "done"
        assert len(plain.started) == 2


async def test_errors_and_other_content_reach_the_model_as_text(plain):
    async with services_from(mcp_servers={"docs": plain()}) as services:

        async def shown(name, **arguments):
            model = calling(name, **arguments)
            return (await run_on(services, model, "react", "Go.", tools=["docs"])).answer

        assert await shown("fail", text="no such row") == "Error: no such row"
        assert await shown("data") == '{"n": 1}'
        assert (await shown("picture")).splitlines() == [
            "[Not shown: image, image/png, 3,000 bytes]",
            "[file:///a.txt]",
            "inside",
            "[Not shown: file:///a.bin, binary, 3 bytes]",
            "[A link to b: file:///b.txt]",
            "[An image]",
        ]
        (image,) = (await (await tools_of(services, "docs"))["picture"].call({})).images
        assert (image.name, image.pixels) == ("picture's image 1", 4)
        assert "Mend its arguments" in await shown("write", text=5)
        assert "write" not in plain.calls


async def test_a_child_gets_its_own_key_and_none_of_ours(plain, monkeypatch, capfd, caplog):
    for name in ("OPENAI_API_KEY", "MULLWORK_TOKEN", "UNRELATED"):
        monkeypatch.setenv(name, f"value-of-{name}")
    monkeypatch.setenv("SOURCE", KEY + "\n")
    env = {"DOCS_TOKEN": "${SOURCE}", "FOLDER": "/srv/some/long/folder", "PORT": 8080}
    async with services_from(mcp_servers={"docs": plain("chatty", env=env)}) as services:
        seen = json.loads(await (await tools_of(services, "docs"))["environment"].call({}))
    assert not {"OPENAI_API_KEY", "MULLWORK_TOKEN", "UNRELATED", "SOURCE"} & seen.keys()
    assert {name: seen[name] for name in env} == env | {"DOCS_TOKEN": "[redacted]", "PORT": "8080"}
    assert KEY not in "".join(capfd.readouterr()) + caplog.text


async def test_a_server_that_cannot_start_says_why(plain):
    servers = {
        "crash": plain("crash", env={"DOCS_TOKEN": KEY}),
        "mute": plain("mute", start_timeout=0.3),
        "absent": {"command": "no-such-program"},
        "line": {"command": f"npx -y thing {KEY}"},
        "unset": plain(env={"A": "${NOT_SET_ANYWHERE}"}),
        "nowhere": plain(cwd="missing"),
    }
    reasons = {
        "crash": r"the token \[redacted\] is wrong",
        "mute": r"within 0\.3 s: raise `start_timeout`",
        "absent": "no-such-program, was not found",
        "line": "Put its arguments in `args`",
        "unset": "NOT_SET_ANYWHERE is not set",
        "nowhere": "missing, is not a folder",
    }
    async with services_from(mcp_servers=servers) as services:
        for name, reason in reasons.items():
            with pytest.raises(Refused, match=f"'{name}' did not start.*{reason}") as refusal:
                await tools_of(services, name)
            assert KEY not in str(refusal.value)


@posix
async def test_a_stubborn_server_and_its_children_end_with_the_services(plain):
    async with services_from(mcp_servers={"docs": plain("stubborn")}) as services:
        await tools_of(services, "docs")
        assert all(map(is_alive, plain.started))
    await all_end(plain.started)


@posix
async def test_they_end_too_when_mullwork_is_killed(plain):
    write_config(mcp_servers={"docs": plain("stubborn")})
    program = """
import anyio, os, signal
from mullwork_server.services import open_services
async def main():
    async with open_services() as services:
        await services.runtime.tools.select(["docs"])
        os.kill(os.getpid(), signal.SIGKILL)
anyio.run(main)
"""
    ended = await anyio.run_process([sys.executable, "-c", program], check=False)
    assert ended.returncode == -signal.SIGKILL and len(plain.started) == 2
    await all_end(plain.started)


async def test_a_server_runs_in_the_configs_folder_not_the_current_one(
    plain, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    server = plain()
    server["args"][2] = "relative.log"
    async with services_from(mcp_servers={"docs": server}) as services:
        await tools_of(services, "docs")
        assert services.config.path.with_name("relative.log").exists()
    assert not Path("relative.log").exists()
