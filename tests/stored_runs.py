"""What the tests of the store and of runs have in common."""

import os
import secrets
import subprocess
import sys
import threading
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from pathlib import Path

import anyio
import pytest

from mullwork.core.types.job import Job
from mullwork.testing import FakeEndpoint
from mullwork_server.runs.service import open_runs
from mullwork_server.runs.settings import Caller
from mullwork_server.runs.supervisor import open_supervisor
from mullwork_server.services import open_services

ME = Caller()
PATIENCE = 60
BOTH_STORES = ["sqlite", pytest.param("postgres", marks=pytest.mark.outside)]


@contextmanager
def database(kind, monkeypatch):
    """For PostgreSQL, point the environment at an empty schema."""
    if kind == "sqlite":
        yield kind
        return
    import psycopg
    from psycopg.conninfo import make_conninfo

    url = os.environ.get("MULLWORK_TEST_DATABASE_URL")
    if not url:
        pytest.fail("Set MULLWORK_TEST_DATABASE_URL to a PostgreSQL database that tests may use.")
    schema = f"test_{secrets.token_hex(6)}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
        own = make_conninfo(url, options=f"-c search_path={schema}", application_name=schema)
        monkeypatch.setenv("MULLWORK_DATABASE_URL", own)
        try:
            yield kind
        finally:
            connection.execute(f"DROP SCHEMA {schema} CASCADE")


def home():
    return Path(os.environ["MULLWORK_HOME"])


def configure(text):
    Path(os.environ["MULLWORK_CONFIG"]).write_text(text)


def job(task="What is six times seven?", strategy="self_correct", **fields):
    task = {"text": task} if isinstance(task, str) else task
    return Job.model_validate(
        {"strategy": strategy, "task": task, "check": {"regex": "^42$"}} | fields
    )


class Model:
    """Right at its third try. While `hold` is true of a request, its reply is held back."""

    def __init__(self):
        self.hold = lambda request: False
        self.respond = lambda request: str(40 + self.tries_before(request))
        self.held = 0
        self.released = threading.Event()
        self.endpoint = FakeEndpoint(self._answer)

    @staticmethod
    def tries_before(request):
        last = [turn.content for turn in request.messages if turn.role == "assistant"][-1:]
        return {"40": 1, "41": 2}.get("".join(last), 0)

    @property
    def requests(self):
        return self.endpoint.requests

    def hold_try(self, number):
        self.hold = lambda request: self.tries_before(request) == number - 1

    async def is_holding(self, count=1):
        await until(lambda: self.held >= count)

    def release(self):
        self.released.set()

    def _answer(self, request):
        if self.hold(request):
            self.held += 1
            self.released.wait(PATIENCE)
        return self.respond(request)

    @contextmanager
    def serving(self, monkeypatch):
        with self.endpoint:
            for name, value in self.endpoint.env.items():
                monkeypatch.setenv(name, value)
            try:
                yield self
            finally:
                self.release()


async def until(condition):
    with anyio.fail_after(PATIENCE):
        while not condition():
            await anyio.sleep(0.01)


@asynccontextmanager
async def server(*strategies, worker=True):
    """The runs of a new server. On PostgreSQL it comes with a worker."""
    async with open_services() as services, AsyncExitStack() as stack:
        for strategy in strategies:
            services.runtime.strategies.add(strategy)
        if worker and "MULLWORK_DATABASE_URL" in os.environ:
            from mullwork_server.runs.worker import RunWorker

            supervisor = await stack.enter_async_context(open_supervisor(services))
            await supervisor.store.write(supervisor.renew)
            group, stop = await stack.enter_async_context(anyio.create_task_group()), anyio.Event()
            config = services.config.runs.model_copy(update={"drain_seconds": 0})
            group.start_soon(RunWorker(supervisor, config).serve, stop)
            stack.callback(stop.set)
        yield await stack.enter_async_context(open_runs(services))


async def begin(runs, asked=None, caller=ME):
    return (await runs.start(asked or job(), caller, {})).run_id


async def finished(runs, asked=None, caller=ME):
    return await runs.wait(await begin(runs, asked, caller), caller, PATIENCE)


async def resumed(runs, run_id, budget=None, caller=ME):
    await runs.resume(run_id, caller, budget)
    return await runs.wait(run_id, caller, PATIENCE)


@contextmanager
def mullwork(*arguments, **how):
    """The command in a process of its own, which is killed on leaving."""
    with subprocess.Popen([sys.executable, "-m", "mullwork_server", *arguments], **how) as process:
        try:
            yield process
        finally:
            process.kill()
