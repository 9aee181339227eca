import json
import os
import subprocess
import sys

import pytest

from configuring import run_on, services_from, write_config
from mullwork.testing import FakeEndpoint, FakeModel

SHOUT = """
from __future__ import annotations
from collections.abc import Callable
from pydantic import BaseModel
from mullwork import Strategy

class Shout(Strategy):
    "Answer in capitals."
    name = "shout"

    class Options(BaseModel):
        end: str = "!"

    async def run(self, ctx):
        return (await ctx.ask()).text.upper() + self.options.end

asking = Shout(end="?")
"""


def plugin(source, name="plugin.py"):
    write_config().with_name(name).write_text(source)


async def test_a_class_or_an_instance_comes_from_a_file_a_module_or_an_entry_point(
    tmp_path, monkeypatch
):
    plugin(SHOUT, "json.py")
    (tmp_path / "shouting_package.py").write_text(SHOUT)
    about = tmp_path / "shouting-1.0.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Name: shouting\nVersion: 1.0\n")
    points = "[mullwork.strategies]\ninstalled = shouting_package:Shout\nlost = no_such_module:X\n"
    (about / "entry_points.txt").write_text(points)
    monkeypatch.syspath_prepend(tmp_path)
    strategies = {"filed": "json.py:Shout", "asking": "shouting_package:asking"}
    async with services_from(strategies=strategies) as services:
        assert services.listed[-3:] == ["filed", "asking", "installed"]
        results = [await run_on(services, FakeModel("hi"), n, "Go.") for n in services.listed[-3:]]
        [problem] = services.problems
    assert [result.answer for result in results] == ["HI!", "HI?", "HI!"]
    assert "'lost'" in problem and "no_such_module" in problem
    assert sys.modules["json"] is json


@pytest.mark.parametrize(
    ("name", "target", "source", "said"),
    [
        ("bad", "plugin.py:Shout", "import no_such_module", "ModuleNotFoundError"),
        ("bad", "plugin.py:Shout", "def (", "SyntaxError"),
        ("bad", "plugin.py:Shout", "import sys; sys.exit(3)", "SystemExit: 3"),
        ("bad", "plugin.py:Shuot", SHOUT, "Did you mean 'Shout'"),
        ("bad", "plugin.py", SHOUT, "path/to/file.py:Name"),
        ("bad", "absent.py:Shout", SHOUT, "There is no file"),
        ("bad", "plugin.py:BaseModel", SHOUT, "is not a Strategy"),
        ("bad", "plugin.py:Shout", SHOUT.replace("def run", "def go"), "must define"),
        ("bad", "plugin.py:Shout", SHOUT.replace("end: str", "check: str"), "option `check`"),
        ("bad", "plugin.py:Shout", SHOUT.replace('str = "!"', "Callable"), "given as JSON"),
        ("bad", "plugin.py:typo", SHOUT + "typo = Shout(ends='?')", "Did you mean 'end'"),
        ("tree-search", "plugin.py:Shout", SHOUT, "already a strategy"),
        ("get_run", "plugin.py:Shout", SHOUT, "server's own tools"),
    ],
    ids=lambda value: value[-20:],
)
async def test_a_broken_one_is_reported_and_skipped(name, target, source, said, capsys):
    plugin(source)
    plugin(SHOUT, "good.py")
    async with services_from(strategies={name: target, "good": "good.py:Shout"}) as services:
        [problem] = services.problems
        assert said in problem and f"strategies.{name}" in problem
        assert name not in services.listed and "good" in services.listed
    assert problem in capsys.readouterr().err


async def test_a_recipe_on_a_broken_one_is_skipped_with_it():
    recipes = {"direct": {"use": "bad"}, "inner": {"use": "self_correct", "strategy": "direct"}}
    tables = {"strategies": {"bad": "absent:X"}, "recipes": recipes, "hide": ["bad", "direct"]}
    async with services_from(**tables) as services:
        assert len(services.problems) == 3
        assert not {"bad", "direct", "inner"} & set(services.runtime.strategies.names)


def test_one_that_prints_at_import_leaves_stdout_clean():
    noise = "import os, sys; print('one'); os.write(1, b'two'); sys.__stdout__.write('three')"
    plugin(SHOUT + noise)
    write_config(strategies={"shout": "plugin.py:Shout"})
    argv = [sys.executable, "-m", "mullwork_server", "run", "shout", "Go.", "--json"]
    with FakeEndpoint("hi") as endpoint:
        done = subprocess.run(argv, env=os.environ | endpoint.env, capture_output=True, text=True)
    assert json.loads(done.stdout)["answer"] == "HI!"
    assert all(word in done.stderr for word in ("one", "two", "three"))
