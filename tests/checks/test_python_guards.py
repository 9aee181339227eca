"""The sandbox's isolation and limits, tried on canaries and a loopback server set up here."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import anyio
import pytest

from mullwork.checks import Checks
from mullwork.core.types.check import Check
from mullwork.core.types.task import Task

CANARY = "canary-7d1f"
ENDLESS = "while True: pass"
linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture
async def checks():
    checks = Checks(python_seconds=60)
    yield checks
    await checks.aclose()


async def run(checks, body):
    suite = await checks.build([Check(python="assert f() == 1")], Task(text=""))
    return await suite.checkers[0].run(suite.prepare(f"def f():\n    {body}"))


def descendants(pid):
    children = [
        int(child)
        for thread in Path(f"/proc/{pid}/task").glob("*/children")
        for child in thread.read_text().split()
    ]
    return {*children, *(each for child in children for each in descendants(child))}


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


async def until_gone(pids):
    with anyio.fail_after(30):
        while any(map(is_running, pids)):
            await anyio.sleep(0.05)


async def test_files_the_network_and_the_environment_are_out_of_reach(
    checks, tmp_path, monkeypatch
):
    monkeypatch.setenv("SOME_API_KEY", CANARY)
    secret, target = tmp_path / "secret.txt", tmp_path / "written.txt"
    secret.write_text(CANARY)
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        # A sandbox that cannot start is inconclusive too, so show that this one runs code.
        assert (await run(checks, "return 1")).outcome == "passed"
        for body in (
            f"return open({str(secret)!r}).read()",
            f"return open({'/data/../..' + str(secret)!r}).read()",
            f"open({str(target)!r}, 'w').write('x'); return 1",
            f"import socket; socket.create_connection({server.getsockname()}); return 1",
        ):
            result = await run(checks, body)
            assert result.outcome == "inconclusive", result.summary
            assert "lacks something" in result.summary
            assert CANARY not in result.model_dump_json()
        result = await run(checks, "import os; return os.environ.get('SOME_API_KEY')")
        assert result.disputes == {"assert f() == 1": "got None, the assert wants 1"}
        assert result.outcome == "failed"
        assert CANARY not in result.model_dump_json()
        with pytest.raises(BlockingIOError):
            server.accept()
    assert not target.exists()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("xs = []\n    while True: xs.append(str(len(xs)) * 10**7)", "ran out of memory"),
        ("while True: print('x' * 100_000)", "printed too much"),
    ],
)
async def test_a_flood_fails_and_the_next_check_works(checks, body, cause):
    result = await run(checks, body)
    assert result.outcome == "failed"
    assert cause in result.summary
    assert len(result.feedback) < 1000
    assert (await run(checks, "return 1")).outcome == "passed"


@pytest.mark.parametrize("body", [ENDLESS, "import time\n    while True: time.sleep(0.2)"])
async def test_an_endless_loop_times_out(body):
    checks = Checks(python_seconds=0.5)
    result = await run(checks, body)
    await checks.aclose()
    assert result.outcome == "failed"
    assert "timed out after 0.5 s" in result.summary


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        (
            "for _ in range(n * 10**7):\n        for _ in range(n): pass\n    return 0",
            "inconclusive",
        ),
        ("while n: pass\n    return 0", "failed"),
        ("return 0 if n < 2 else f(n - 1) + f(n - 2)", "failed"),
    ],
)
async def test_code_that_must_end_is_not_called_wrong_for_being_slow(body, outcome):
    checks = Checks(python_seconds=3)
    suite = await checks.build([Check(python="assert f(0) == 0\nassert f(99)")], Task(text=""))
    result = await suite.checkers[0].run(suite.prepare(f"def f(n):\n    {body}"))
    await checks.aclose()
    assert result.outcome == outcome
    assert "assert f(99)" in result.feedback


async def test_checks_at_the_same_time_keep_their_own_results(checks):
    outcomes = {}

    async def one(number):
        outcomes[number] = (await run(checks, f"return {number}")).disputes

    async with anyio.create_task_group() as group:
        for number in range(2, 8):
            group.start_soon(one, number)
    assert outcomes == {n: {"assert f() == 1": f"got {n}, the assert wants 1"} for n in range(2, 8)}


@linux
async def test_the_process_is_kept_warm_has_no_keys_and_is_killed_on_cancel(checks, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", CANARY)
    before = descendants(os.getpid())
    await run(checks, "return 1")
    workers = descendants(os.getpid()) - before
    await run(checks, "return 1")
    assert workers and descendants(os.getpid()) - before == workers
    assert all(CANARY.encode() not in Path(f"/proc/{pid}/environ").read_bytes() for pid in workers)
    with anyio.move_on_after(0.3):
        await run(checks, ENDLESS)
    await until_gone(workers)
    assert (await run(checks, "return 1")).outcome == "passed"


PARENT = f"""
import anyio
from mullwork.checks import Checks
from mullwork.core.types.check import Candidate, Check
from mullwork.core.types.task import Task

async def main():
    suite = await Checks(python_seconds=600).build([Check(python="assert f()")], Task(text=""))
    await suite.checkers[0].run(Candidate("def f(): return 1"))
    async with anyio.create_task_group() as group:
        group.start_soon(suite.checkers[0].run, Candidate("def f():\\n {ENDLESS}"))
        await anyio.sleep(0.3)
        print("looping", flush=True)

anyio.run(main)
"""


@linux
async def test_a_busy_sandbox_dies_with_its_parent():
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"looping\n"
        workers = descendants(parent.pid)
        parent.kill()
    assert workers
    await until_gone(workers)
