"""The steps that the viewer draws, and the short trace of a result."""

import shutil

import anyio
import pytest

import sample_traces
from mullwork import Engine
from mullwork.core.trace import Step, outline, steps_of
from mullwork.core.trace.error_line import error_line
from mullwork.core.types.check import CheckResult
from mullwork.core.types.errors import FatalModelError
from mullwork_server.protocol.replies import result_page
from mullwork_server.terminal.tree import print_trace
from scripted import EVERY_STRATEGY, kind_of, plan_of, scripted, solve


@pytest.mark.parametrize("name", sorted(sample_traces.SAMPLES.keys() - {"large"}))
async def test_steps_refer_only_to_earlier_steps_and_carry_the_whole_bill(name):
    trace = await sample_traces.SAMPLES[name]()
    steps, seen = [Step.model_validate(step) for step in trace["steps"]], {None}
    for step in steps:
        assert {step.parent, step.revises, step.planned_by, step.dropped_by, *step.after} <= seen
        assert step.id not in seen
        seen.add(step.id)
    spent = sum(step.spend.output_tokens for step in steps if step.spend)
    assert spent == trace["result"]["usage"]["output_tokens"]


async def test_a_branch_that_the_budget_refused_gets_no_line():
    lines = (await sample_traces.stopped())["result"]["trace"]
    assert [line.partition(": got")[0] for line in lines] == [
        "attempt 1: failed 2 of 3 asserts",
        "attempt 2: failed 1 of 3 asserts",
    ]


async def test_a_rating_is_told_on_the_line_of_the_answer_that_it_rates():
    lines = (await sample_traces.tot())["result"]["trace"]
    assert "      answer from option 2.1.1: (10 - 4) * (13 - 9) = 24 (score 0.9)" in lines
    assert not any("rating:" in line for line in lines)


async def test_a_long_trace_keeps_its_ends_and_its_winner():
    def check(answer):
        return CheckResult(outcome="failed", score=answer == "near", summary=f"is {answer}")

    def respond(request):
        return "near" if "(Try 30." in request.text else "far"

    trace = await sample_traces.traced(
        "retry", "Hi.", respond, delay=0, check=check, budget={"calls": 60}
    )
    lines = trace["result"]["trace"]
    assert (lines[0], lines[-1]) == ("attempt 1: is far", "attempt 60: is far")
    assert lines[11:14] == ["… 18 more steps …", "attempt 30: is near", "… 19 more steps …"]
    assert len(lines) == 25


async def test_a_revised_plan_shows_what_was_dropped_and_added_and_after_which_step():
    trace = await sample_traces.revised_plan()
    by_id = {step["id"]: step for step in trace["steps"]}
    dropped = [step for step in trace["steps"] if step["fate"] == "dropped"]
    (added,) = [step for step in trace["steps"] if step["fate"] == "added"]
    assert [step["instruction"] for step in dropped] == [
        "Add the airport transfers to the flight",
        "Compare the two totals",
    ]
    (revision,) = {added["planned_by"], *(step["dropped_by"] for step in dropped)}
    assert [by_id[cause]["answer"] for cause in by_id[revision]["after"]] == [
        "The flight is sold out."
    ]
    lines = trace["result"]["trace"]
    assert "reflect: after step 2, dropped steps 3, 4 and added step 5" in lines
    assert "step 4 (Compare the two totals): not run (dropped)" in lines


async def test_a_plan_that_a_reflection_ends_shows_the_rest_as_dropped():
    model = scripted(plan=plan_of(("a", []), ("b", [1])), reflect="finish")
    lines = (await solve("plan", model, mode="plan_act_reflect")).trace
    assert lines[2:4] == ["reflect: after step 1, dropped step 2", "step 2 (b): not run (dropped)"]


@pytest.mark.parametrize("outer", [None, "self_correct"])
async def test_steps_that_the_budget_never_reached_are_shown(outer):
    listed = [(3, "c", [2]), (1, "a", []), (2, "b", [1])]
    steps = {"steps": [{"id": at, "do": do, "depends_on": needs} for at, do, needs in listed]}
    arguments = {"strategy": "plan", "options": steps} if outer else steps
    result = await solve(outer or "plan", scripted(), budget={"calls": 2}, **arguments)
    indent = "  " * bool(outer)
    assert [line for line in result.trace if line.startswith(f"{indent}step")] == [
        f"{indent}step 1 (a): a result",
        f"{indent}step 2 (b): not run",
        f"{indent}step 3 (c): not run",
    ]


async def test_while_a_run_goes_on_neither_its_check_nor_its_later_steps_are_given_up_on():
    seen = {}

    def look(request):
        steps = steps_of(run.journal.entries, "running")
        seen.setdefault(kind_of(request), steps)
        seen["detail"] = run.result().detail
        return "Verdict: PASS"

    model = scripted(plan=plan_of(("a", []), ("b", [1])), step=look, review=look)
    async with Engine() as engine:
        run = await engine.prepare("plan", "the task", model=model, check={"rubric": "kind"})
        await run.execute()
    assert outline(seen["step"])[1:] == ["step 1 (a): under way", "step 2 (b): not run yet"]
    last = [step for step in seen["review"] if step.kind == "attempt"][-1]
    assert (last.state, last.summary) == ("started", "the check is running")
    assert seen["detail"] == "the check is running"


async def test_a_call_that_waits_for_approval_has_a_line_and_nothing_is_cut_short(capsys):
    trace = await sample_traces.waiting()
    lines = [
        "step 1 (Book the train): waiting",
        "  book: waiting for approval",
        "step 2 (Tell Ada): not run yet",
    ]
    assert trace["result"]["trace"][1:] == lines
    print_trace(trace)
    shown = capsys.readouterr().out
    assert all(line.strip() in shown for line in lines)


async def test_a_reply_leaves_out_a_plan_that_it_would_have_to_cut():
    steps = [{"do": "word " * 400 + "end"}] * 5
    result = await solve("plan", scripted(), steps=steps, execute=False)
    page = result_page(result.model_dump(mode="json"))
    assert (page["truncated"], "steps" in page["data"]) == (True, False)


@pytest.mark.parametrize("name", EVERY_STRATEGY)
@pytest.mark.parametrize("answered", [0, 1, 3])
async def test_all_that_a_refused_key_ended_is_failed_and_not_cut_short(name, answered):
    model = scripted()
    chat = model.chat

    async def refusing(request):
        await anyio.lowlevel.checkpoint()
        if len(model.requests) >= answered:
            raise FatalModelError("HTTP 401")
        return await chat(request)

    model.chat = refusing
    strategy, options = EVERY_STRATEGY[name]
    async with Engine() as engine:
        run = await engine.prepare(strategy, "the task", model=model, **options)
        result = await run.execute()
    steps = {step.id: step for step in steps_of(run.journal.entries)}
    refused = [step for step in steps.values() if step.feedback == "HTTP 401"]
    assert bool(refused) == (result.status == "failed")
    for step in refused:
        assert step.state == "failed"
        while step := steps.get(step.parent):
            assert step.state != "dropped" or step.summary, step


@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")
async def test_a_losing_command_attempt_has_its_error_on_its_line(capsys):
    trace = await sample_traces.failing_command()
    first, second = trace["result"]["trace"][:2]
    print_trace(trace)
    assert "attempt 2: test failed 1 of 1 tests: NameError" in capsys.readouterr().out
    assert "failed 1 of 1 tests: AssertionError: 3 != 2.5" in first
    assert "NameError: name 'midle' is not defined" in second


@pytest.mark.parametrize(
    ("output", "line"),
    [
        (
            "    except KeyError:\n>   assert f() == 2\nE   assert 3 == 2\nt.py:4: Error",
            "assert 3 == 2",
        ),
        ("--- FAIL: TestAdd (0.00s)\n    a_test.go:8: got 3\nFAIL", "a_test.go:8: got 3"),
        ("thread 'add' panicked at src/lib.rs:9:5:\nassertion failed: ok", "assertion failed: ok"),
        (
            "not ok 1 - adds\n  AssertionError [ERR_ASSERTION]: 3 == 2",
            "AssertionError [ERR_ASSERTION]: 3 == 2",
        ),
        (
            "error[E0425]: cannot find value `x`\n --> src/lib.rs:2:5",
            "error[E0425]: cannot find value `x`",
        ),
        (
            "ImportError: Failed to import test module\nModuleNotFoundError: No module named 'x'",
            "ModuleNotFoundError: No module named 'x'",
        ),
        ("starting\nthe totals differ", "the totals differ"),
    ],
)
def test_the_error_is_found_in_each_runners_output(output, line):
    assert error_line(f"With your edit, the command test failed.\n```\n{output}\n```") == line
