import pytest

from mullwork_server.calls.schemas import input_schema


async def test_presets_are_under_the_calls_arguments(desk):
    call = await desk.call("invoice", task="t", budget={"calls": 9})
    assert (call.job.budget.calls, call.job.budget.tokens, call.wait) == (9, 500_000, 20)
    result = await desk.run("invoice", task="<say>no</say>")
    assert (result.usage.calls, desk.turns[0]) == (1, ("system", "You read invoices."))
    result = await desk.run("invoice", task="<say>no</say>", system="Mine.", max_corrections=1)
    assert (result.usage.calls, desk.turns[0]) == (2, ("system", "Mine."))


@pytest.mark.parametrize(
    ("tool", "answer", "arguments", "verdict"),
    [
        ("invoice", '{"total": "3 EUR"}', {}, "verified"),
        ("invoice", '{"sum": "3 EUR"}', {"check": {}}, "rejected"),
        ("invoice", '{"sum": "3 EUR"}', {"check": {"required_fields": ["sum"]}}, "rejected"),
        ("invoice", '{"total": "3 EUR"}', {"check": {"required_fields": ["sum"]}}, "rejected"),
        ("invoice", '{"total": "3 USD"}', {"holdout": {}}, "rejected"),
        ("invoice", '{"total": "3 USD"}', {"holdout": {"regex": "USD"}}, "rejected"),
        ("invoice", '{"total": "3 EUR"}', {"holdout": {"regex": "USD"}}, "rejected"),
        ("invoice", '{"total": "3 EUR"}', {"holdout": {"regex": "3"}}, "verified"),
        ("strict-invoice", '{"total": "3 VAT"}', {}, "rejected"),
        ("strict-invoice", '{"total": "3 EUR"}', {}, "rejected"),
        ("strict-invoice", '{"total": "3 EUR VAT"}', {}, "verified"),
    ],
)
async def test_a_call_adds_to_the_check_and_holdout_and_drops_neither(
    desk, tool, answer, arguments, verdict
):
    assert (await desk.run(tool, task=f"<say>{answer}</say>", **arguments)).verdict == verdict


async def test_a_recipes_schema_is_small_and_needs_only_a_task(desk):
    schema = input_schema(desk.services, "invoice")
    assert (schema["required"], schema["properties"]["wait"]["default"]) == (["task"], 20)
    assert len(str(schema)) < 600
