import json

import anyio
import pytest

from mullwork.core.strategy import Strategy
from mullwork.core.types.errors import Refused
from mullwork_server.runs.service import UnknownRun
from mullwork_server.runs.settings import Caller
from stored_runs import ME, PATIENCE, begin, configure, finished, home, job, server, until

pytestmark = pytest.mark.usefixtures("either_store")


async def test_a_run_outlives_its_wait_and_shows_the_best_answer_so_far(model):
    model.hold_try(2)
    async with server() as runs, server(worker=False) as other:
        run_id = await begin(runs)
        await model.is_holding()
        for reader in (runs, other):
            going = await reader.wait(run_id, ME, 0.01)
            assert (going.status, going.answer, going.verdict) == ("running", "40", "rejected")
            assert going.usage.calls == 1
        model.release()
        done = await other.wait(run_id, ME, PATIENCE)
        assert (done.status, done.answer, done.verdict) == ("completed", "42", "verified")
        assert done == await runs.wait(run_id, ME, PATIENCE)


async def test_another_server_sees_the_files_that_a_run_of_each_has_done(model):
    model.respond, model.hold = lambda request: "42", lambda request: "slow" in request.text
    items = [{"path": name, "file": {"path": name, "text": name}} for name in ("quick", "slow")]
    async with server() as runs, server(worker=False) as other:
        run_id = await begin(runs, job(each=items))
        with anyio.fail_after(PATIENCE):
            while "1 verified" not in (there := await other.wait(run_id, ME, 0.05)).detail:
                pass
        await model.is_holding()
        here = await runs.wait(run_id, ME, 0)
    assert [row["answer"] for row in there.data["items"]] == ["42", ""]
    assert (there.data, there.answer, there.verdict) == (here.data, here.answer, "unchecked")


async def test_a_refused_job_is_not_stored_and_calls_no_model(model):
    async with server() as runs:
        with pytest.raises(Refused, match="regex"):
            await begin(runs, job(check={"regex": "("}))
        assert await runs.recent(ME) == []
    assert model.requests == []


async def test_no_file_is_made_until_runs_are_used():
    async with server(worker=False):
        pass
    assert [path.name for path in home().iterdir()] == ["config.toml"]


@pytest.mark.parametrize("from_elsewhere", [False, True])
async def test_cancelling_ends_a_request_in_flight_and_starts_no_other(model, from_elsewhere):
    model.hold_try(2)
    async with server() as runs, server(worker=False) as other:
        run_id = await begin(runs)
        await model.is_holding()
        result = await (other if from_elsewhere else runs).cancel(run_id, ME)
        model.release()
        assert (result.status, result.answer) == ("cancelled", "40")
        assert (await runs.wait(run_id, ME, PATIENCE)).status == "cancelled"
    assert len(model.requests) == 2


async def test_cancelling_a_run_that_has_ended_changes_nothing(model):
    async with server() as runs:
        done = await finished(runs)
        assert await runs.cancel(done.run_id, ME) == done


async def test_a_call_does_not_join_a_run_on_another_default_model(model, monkeypatch):
    model.hold_try(1)
    async with server() as runs:
        first = await begin(runs)
        monkeypatch.setenv("MULLWORK_MODEL", "another")
        async with server(worker=False) as other:
            assert await begin(other) != first
            model.release()


async def test_the_same_call_joins_the_running_run_even_from_another_server(model):
    model.hold_try(1)
    async with server() as runs, server(worker=False) as other:
        started = []

        async def call(through):
            started.append(await through.start(job(), ME, {}))

        async with anyio.create_task_group() as group:
            for through in [runs, other] * 3:
                group.start_soon(call, through)
        assert len({each.run_id for each in started}) == 1
        assert sum(each.joined for each in started) == 5
        model.release()
        await runs.wait(started[0].run_id, ME, PATIENCE)
        assert len(model.requests) == 3
        assert not (await runs.start(job(), ME, {})).joined


async def test_another_caller_or_other_file_contents_make_another_run(model):
    def with_text(text):
        return job({"text": "Sum it.", "files": [{"path": "a.txt", "text": text}]})

    model.hold_try(1)
    async with server() as runs:
        ids = {
            await begin(runs, with_text("1")),
            await begin(runs, with_text("2")),
            await begin(runs, with_text("1"), Caller("ann")),
        }
        assert len(ids) == 3


async def give_up(runs, run_id, **how):
    with anyio.CancelScope() as scope:
        scope.cancel()
        await runs.wait(run_id, ME, PATIENCE, **how)


async def test_a_run_is_cancelled_only_when_every_call_that_wants_it_gives_up(model):
    model.hold_try(1)
    async with server() as runs, server(worker=False) as other:
        run_id = await begin(runs)
        await begin(other)
        await give_up(runs, run_id)
        await give_up(runs, run_id, cancel_if_abandoned=lambda: False)
        await give_up(runs, run_id, cancel_if_abandoned=lambda: True)
        assert (await other.wait(run_id, ME, 0.5)).status == "running"
        await give_up(other, run_id, cancel_if_abandoned=lambda: True)
        assert (await other.wait(run_id, ME, PATIENCE)).status == "cancelled"


async def test_another_callers_run_is_as_unknown_as_one_that_never_was(model):
    model.hold_try(1)
    ann = Caller("ann")
    async with server() as runs, server(worker=False) as other:
        anns = await begin(runs, caller=ann)
        for run_id in (anns, "0" * 24, "", "../x\0\ud800"):
            for route in (runs.cancel, runs.resume, runs.call_of, runs.trace, runs.summary):
                with pytest.raises(UnknownRun, match="Unknown run"):
                    await route(run_id, ME)
            with pytest.raises(UnknownRun):
                await runs.wait(run_id, ME, 0)
        await give_up(other, anns, cancel_if_abandoned=lambda: True)
        assert await runs.recent(ME) == []
        model.release()
        assert (await runs.wait(anns, ann, PATIENCE)).status == "completed"


class Chatty(Strategy):
    name = "chatty"

    async def run(self, ctx):
        for number in range(100):
            ctx.say(f"said {number}")
            with ctx.branch(f"branch {number}"):
                pass
        await anyio.sleep_forever()


async def test_progress_is_thinned_but_nothing_that_a_strategy_says_is_dropped(model):
    async with server(Chatty) as runs, server(worker=False) as other:
        run_id = await begin(runs, job(strategy="chatty"))
        for reader in (runs, other):
            lines = []

            async def hear(line, lines=lines):
                lines.append(line)

            async with anyio.create_task_group() as group:
                group.start_soon(reader.wait, run_id, ME, PATIENCE, hear)
                await until(lambda lines=lines: "branch 99" in lines)
                group.cancel_scope.cancel()
            assert [line for line in lines if "said" in line] == [f"said {n}" for n in range(100)]
            assert len(lines) < 120


async def test_runs_past_the_limit_wait_and_past_the_queue_are_refused(model):
    configure("[runs]\nat_once = 1\nqueued = 2")
    model.hold_try(1)
    async with server() as runs:
        first = await begin(runs, job("first"))
        await model.is_holding()
        second, third = await begin(runs, job("second")), await begin(runs, job("third"))
        with pytest.raises(Refused, match=r"busy.*runs\.queued"):
            await begin(runs, job("fourth"))
        assert await begin(runs, job("first")) == first
        waiting = await runs.wait(second, ME, 0.2)
        assert (waiting.status, waiting.usage.seconds) == ("running", 0)
        assert "queued" in waiting.detail
        assert (await runs.cancel(third, ME)).status == "cancelled"
        model.release()
        assert (await runs.wait(second, ME, PATIENCE)).verdict == "verified"
    assert not any("third" in request.text for request in model.requests)


async def test_recent_runs_the_call_and_the_trace_are_read_by_a_later_server(model):
    odd = "NUL \0, a lone \ud800 and 漢字"
    async with server() as runs:
        older = await finished(runs)
        newer = (await runs.start(job(odd), ME, {"task": odd})).run_id
        await runs.wait(newer, ME, PATIENCE)
    async with server(worker=False) as runs:
        listed = await runs.recent(ME)
        assert [(s.run_id, s.verdict, s.usage.calls) for s in listed] == [
            (newer, "verified", 3),
            (older.run_id, "verified", 3),
        ]
        assert await runs.recent(ME, 1) == [await runs.summary(newer, ME)]
        assert await runs.call_of(newer, ME) == ("self_correct", {"task": odd})
        trace = json.loads(json.dumps(await runs.trace(newer, ME)))
        assert (trace["format"], trace["task"], trace["result"]["answer"]) == (1, odd, "42")
        assert [s["reply"] for s in trace["steps"] if s["kind"] == "model"] == ["40", "41", "42"]


class Leaky(Strategy):
    name = "leaky"

    async def run(self, ctx):
        ctx.say(f"the key is {KEY}")
        ctx.data[KEY] = [KEY]
        return (await ctx.ask(f"line\n{KEY}")).text + KEY


KEY = "sk-test-0123456789abcdefghij"


async def test_a_key_is_neither_stored_nor_returned(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    seen = []

    async def hear(line):
        seen.append(line)

    async with server(Leaky) as runs:
        run_id = (await runs.start(job(f"Use {KEY}", "leaky"), ME, {"task": KEY})).run_id
        result = await runs.wait(run_id, ME, PATIENCE, hear)
        seen += [result, await runs.trace(run_id, ME), await runs.call_of(run_id, ME)]
        seen += await runs.recent(ME)
    assert result.answer == "40[redacted]"
    assert any("configured key" in note for note in result.notes)
    seen += [path.read_bytes() for path in home().rglob("*") if path.is_file()]
    assert KEY not in repr(seen)


@pytest.mark.parametrize("beside", ["", "\ud800"])
async def test_a_key_that_json_spells_otherwise_is_redacted_too(model, monkeypatch, beside):
    monkeypatch.setenv("MULLWORK_TOKEN", key := 'pa"ss\\wörd-1234')
    model.respond = lambda request: key
    async with server() as runs:
        result = await finished(runs, job(f"Use {key} {beside}"))
        trace = await runs.trace(result.run_id, ME)
    assert (result.answer, trace["task"]) == ("[redacted]", f"Use [redacted] {beside}")
    assert not any(b"rd-1234" in path.read_bytes() for path in home().glob("runs/runs.db*"))


class Exiting(Strategy):
    name = "exiting"

    async def run(self, ctx):
        raise SystemExit(1)


async def test_a_strategy_that_exits_fails_its_own_run_alone(model):
    async with server(Exiting) as runs:
        assert (await finished(runs, job(strategy="exiting"))).status == "failed"
        assert (await finished(runs)).status == "completed"
