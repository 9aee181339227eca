import anyio
import pytest

from mullwork.core.types.budget import Budget
from mullwork.core.types.errors import FatalModelError, ModelError, Refused
from stored_runs import ME, PATIENCE, begin, finished, job, resumed, server


async def test_a_cancelled_run_goes_on_without_paying_again_for_finished_calls(model, either_store):
    model.hold_try(3)
    async with server() as runs:
        run_id = await begin(runs)
        await model.is_holding()
        await runs.cancel(run_id, ME)
        model.release()
        result = await resumed(runs, run_id)
    assert (result.status, result.verdict) == ("completed", "verified")
    assert [model.tries_before(request) for request in model.requests] == [0, 1, 2, 2]
    assert result.usage.calls == 4


async def test_a_stopped_run_needs_more_of_the_part_that_ran_out(model, either_store):
    async with server() as runs:
        stopped = await finished(runs, job(budget={"calls": 1}))
        assert stopped.status == "stopped"
        for useless in (None, Budget(), Budget(tokens=100)):
            with pytest.raises(Refused, match="more `calls`"):
                await runs.resume(stopped.run_id, ME, useless)
        assert (await resumed(runs, stopped.run_id, Budget(calls=1))).status == "stopped"
        result = await resumed(runs, stopped.run_id, Budget(calls=1))
        assert (result.verdict, result.usage.calls, len(model.requests)) == ("verified", 3, 3)
        with pytest.raises(Refused, match="completed"):
            await runs.resume(stopped.run_id, ME, Budget(calls=1))


async def test_of_many_who_resume_a_run_at_once_only_one_does(model, either_store):
    async with server() as runs, server() as other:
        run_id = (await finished(runs, job(budget={"calls": 1}))).run_id
        model.hold_try(2)
        refusals = []

        async def resume(through):
            try:
                await through.resume(run_id, ME, Budget(calls=1))
            except Refused as refusal:
                refusals.append(str(refusal))

        async with anyio.create_task_group() as group:
            for through in [runs, other] * 3:
                group.start_soon(resume, through)
        assert len(refusals) == 5
        assert all("get_run" in refusal for refusal in refusals)
        model.release()
        assert (await runs.wait(run_id, ME, PATIENCE)).status == "stopped"
    assert len(model.requests) == 2


@pytest.mark.parametrize("fault", [FatalModelError, ModelError])
async def test_a_failed_run_asks_again_once_the_endpoint_is_fixed(model, either_store, fault):
    def broken(request):
        raise fault("Not now.")

    working, model.respond = model.respond, broken
    async with server() as runs:
        failed = await finished(runs)
        assert failed.status == "failed"
        model.respond = working
        assert (await resumed(runs, failed.run_id)).verdict == "verified"


async def test_closing_interrupts_runs_and_another_server_finishes_them(model):
    model.hold_try(2)
    async with server() as closed:
        run_id = await begin(closed)
        await model.is_holding()
    result = await closed.wait(run_id, ME, PATIENCE)
    assert (result.status, result.answer) == ("interrupted", "40")
    model.release()
    async with server() as runs:
        assert (await resumed(runs, run_id)).verdict == "verified"


async def test_a_server_that_is_itself_cancelled_still_records_the_interruption(model):
    model.hold_try(1)
    with anyio.CancelScope() as scope:
        async with server() as runs:
            run_id = await begin(runs)
            await model.is_holding()
            scope.cancel()
            await anyio.sleep_forever()
    async with server() as runs:
        result = await runs.wait(run_id, ME, 0)
    # Only an orderly end knows that the request had no reply, and charges none.
    assert (result.status, result.usage.output_tokens) == ("interrupted", 0)


async def test_draining_refuses_new_runs_and_lets_live_ones_finish(model):
    model.hold_try(1)
    async with server() as runs:
        run_id = await begin(runs)
        async with anyio.create_task_group() as group:
            group.start_soon(runs.drain, PATIENCE)
            await model.is_holding()
            await anyio.lowlevel.checkpoint()
            with pytest.raises(Refused, match="shutting down"):
                await begin(runs, job("another"))
            model.release()
        assert (await runs.wait(run_id, ME, 0)).status == "completed"


async def test_in_another_workspace_only_runs_without_tools_are_resumed(
    model, monkeypatch, tmp_path_factory
):
    first, second = tmp_path_factory.mktemp("first"), tmp_path_factory.mktemp("second")
    monkeypatch.setenv("MULLWORK_WORKSPACE", str(first))
    async with server() as runs:
        plain = await finished(runs, job(budget={"calls": 1}))
        with_tools = await finished(runs, job(budget={"calls": 1}, tools=["files"]))
    monkeypatch.setenv("MULLWORK_WORKSPACE", str(second))
    async with server() as runs:
        assert (await resumed(runs, plain.run_id, Budget(calls=9))).verdict == "verified"
        with pytest.raises(Refused, match=f"uses tools in the workspace .*{first.name}"):
            await runs.resume(with_tools.run_id, ME, Budget(calls=9))
        assert await runs.wait(with_tools.run_id, ME, 0) == with_tools
