"""The steps that the viewer draws, and the short trace of a result."""

import pytest

import sample_traces
from mullwork.core.trace import Step
from mullwork.core.types.check import CheckResult


@pytest.mark.parametrize("name", sorted(sample_traces.SAMPLES.keys() - {"large"}))
async def test_steps_refer_only_to_earlier_steps_and_carry_the_whole_bill(name):
    trace = await sample_traces.SAMPLES[name]()
    steps, seen = [Step.model_validate(step) for step in trace["steps"]], {None}
    for step in steps:
        assert {step.parent, step.revises, *step.after} <= seen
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


async def test_a_rating_is_told_on_the_line_of_the_step_that_it_rates():
    lines = (await sample_traces.tot())["result"]["trace"]
    assert "  step 1.1: 13 / 13 = 1 (score 0.2, outside the beam)" in lines
    assert not any("rating" in line for line in lines)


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
