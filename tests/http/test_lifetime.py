"""Starting and stopping."""

import socket
import sys

import anyio
import pytest

from mullwork import Refused
from mullwork_server.http.serving import serve_http
from serving import PATIENCE, call, eventually, log_of, over_http, refusal, settings

posix = pytest.mark.skipif(sys.platform == "win32", reason="There is no SIGTERM.")


@pytest.mark.parametrize(
    ("host", "config", "words"),
    [
        ("0.0.0.0", "", "needs a token. Set MULLWORK_TOKEN"),
        ("127.0.0.1", "[http.tokens.a]\ntoken_env = 'UNSET'", "http.tokens.a: .* not set"),
        ("127.0.0.1", "[http.tokens]\na.token_env = 'T'\nb.token_env = 'T'", "same token as a"),
        ("127.0.0.1", "[http.tokens.'']\ntoken_env = 'T'", "name cannot be empty"),
        ("127.0.0.1", "[http.tokens.a]\ntoken_env = 'T'\ntools = ['vot']", "Did you mean 'vote'"),
        ("127.0.0.1", "[http]\nallowed_host = []", "Did you mean 'allowed_hosts'"),
        ("127.0.0.1", "", "Cannot listen on 127.0.0.1, port .* Choose another"),
    ],
)
async def test_a_server_that_would_be_open_or_wrong_does_not_start(
    host, config, words, tmp_path, monkeypatch
):
    monkeypatch.setenv("MULLWORK_CONFIG", settings(tmp_path, config)["MULLWORK_CONFIG"])
    monkeypatch.setenv("MULLWORK_TOKEN", " ")
    monkeypatch.setenv("T", "a-token")
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(Refused, match=words):
        await serve_http(host, taken.getsockname()[1])


async def is_draining(server, web):
    answer = await web.get(server.url.replace("/mcp", "/health"))
    return (answer.status_code, answer.json()) == (503, {"status": "draining"})


@posix
@pytest.mark.parametrize(("mode", "signals"), [("auto", 2), ("legacy", 1)])
async def test_sigterm_lets_runs_finish_and_a_second_interrupts_them(
    endpoint, web, tmp_path, mode, signals
):
    env, results = settings(tmp_path, **endpoint.env), []

    async def wait_for_it():
        results.append(await call(client, "react", task=task))

    with over_http(env) as server:
        assert server.url.startswith("http://127.0.0.1:")
        async with server.client(mode) as client:
            await client.list_tools()
            async with anyio.create_task_group() as group:
                with endpoint.held() as task:
                    group.start_soon(wait_for_it)
                    await eventually(lambda: endpoint.asked(task))
                    server.process.terminate()
                    await eventually(lambda: is_draining(server, web))
                    assert "shutting down" in await refusal(client, "react", task="too late")
                    if signals == 2:
                        server.process.terminate()
                        await eventually(lambda: results)
            assert server.process.wait(PATIENCE) == 0
    assert results[0]["status"] == ("completed" if signals == 1 else "interrupted")
    assert log_of(env) == f"mullwork: serving at {server.url}\n"
