import pytest

from mullwork import Refused
from mullwork_server.runs.settings import Caller


async def test_arguments_and_answers_carry_over_along_a_chain_of_tools(desk):
    first = await desk.run(
        "self_correct",
        task="<say>one 1</say>",
        system="Be brief.",
        messages=[{"role": "user", "content": "hi"}, {"role": "assistant", "content": "hello"}],
        check={"regex": r"\d"},
        max_corrections=0,
    )
    second = await desk.run("react", task="<say>two 2</say>", from_run=first.run_id)
    third = await desk.run("retry", task="<say>three 3</say>", from_run=second.run_id)
    assert (third.answer, third.checked_by) == ("three 3", ["regex"])
    assert [content for _, content in desk.turns[:-1]] == [
        *("Be brief.", "hi", "hello"),
        *("<say>one 1</say>", "one 1", "<say>two 2</say>", "two 2"),
    ]


async def test_the_new_arguments_win_and_wait_does_not_carry_over(desk):
    first = await desk.run(
        "plan",
        task="t",
        system="Old.",
        check={"regex": "ok"},
        budget={"calls": 2, "seconds": 50},
        strategy="vote",
        options={"max_samples": 2},
        max_steps=2,
        wait=0,
    )
    call = await desk.call(
        "plan",
        task="u",
        from_run=first.run_id,
        system="New.",
        budget={"calls": 5},
        strategy="react",
    )
    assert (call.job.task.system, call.job.check.regex, call.wait) == ("New.", "ok", 45)
    assert (call.job.budget.calls, call.job.budget.seconds) == (5, 50)
    assert call.job.options == {"max_steps": 2, "strategy": "react"}
    cleared = await desk.call("react", task="u", from_run=first.run_id, check={})
    assert cleared.job.check.regex is None


async def test_a_plan_stays_under_review_until_steps_are_sent_and_they_are_run_only_once(desk):
    draft = await desk.run("plan", task="t", execute=False)
    redraft = await desk.call("plan", task="Shorter.", from_run=draft.run_id)
    assert redraft.job.options == {"execute": False}
    done = await desk.run("plan", task="t", from_run=draft.run_id, steps=draft.data["steps"])
    assert done.data["steps"][0]["result"]
    assert (await desk.call("plan", task="u", from_run=done.run_id)).job.options == {}

    inner = {"steps": [{"do": "send it"}], "max_steps": 2}
    outer = await desk.run("plan", task="t", strategy="plan", options=inner)
    later = await desk.call("plan", task="u", from_run=outer.run_id)
    assert later.job.options["options"] == {"max_steps": 2}


async def test_a_follow_up_says_when_it_inherited_a_check(desk):
    first = await desk.run("react", task="t", check={"regex": "ok"}, holdout={"min_length": 1})
    second = await desk.run("react", task="u", from_run=first.run_id)
    assert first.notes == []
    assert [note.split(", and")[0] for note in second.notes] == [
        "This follow-up inherited the earlier run's `check` (regex)",
        "This follow-up inherited the earlier run's `holdout` (min_length)",
    ]
    own = await desk.run("react", task="u", from_run=first.run_id, check={"regex": "k"}, holdout={})
    cleared = await desk.run("react", task="v", from_run=own.run_id, check={})
    assert own.notes == cleared.notes == []


async def test_an_unclear_follow_up_stays_with_the_earlier_route(desk):
    routes = [{"name": "bills", "keywords": ["refund"]}, {"name": "bugs", "keywords": ["crash"]}]
    result, chosen = await desk.run("route", task="It crashes.", routes=routes), []
    for task in ("And the second one?", "A refund, then.", "When?"):
        result = await desk.run("route", task=task, from_run=result.run_id)
        chosen.append((result.data["route"], result.data["method"]))
    assert chosen == [("bugs", "follow_up"), ("bills", "heuristic"), ("bills", "follow_up")]
    assert 'went to the route "bugs"' in desk.endpoint.asked("And the second one?")[0].text


async def test_files_are_read_afresh(desk):
    (desk.workspace / "a.txt").write_text("before")
    first = await desk.run("react", task="t", files=["a.txt"])
    (desk.workspace / "a.txt").write_text("after")
    await desk.run("react", task="u", from_run=first.run_id)
    assert "after" in str(desk.turns) and "before" not in str(desk.turns)


async def test_a_recipes_presets_follow_into_another_tool(desk):
    first = await desk.run("invoice", task='<say>{"total": "1 EUR"}</say>')
    second = await desk.run("react", task='<say>{"total": "1 USD"}</say>', from_run=first.run_id)
    assert (second.verdict, desk.turns[0]) == ("rejected", ("system", "You read invoices."))


async def test_no_check_is_lost_when_a_recipes_run_is_followed_up_in_another_tool(desk):
    first = await desk.run("invoice", task="t", check={"required_fields": ["date"]})
    second = await desk.call("react", task="u", from_run=first.run_id)
    assert list(second.job.check.required_fields) == ["total", "date"]
    layered = await desk.run("strict_invoice", task="t")
    with pytest.raises(Refused, match=r"holdout\.regex.*Give one `holdout`"):
        await desk.call("react", task="u", from_run=layered.run_id)
    own = await desk.call("react", task="u", from_run=layered.run_id, holdout={"regex": "both"})
    assert own.job.holdout.regex == "both"


@pytest.mark.parametrize("each", [None, "*.txt"])
async def test_nothing_of_the_holdout_reaches_a_prompt(desk, each):
    (desk.workspace / "a.txt").write_text("text")
    first = await desk.run("react", task="t", each=each, holdout={"regex": "hidden-word"})
    assert first.verdict == "rejected"
    for arguments in ({}, {"each": ""}):
        second = await desk.run("react", task="u", from_run=first.run_id, **arguments)
        assert second.verdict == "rejected"
    for word in ("hidden-word", "holdout", "rejected", "regex"):
        assert not desk.endpoint.asked(word)


async def test_under_each_a_file_sees_its_own_earlier_answer_alone(desk):
    for name in ("a", "b"):
        (desk.workspace / f"{name}.txt").write_text(f"<say 2>{name}!</say>")
    first = await desk.run("react", task="first", each="*.txt")
    await desk.run("react", task="second", from_run=first.run_id)
    seen = {
        ("a.txt" in request.text, request.messages[1].content)
        for request in desk.endpoint.asked("second")
    }
    assert seen == {(True, "a!a!"), (False, "b!b!")}


async def test_only_ones_own_finished_run_can_be_followed_up(desk):
    with desk.endpoint.held() as task:
        run_id = await desk.start("react", task=task)
        with pytest.raises(Refused, match="still running"):
            await desk.call("react", task="t", from_run=run_id)
    await desk.runs.wait(run_id, Caller(), 60)
    with pytest.raises(Refused) as other:
        await desk.call("react", Caller("eve"), task="t", from_run=run_id)
    with pytest.raises(Refused) as unknown:
        await desk.call("react", task="t", from_run="0" * 24)
    assert str(other.value).replace(run_id, "0" * 24) == str(unknown.value)
