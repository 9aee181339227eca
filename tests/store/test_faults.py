import sqlite3
import sys
from contextlib import closing, contextmanager

import anyio
import pytest

from mullwork.core.types.budget import Budget
from mullwork.core.types.errors import JournalError, MullworkError
from stored_runs import ME, PATIENCE, begin, finished, home, job, resumed, server


def path():
    return home() / "runs" / "runs.db"


def change(sql, *values):
    with closing(sqlite3.connect(path())) as connection, connection:
        connection.execute(sql, values)


@contextmanager
def full_disk():
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    # The log is only ever appended to here, so every write to the store lands beyond this size.
    size = path().with_name("runs.db-wal").stat().st_size
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX resource limits")
async def test_a_full_disk_ends_the_run_with_its_answer_and_loses_nothing(model):
    async with server() as runs:
        earlier = await finished(runs, job("An earlier task."))
        model.hold_try(2)
        run_id = await begin(runs)
        await model.is_holding()
        with full_disk():
            model.release()
            failed = await runs.wait(run_id, ME, PATIENCE)
            assert (failed.status, failed.answer) == ("failed", "40")
            assert "disk may be full" in failed.detail
            assert len(model.requests) == 3 + 2
            with pytest.raises(JournalError, match="disk may be full"):
                await begin(runs, job("Another task."))
            assert await runs.wait(earlier.run_id, ME, 0) == earlier
        async with server() as other:
            assert (await other.wait(run_id, ME, PATIENCE)).status == "failed"
            assert (await resumed(other, run_id)).verdict == "verified"
    assert len(model.requests) == 3 + 3


@pytest.mark.parametrize(
    "damage", [lambda data: b"Not a database. " * 99, lambda data: data[:100] + bytes(9_000)]
)
async def test_a_damaged_store_is_named_and_left_as_it_is(model, damage):
    async with server() as runs:
        await finished(runs)
    damaged = damage(path().read_bytes())
    path().write_bytes(damaged)
    async with server() as runs:
        for use in (runs.recent(ME), begin(runs), runs.ping()):
            with pytest.raises(JournalError, match=r"runs\.db.*damaged"):
                await use
    assert path().read_bytes() == damaged
    assert len(model.requests) == 3


async def test_a_damaged_record_spoils_only_its_own_run(model):
    async with server() as runs:
        spoilt, sound = await finished(runs, job(budget={"calls": 1})), await finished(runs)
        change("UPDATE mullwork_entries SET entry = '{' WHERE run_id = ?", spoilt.run_id)
        with pytest.raises(JournalError, match="damaged"):
            await runs.resume(spoilt.run_id, ME, Budget(calls=9))
        assert await runs.wait(sound.run_id, ME, 0) == sound
        change(
            "UPDATE mullwork_runs SET status = 'running', owner = 'x' WHERE id = ?", spoilt.run_id
        )
        assert [each.status for each in await runs.recent(ME)] == ["completed", "failed"]


async def test_a_newer_store_is_left_byte_for_byte(model):
    async with server() as runs:
        await finished(runs)
    change("INSERT INTO mullwork_format VALUES (999, 'from the future')")
    before = path().read_bytes()
    async with server() as runs:
        with pytest.raises(JournalError, match=r"format 999.*Upgrade"):
            await begin(runs)
    assert path().read_bytes() == before


async def test_a_home_that_is_no_folder_is_explained(model, monkeypatch):
    monkeypatch.setenv("MULLWORK_HOME", str(home() / "config.toml"))
    async with server() as runs:
        with pytest.raises(JournalError, match="MULLWORK_HOME"):
            await begin(runs)


async def test_while_another_process_holds_the_lock_reads_go_on_and_writes_wait(model):
    async with server() as runs:
        done = await finished(runs)
        model.hold_try(1)
        going = await begin(runs, job("Under way."))
        await model.is_holding()
        with closing(sqlite3.connect(path())) as rival:
            rival.execute("BEGIN IMMEDIATE")
            async with anyio.create_task_group() as group:
                model.release()
                group.start_soon(begin, runs)
                await anyio.sleep(0.1)
                assert await runs.wait(done.run_id, ME, 0) == done
                rival.rollback()
        assert (await runs.wait(going, ME, PATIENCE)).verdict == "verified"
        assert len(await runs.recent(ME)) == 3


@pytest.mark.outside
async def test_a_bad_database_url_is_explained_without_its_password(model, monkeypatch, tmp_path):
    absent = f"postgresql://ann:hunter22@/runs?host={tmp_path}"
    for url in (absent, "mysql://ann:hunter22@db/runs"):
        monkeypatch.setenv("MULLWORK_DATABASE_URL", url)
        async with server(worker=False) as runs:
            with pytest.raises(MullworkError, match="MULLWORK_DATABASE_URL") as caught:
                await begin(runs)
        assert "hunter22" not in str(caught.value)
