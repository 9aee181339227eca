import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from configuring import run_on, services_from, write_config
from mullwork.core.types.errors import Refused
from mullwork.testing import FakeEndpoint, FakeModel

DOCS = Path(__file__).parents[2] / "docs/configuration.md"
GUARDED = {"use": "react", "check": {"regex": "a"}, "holdout": {"regex": "b"}}


def run_tool(endpoint, monkeypatch, name, task):
    for variable, value in endpoint.env.items():
        monkeypatch.setenv(variable, value)
    argv = [sys.executable, "-m", "mullwork_server", "run", name, task, "--json"]
    return json.loads(subprocess.run(argv, capture_output=True, text=True).stdout)


async def test_a_recipes_keys_are_the_arguments_of_the_tool_that_it_uses():
    recipes = {
        "terse": {"use": "react", "system": "Be terse.", "check": {"max_length": 3}},
        "sure": {"use": "self-correct", "strategy": "terse", "max_corrections": 1},
    }
    model = FakeModel("far too long")
    async with services_from(recipes=recipes) as services:
        assert services.listed[-2:] == ["terse", "sure"]
        result = await run_on(services, model, "sure", "Go.")
    assert (result.verdict, result.usage.calls) == ("rejected", 2)
    assert {request.messages[0].content for request in model.requests} == {"Be terse."}


def test_the_support_desk_of_the_docs_routes_and_corrects_in_one_run(monkeypatch):
    blocks = re.findall(r"```toml\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.S)
    write_config(next(block for block in blocks if "[recipes.support]" in block))

    def respond(request):
        assert "billing" in request.messages[0].content
        corrected = any(message.role == "assistant" for message in request.messages)
        return json.dumps({"invoice": "A-17"} | ({"action": "refund"} if corrected else {}))

    with FakeEndpoint(respond) as endpoint:
        result = run_tool(endpoint, monkeypatch, "support", "I was charged twice for A-17.")
    assert (result["verdict"], result["data"]["route"]) == ("verified", "billing")
    assert json.loads(result["answer"])["action"] == "refund" and result["usage"]["calls"] == 2


def test_a_holdout_applies_through_a_recipe_that_uses_its_recipe(monkeypatch):
    write_config(recipes={"guarded": GUARDED, "outer": {"use": "guarded"}})
    with FakeEndpoint("a") as endpoint:
        assert run_tool(endpoint, monkeypatch, "outer", "Go.")["verdict"] == "rejected"


async def test_a_recipe_with_a_holdout_cannot_be_a_step_of_another_strategy():
    recipes = {"guarded": GUARDED, "the-same": {"use": "guarded"}}
    model = FakeModel("a")
    async with services_from(recipes=recipes) as services:
        for name in ("guarded", "the_same"):
            with pytest.raises(Refused, match="has a `holdout`"):
                await run_on(services, model, "self_correct", "Go.", options={"strategy": name})
    assert not model.requests


@pytest.mark.parametrize(
    ("recipe", "said"),
    [
        ({"use": "self_corect"}, "Did you mean 'self_correct'"),
        ({"use": "vote", "chek": {}}, "Unknown key 'chek'. Did you mean 'check'"),
        ({"use": "plan", "max_step": 2}, "Did you mean 'max_steps'"),
        ({"use": "plan", "max_steps": 0}, "max_steps"),
        ({"use": "plan", "strategy": "vote", "options": {"choice": []}}, "Did you mean 'choices'"),
        ({"use": "react", "holdout": {"regexp": "a"}}, "In holdout: .*Did you mean 'regex'"),
        ({"use": "react", "budget": {"calls": -1}}, "budget.calls"),
        ({"use": "react", "task": "x"}, "`task` comes from each call"),
        ({"use": "route"}, "routes: Field required"),
        ({"use": "mine"}, "cycle"),
        ({"use": "self_correct", "strategy": "mine"}, "Does a recipe use itself"),
        ({"use": "self_correct", "strategy": "guarded"}, "has a `holdout`"),
    ],
)
async def test_a_mistake_is_reported_at_load(recipe, said):
    with pytest.raises(Refused, match=rf"config\.toml: recipes\.mine.*{said}"):
        async with services_from(recipes={"mine": recipe, "guarded": GUARDED}):
            pass


@pytest.mark.parametrize("name", ["plan", "tree-search", "get_run", "two words"])
async def test_a_recipe_needs_a_name_of_its_own(name):
    with pytest.raises(Refused, match=f"recipes.{name}: "):
        async with services_from(recipes={name: {"use": "react"}}):
            pass


async def test_a_model_or_tool_that_is_not_on_offer_is_reported():
    recipes = {"a": {"use": "react", "model": "fasst"}, "b": {"use": "react", "tools": ["file"]}}
    async with services_from(recipes=recipes, models={"fast": {"model": "m"}}) as services:
        model, tool = services.problems
    assert "Did you mean 'fast'" in model and "Did you mean 'files'" in tool
