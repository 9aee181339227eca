import json
from dataclasses import replace

import pytest

from mullwork import Refused
from mullwork_server.calls.common_arguments import COMMON_ARGUMENTS, MAX_MESSAGES, MAX_TEXT_CHARS
from mullwork_server.calls.limits import MAX_NESTING, MAX_VALUES


def nested(depth):
    value = {}
    for _ in range(depth):
        value = {"not": value}
    return value


async def test_an_unknown_argument_at_any_depth_names_the_nearest_right_one(desk):
    inner = {"strategy": "route", "options": {"routes": [{"name": "a", "check": {"regx": "x"}}]}}
    for tool, arguments, nearest in [
        ("plan", {"chek": {"regex": "x"}}, "check"),
        ("plan", {"chek": None}, "check"),
        ("plan", {"max_step": 2}, "max_steps"),
        ("plan", {"check": '{"required_field": ["a"]}'}, "required_fields"),
        ("plan", {"holdout": {"pyton": "assert 1"}}, "python"),
        ("plan", {"budget": {"call": 1}}, "calls"),
        ("plan", {"messages": [{"role": "user", "contents": "x"}]}, "content"),
        ("plan", {"options": {"max_iteration": 1}}, "max_iterations"),
        ("plan", {"strategy": "tree_serch"}, "tree_search"),
        ("plan", inner, "regex"),
        ("route", {"routes": [{"name": "a", "keyword": ["x"]}]}, "keywords"),
        ("tree_search", {"optimize": {"command": "b", "gaol": "min"}}, "goal"),
        ("invoice", {"max_correction": 1}, "max_corrections"),
    ]:
        with pytest.raises(Refused, match=f"Did you mean '{nearest}'"):
            await desk.start(tool, task="t", **arguments)
    assert not desk.endpoint.requests


async def test_values_sent_as_strings_make_the_same_job(desk):
    arguments = {
        "messages": [{"role": "user", "content": "hi"}],
        "check": {"json_schema": {"type": "object"}, "min_length": 2},
        "budget": {"calls": 4, "usd": 0.5},
        "routes": [{"name": "a", "strategy": "vote", "options": {"choices": ["x", "y"]}}],
        "tools": ["calculator"],
        "wait": 1.5,
    }
    plain = await desk.call("route", task="t", **arguments)
    quoted = await desk.call("route", task="t", **{k: json.dumps(v) for k, v in arguments.items()})
    assert (quoted.job, quoted.wait) == (plain.job, 1.5)


async def test_strings_are_read_inside_objects_too(desk):
    route = {"name": "a", "strategy": "vote", "options": '{"choices": "[1, 2]"}'}
    check = {"json_schema": '{"type": "object"}', "required_fields": "total", "min_length": "2"}
    job = (await desk.call("route", task="t", routes=route, check=check, dispatch="false")).job
    assert job.check.json_schema == {"type": "object"}
    assert (job.check.required_fields, job.check.min_length) == (["total"], 2)
    assert job.options["routes"][0]["options"] == {"choices": ["1", "2"]}
    result = await desk.run(
        "route", task="t", routes=[{"name": "a", "keywords": "t"}], dispatch="false"
    )
    assert (result.answer, result.usage.calls) == ("a", 0)


async def test_text_stays_text(desk):
    check = {"regex": "[1]", "rubric": "null", "json_schema": {"default": None, "const": "[1]"}}
    job = (await desk.call("react", task='{"a": 1}', system="null", check=check)).job
    assert (job.task.text, job.task.system) == ('{"a": 1}', "null")
    assert job.check.model_dump(exclude_defaults=True) == check
    assert (await desk.call("react", task=42)).job.task.text == "42"


async def test_a_glob_in_brackets_is_one_path(desk):
    (desk.workspace / "a.txt").write_text("alpha")
    job = (await desk.call("react", task="t", files="[ab].txt")).job
    assert [file.path for file in job.task.files] == ["a.txt"]


async def test_null_is_the_same_as_leaving_out(desk):
    nulls = dict.fromkeys({*COMMON_ARGUMENTS, "max_steps", "strategy", "options"} - {"task"})
    assert await desk.call("plan", task="t", **nulls) == await desk.call("plan", task="t")
    inner = await desk.call("plan", task="t", options={"protocol": None}, check={"args": None})
    assert (inner.job.options, inner.job.check.args) == ({"options": {}}, [])


async def test_what_cannot_work_is_refused_with_its_name(desk):
    for arguments, words in [
        ({"check": {"function": "os.system"}}, "Unknown argument 'function'"),
        ({"check": "must be polite"}, "check: "),
        ({"check": '{"regex": "x"'}, "check: "),
        ({"messages": [{"role": "tool", "content": "x"}]}, "messages.0.role"),
        ({"messages": [{"role": "user", "content": "x", "echo": {}}]}, "Unknown argument 'echo'"),
        ({"strategy": {"name": "react"}}, "strategy must be"),
        ({"budget": {"calls": True}}, "budget.calls"),
        ({"budget": {"usd": "nan"}}, "budget.usd"),
        ({"wait": -1}, "wait: "),
        ({"max_steps": 51}, "max_steps: .* 50"),
        ({"task": None}, "`task` is required"),
        ({"task": " "}, "`task` is empty"),
    ]:
        with pytest.raises(Refused, match=words):
            await desk.start("plan", **{"task": "t"} | arguments)


async def test_hyphens_are_accepted_wherever_a_strategy_is_named(desk):
    result = await desk.run(
        "self-correct", task="<say>7</say>", check={"regex": "7"}, strategy="tree-search"
    )
    assert result.verdict == "verified"


async def test_files_with_no_workspace_says_how_to_set_one(desk):
    desk.services = replace(desk.services, workspace=None)
    for arguments in ({"files": ["a"]}, {"edit": ["a"]}, {"each": "*"}):
        with pytest.raises(Refused, match="MULLWORK_WORKSPACE"):
            await desk.call("react", task="t", **arguments)


async def test_input_past_a_limit_is_refused_with_the_limit(desk):
    long, turn = "x" * (MAX_TEXT_CHARS + 1), {"role": "user", "content": "x"}
    for arguments, limit in [
        ({"task": long}, f"{MAX_TEXT_CHARS:,}"),
        ({"system": long}, f"{MAX_TEXT_CHARS:,}"),
        ({"messages": [turn | {"content": long[::2]}] * 2}, f"{MAX_TEXT_CHARS:,}"),
        ({"messages": [turn] * (MAX_MESSAGES + 1)}, str(MAX_MESSAGES)),
        ({"files": ["a"] * MAX_VALUES}, f"{MAX_VALUES:,}"),
        ({"check": {"json_schema": nested(5_000)}}, str(MAX_NESTING)),
        ({"check": json.dumps({"json_schema": nested(200)})}, str(MAX_NESTING)),
    ]:
        with pytest.raises(Refused, match=limit):
            await desk.call("react", **{"task": "t"} | arguments)
    assert (await desk.call("react", task=long[1:])).job.task.text == long[1:]


async def test_strategies_nested_too_deep_are_refused(desk):
    options = {}
    for _ in range(90):
        options = {"strategy": "plan", "options": options}
    with pytest.raises(Refused, match="deep"):
        await desk.start("plan", task="t", **options)


async def test_half_a_surrogate_pair_and_nul_do_no_harm(desk):
    check = r'{"regex": "ok|\ud83d"}'
    result = await desk.run("react", task="a\ud83d b\0c", system="\udc00", check=check)
    assert result.verdict == "verified"
    assert desk.turns[0] == ("system", "\ufffd")
    assert "a\ufffd b\0c" in desk.turns[-1][1]
