import pytest

from configuring import services_from
from mullwork import (
    Engine,
    Profile,
    Refused,
    Retry,
    Route,
    Setup,
    ToolCall,
    as_tool,
    run,
)
from mullwork.route import Specialist
from mullwork.testing import FakeEndpoint, FakeModel, HttpReply
from scripted import scripted


def looking_up():
    return FakeModel(
        lambda r: r.messages[-1].content if r.messages[-1].role == "tool" else ToolCall(name="find")
    )


def finds(text):
    return as_tool(lambda: text, name="find", read_only=True)


async def test_each_specialist_has_its_own_objects_even_under_the_same_names():
    def find() -> str:
        return "a bill"

    clerk, engineer = looking_up(), looking_up()
    desk = Route(
        routes=[
            Specialist(name="a", keywords=["refund"], model=clerk, tools=[find, "calculator"]),
            {
                "name": "b",
                "keywords": ["crash"],
                "model": engineer,
                "tools": [finds("a bug")],
                "strategy": Retry(max_attempts=2),
                "check": lambda answer: answer == "a fix",
            },
        ]
    )
    bill, bug = [await run(desk, task, tools=[finds("the run's")]) for task in ("refund", "crash")]
    assert (bill.answer, bill.verdict, len(clerk.requests)) == ("a bill", "unchecked", 2)
    assert (bug.answer, bug.verdict, len(engineer.requests)) == ("a bug", "rejected", 4)
    assert [tool.name for tool in clerk.requests[0].tools] == ["find", "calculator"]


async def test_a_specialist_may_still_name_one_of_the_runs_functions():
    routes = [{"name": "a", "tools": ["find"]}]
    arguments = {"model": looking_up(), "tools": [finds("shared")], "method": "cascade"}
    assert (await run("route", "t", routes=routes, **arguments)).answer == "shared"


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"model": object()}, "`model` must be a name, a Profile"),
        ({"model": FakeModel}, "`model` must be a name, a Profile"),
        ({"model": {"name": "x"}}, "model"),
        ({"tools": [object()]}, "`tools` must be a name, a function"),
        ({"tools": [5]}, "tools"),
        ({"tools": [finds("a"), finds("b")]}, "same name"),
    ],
)
async def test_a_wrong_object_is_refused_in_a_run_and_in_a_route(fields, complaint):
    model = scripted()
    with pytest.raises(Refused, match=complaint):
        await run("react", "t", **{"model": model} | fields)
    with pytest.raises(Refused, match=complaint):
        await run("route", "t", model=model, routes=[{"name": "a", **fields}])
    assert model.requests == []


async def test_the_server_refuses_a_plug_ins_objects():
    async with services_from() as services:
        with pytest.raises(Refused, match="Only the library"):
            services.runtime.strategies.resolve(Setup(model=scripted()))


async def test_a_profile_is_a_model_and_gets_no_key_of_the_default_endpoint(monkeypatch):
    with FakeEndpoint("default") as default, FakeEndpoint("own") as own:
        for name, value in (default.env | {"OPENAI_API_KEY": "sk-for-the-default"}).items():
            monkeypatch.setenv(name, value)
        name, url = default.env["MULLWORK_MODEL"], own.env["OPENAI_BASE_URL"]
        profile = Profile(model=name, base_url=url, prices={"input": 1e6, "output": 0})
        routes = [{"name": "a", "model": profile}]
        async with Engine() as engine:
            first = await engine.run("react", "t", model=profile, budget={"usd": 1e6})
            routed = await engine.run(
                "route", "t", routes=routes, method="cascade", budget={"usd": 1e6}
            )
            by_name = await engine.run("react", "t", model=name)
    assert [result.answer for result in (first, routed, by_name)] == ["own", "own", "default"]
    assert first.usage.usd == first.usage.input_tokens
    assert "sk-for-the-default" in str(default.requests[0].headers)
    assert "sk-for-the-default" not in str(own.requests[0].headers)


async def test_a_profile_falls_back_on_one_of_the_engines():
    with FakeEndpoint(lambda _: HttpReply(401)) as down, FakeEndpoint("spare") as up:
        spare = Profile(model="m", base_url=up.env["OPENAI_BASE_URL"])
        profile = Profile(model="m", base_url=down.env["OPENAI_BASE_URL"], fallback="m")
        async with Engine(models={"m": spare}) as engine:
            assert (await engine.run("react", "t", model=profile)).answer == "spare"
