"""What every store must do."""

import time

import anyio
import pytest

from mullwork.core.journal import Entry
from mullwork.core.ledger import Amount
from mullwork.core.result import Result, Usage
from mullwork.core.types.errors import JournalError
from mullwork_server.runs import recovery
from mullwork_server.store import leases, migrations, rows
from mullwork_server.store.rows import ProgressLine
from stored_runs import PATIENCE, job

ODD = "NUL \0, lone \ud800, '; -- %s ? 漢字"


def add(tx, run_id, caller="", owner="first"):
    rows.insert(tx, run_id, caller, "", rows.StoredCall(job(ODD), {ODD: ODD}, ODD))
    return leases.claim(tx, run_id, owner)


def end(tx, lease, tokens=0, usd=0):
    result = Result(run_id=lease.id, status="stopped", answer=ODD, usage=Usage(input_tokens=tokens))
    leases.finish(tx, lease, result, usd)


def note(entry_id, text):
    return Entry(id=entry_id, kind="note", label=text, response=text)


def ids(tx):
    return {row.id for row in rows.select(tx, "")}


async def test_any_text_comes_back_as_it_was_stored(open_store):
    store = open_store()
    lease = await store.write(add, "a")
    await store.write(leases.append, lease, [note("0.0", ODD)], 0, [ProgressLine(0, True, ODD)])
    await store.write(end, lease)
    other = open_store()
    assert await other.read(rows.call_of, "a") == (job(ODD), {ODD: ODD}, ODD)
    assert await other.read(rows.journal_of, "a") == [note("0.0", ODD)]
    assert await other.read(rows.lines_after, "a", -1) == [ProgressLine(0, True, ODD)]
    assert (await other.read(rows.result_of, "a")).answer == ODD


async def test_an_entry_replaces_its_earlier_state_and_keeps_its_place(open_store):
    store = open_store()
    lease = await store.write(add, "a")
    await store.write(leases.append, lease, [note("0.9", "old"), note("0.1", "other")], 0, [])
    await store.write(leases.append, lease, [note("0.9", "new")], 2, [])
    assert [entry.response for entry in await store.read(rows.journal_of, "a")] == ["new", "other"]


async def test_a_batch_is_stored_whole_or_not_at_all(open_store):
    def append_then_fail(tx, lease):
        leases.append(tx, lease, [note("0.0", "x")], 0, [])
        tx.execute("SELECT * FROM no_such_table")

    store = open_store()
    with pytest.raises(JournalError, match="Nothing was deleted"):
        await store.write(append_then_fail, await store.write(add, "a"))
    assert await store.read(rows.journal_of, "a") == []


async def test_only_the_latest_owner_can_write(open_store):
    first, second = open_store(), open_store()
    old = await first.write(add, "a")
    assert await second.write(leases.claim, "a", "second") is None
    await second.write(leases.requeue, old, 1)
    new = await second.write(leases.claim, "a", "second")
    with pytest.raises(leases.LeaseLost):
        await first.write(leases.append, old, [note("0.0", "late")], 0, [])
    with pytest.raises(leases.LeaseLost):
        await first.write(end, old)
    assert await second.write(leases.append, new, [note("0.0", "new")], 0, []) is False
    assert await first.read(rows.journal_of, "a") == [note("0.0", "new")]


async def test_the_owner_learns_of_a_cancel_from_its_next_write(open_store):
    store = open_store()
    lease = await store.write(add, "a")
    await open_store().write(leases.ask_to_cancel, "a")
    assert await store.write(leases.append, lease, [note("0.0", "x")], 0, []) is True


async def test_a_run_is_orphaned_only_once_its_owner_is_gone(open_store):
    owner, watcher = open_store(), open_store()
    await owner.write(add, "a")
    leaving = open_store(lease_seconds=1)
    await leaving.write(add, "b", "", "second")
    await leaving.aclose()
    with anyio.fail_after(PATIENCE):
        while not (orphans := await watcher.read(recovery.orphans)):
            await anyio.sleep(0.05)
    assert [row.id for row in orphans] == ["b"]


async def test_many_open_a_new_store_at_once(open_store):
    async with anyio.create_task_group() as group:
        for number in range(8):
            group.start_soon(open_store().write, add, str(number), "", f"owner{number}")
    assert await open_store().read(ids) == set("01234567")


async def test_a_newer_format_is_refused_and_an_older_one_is_migrated(open_store, monkeypatch):
    early = open_store()
    await early.write(add, "a")
    with monkeypatch.context() as upgrade:
        later = ("more", "ALTER TABLE mullwork_runs ADD COLUMN more INTEGER DEFAULT 7")
        upgrade.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, later])
        more = await open_store().read(lambda tx: tx.execute("SELECT id, more FROM mullwork_runs"))
        assert more == [("a", 7)]
    with pytest.raises(JournalError, match="Upgrade Mullwork"):
        await open_store().read(ids)
    with pytest.raises(JournalError, match="Upgrade Mullwork"):
        await early.write(rows.expire, 1e-9, 1)


async def test_expiry_takes_old_and_surplus_runs_but_never_a_live_one(open_store, monkeypatch):
    store = open_store()
    await store.write(add, "live")
    for run_id, caller in [("anns", "ann"), ("oldest", ""), ("older", ""), ("newest", "")]:
        lease = await store.write(add, run_id, caller)
        await store.write(leases.append, lease, [note("0.0", "x")], 0, [])
        await store.write(end, lease)
    await store.write(rows.expire, 1, 2)
    assert await store.read(ids) == {"live", "anns", "older", "newest"}
    assert await store.read(rows.journal_of, "oldest") == []
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 2 * 86_400)
    await store.write(rows.expire, 1, 2)
    assert await store.read(ids) == {"live"}


async def test_a_run_that_ends_twice_is_charged_once_for_each_token(open_store):
    store = open_store()
    await store.write(end, await store.write(add, "a", "ann"), 100, 0.5)
    await store.write(end, await store.read(rows.get, "a"), 150, 0.75)
    assert await store.read(rows.spent_and_held, "ann", 1) == (
        Amount(usd=0.75, tokens=150),
        Amount(),
    )
    assert await store.read(rows.spent_and_held, "bob", 1) == (Amount(), Amount())
