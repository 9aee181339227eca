import os
import subprocess
import sys
from contextlib import ExitStack

import pytest
from click.testing import CliRunner

from mullwork.testing import FakeEndpoint
from mullwork_server.cli import main


@pytest.fixture
def model(monkeypatch):
    """Point Mullwork at an endpoint that answers with `respond`."""
    with ExitStack() as stack:

        def serve(respond, **how):
            endpoint = stack.enter_context(FakeEndpoint(respond, **how))
            for name, value in endpoint.env.items():
                monkeypatch.setenv(name, value)
            return endpoint

        yield serve


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("MULLWORK_WORKSPACE", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def mullwork():
    """The command in this process, which is quick. `spawn` is for signals and terminals."""
    return lambda *words, **how: CliRunner().invoke(main, words, catch_exceptions=False, **how)


@pytest.fixture
def spawn():
    started = []

    def start(*words, env=(), **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        command = [sys.executable, "-m", "mullwork_server", *words]
        started.append(subprocess.Popen(command, env=os.environ | dict(env), **streams))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
