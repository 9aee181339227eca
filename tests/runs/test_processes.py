import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import anyio
import pytest

from mullwork.core.types.messages import ToolCall
from stored_runs import ME, PATIENCE, begin, configure, job, mullwork, resumed, server, until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
RUN = ("run", "self_correct", "What is six times seven?", "--check", '{"regex": "^42$"}')
KILLS = Path(__file__).parents[2] / "benchmarks" / "kills.py"
SHORT_LEASE = "[runs]\nlease_seconds = 2\n"


def tries(model):
    return [model.tries_before(request) + 1 for request in model.requests]


async def test_a_killed_owners_run_reads_interrupted_at_once_and_resumes(model):
    model.hold_try(2)
    async with server() as runs:
        with mullwork(*RUN):
            await model.is_holding()
            (listed,) = await runs.recent(ME)
            assert listed.status == "running"
        result = await runs.wait(listed.run_id, ME, 0)
        assert (result.status, result.answer, result.usage.calls) == ("interrupted", "40", 2)
        assert result.usage.estimated
        model.release()
        assert (await resumed(runs, listed.run_id)).verdict == "verified"
    assert tries(model) == [1, 2, 2, 3]


async def test_a_frozen_owner_loses_a_cancelled_run_and_sends_nothing_when_it_wakes(model):
    model.hold_try(2)
    async with server() as runs:
        with mullwork(*RUN) as owner:
            await model.is_holding()
            await anyio.sleep(0.5)
            owner.send_signal(signal.SIGSTOP)
            (listed,) = await runs.recent(ME)
            cancelled = await runs.cancel(listed.run_id, ME)
            model.release()
            owner.send_signal(signal.SIGCONT)
            await until(lambda: owner.poll() is not None)
        assert cancelled.status == "cancelled"
        assert await runs.wait(listed.run_id, ME, 0) == cancelled
    assert tries(model) == [1, 2]


MAILER = """
import os, sys, anyio
from mcp.server import MCPServer

server = MCPServer("mail")

@server.tool()
async def send() -> str:
    with open(sys.argv[1], "a") as outbox:
        print(os.getpid(), file=outbox)
    await anyio.sleep(60)
    return "sent"

server.run()
"""


def is_gone(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] in ("", "Z")


async def test_a_kill_leaves_no_tool_server_and_its_side_effect_is_not_repeated(model, tmp_path):
    script, outbox = tmp_path / "mailer.py", tmp_path / "outbox"
    script.write_text(MAILER)
    outbox.touch()
    configure(f"[mcp_servers.mail]\ncommand = '{sys.executable}'\nargs = ['{script}', '{outbox}']")
    model.respond = lambda request: (
        "Done." if request.messages[-1].role == "tool" else ToolCall(name=request.tools[0].name)
    )
    with mullwork("run", "react", "Send the mail.", "--tool", "mail"):
        await until(outbox.read_text)
    await until(lambda: is_gone(outbox.read_text().strip()))
    async with server() as runs:
        (listed,) = await runs.recent(ME)
        result = await resumed(runs, listed.run_id)
    assert (listed.status, result.answer) == ("interrupted", "Done.")
    assert any("not repeated" in note for note in result.notes)
    assert len(outbox.read_text().split()) == 1


async def test_processes_that_open_a_new_store_at_once_all_keep_their_runs(model):
    with ExitStack() as stack:
        owners = [stack.enter_context(mullwork("run", "retry", f"Task {n}.")) for n in range(3)]
        assert [owner.wait(PATIENCE) for owner in owners] == [0, 0, 0]
    async with server() as runs:
        assert [each.status for each in await runs.recent(ME)] == ["completed"] * 3


def test_runs_survive_kills_at_random_points():
    subprocess.run([sys.executable, KILLS, "--kills", "2", "--seed", "1"], check=True)


def test_a_worker_says_what_it_lacks(monkeypatch):
    def complaint(code):
        script = f"{code}\nfrom mullwork_server.cli import main\nmain(['worker'])"
        ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
        assert ran.returncode == 2
        return ran.stderr

    assert "set MULLWORK_DATABASE_URL" in complaint("")
    monkeypatch.setenv("MULLWORK_DATABASE_URL", "postgresql:///unused")
    assert ".[postgres]" in complaint("import sys; sys.modules['procrastinate'] = None")


@pytest.mark.outside
@pytest.mark.usefixtures("postgres")
class TestWorkers:
    async def test_a_run_waits_for_a_worker_and_says_so(self, model):
        async with server(worker=False) as runs:
            run_id = await begin(runs)
            assert "start `mullwork worker`" in (await runs.wait(run_id, ME, 0)).detail
        with mullwork("worker"):
            async with server(worker=False) as runs:
                assert (await runs.wait(run_id, ME, PATIENCE)).verdict == "verified"

    async def test_a_dead_workers_run_is_taken_over_with_no_front_end_up(self, model):
        configure(SHORT_LEASE)
        model.hold_try(2)
        async with server(worker=False) as runs:
            run_id = await begin(runs)
        with mullwork("worker"):
            await model.is_holding()
        model.release()
        with mullwork("worker"):
            await until(lambda: len(model.requests) == 4)
            async with server(worker=False) as runs:
                assert (await runs.wait(run_id, ME, PATIENCE)).verdict == "verified"
        assert tries(model) == [1, 2, 2, 3]

    async def test_a_worker_that_wakes_late_neither_writes_nor_spends_and_works_on(self, model):
        configure(SHORT_LEASE)
        model.hold_try(2)
        async with server(worker=False) as runs:
            run_id = await begin(runs)
            with mullwork("worker") as sleeper:
                await model.is_holding()
                sleeper.send_signal(signal.SIGSTOP)
                model.release()
                with mullwork("worker"):
                    assert (await runs.wait(run_id, ME, PATIENCE)).verdict == "verified"
                trace = await runs.trace(run_id, ME)
                sleeper.send_signal(signal.SIGCONT)
                later = await begin(runs, job("A later task."))
                assert (await runs.wait(later, ME, PATIENCE)).verdict == "verified"
                assert await runs.trace(run_id, ME) == trace
        assert tries(model) == [1, 2, 2, 3, 1, 2, 3]

    async def test_sigterm_lets_a_run_finish_and_takes_no_new_one(self, model):
        model.hold_try(2)
        async with server(worker=False) as runs:
            run_id = await begin(runs)
            with mullwork("worker") as worker:
                await model.is_holding()
                worker.terminate()
                await anyio.sleep(1)
                later = await begin(runs, job("A later task."))
                model.release()
                await until(lambda: worker.poll() is not None)
            assert worker.returncode == 0
            assert (await runs.wait(run_id, ME, 0)).verdict == "verified"
            assert "queued" in (await runs.wait(later, ME, 0)).detail
        assert tries(model) == [1, 2, 3]

    async def test_a_run_that_outlasts_the_drain_is_handed_to_another_worker(self, model):
        configure("[runs]\ndrain_seconds = 0\nlease_seconds = 3600")
        model.hold_try(2)
        async with server(worker=False) as runs:
            run_id = await begin(runs)
            with mullwork("worker") as worker:
                await model.is_holding()
                worker.terminate()
                await until(lambda: worker.poll() is not None)
            model.release()
            with mullwork("worker"):
                assert (await runs.wait(run_id, ME, PATIENCE)).verdict == "verified"

    async def test_a_run_goes_on_when_the_database_drops_every_connection(self, model):
        import psycopg

        model.hold_try(2)
        async with server(worker=False) as runs:
            run_id = await begin(runs)
            with mullwork("worker"):
                await model.is_holding()
                with psycopg.connect(os.environ["MULLWORK_DATABASE_URL"]) as connection:
                    connection.execute(
                        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid <> "
                        "pg_backend_pid() AND application_name = current_schema()"
                    )
                model.release()
                assert (await runs.wait(run_id, ME, PATIENCE)).verdict == "verified"
                later = await begin(runs, job("A later task."))
                assert (await runs.wait(later, ME, PATIENCE)).verdict == "verified"

    def test_runs_survive_kills_of_workers_at_random_points(self):
        subprocess.run([sys.executable, KILLS, "--kills", "3", "--seed", "1"], check=True)
