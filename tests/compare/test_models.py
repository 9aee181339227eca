"""Models and sets of models as contenders."""

import json

import pytest
from click.testing import CliRunner

from mullwork.core.types.errors import FatalModelError
from mullwork.testing import FakeEndpoint
from mullwork_server.cli import main

RIGHT = {"regex": "^right$"}
NO_DEFAULT = {"MULLWORK_MODEL": ""}


@pytest.fixture
def strong(project):
    """Only the strong model solves the hard case."""
    project.write(*({"task": kind, "check": RIGHT} for kind in ("easy", "hard")))
    weak = FakeEndpoint(lambda request: "right" if "easy" in request.text else "wrong")
    with weak, FakeEndpoint("right") as strong:
        project.config.write_text(
            'default_models = ["cheap", "strong"]\n'
            + "".join(
                f'[models.{name}]\nmodel = "{name}"\nbase_url = "{endpoint.url}"\n'
                f"prices = {{input = {price}, output = {price}}}\n"
                for name, endpoint, price in (("cheap", weak, 0.01), ("strong", strong, 1))
            )
        )
        yield strong


def mullwork(*words):
    return CliRunner().invoke(main, words, catch_exceptions=False)


def test_models_and_sets_are_set_against_each_other(project, strong):
    flags = "--model", "cheap", "--model", "strong", "--model", "cheap,strong"
    assert project.solved(strong, *flags) == {
        "one call": 1,
        "retry": 1,
        "one call model=strong": 2,
        "tree_search model=cheap": 1,
        "tree_search model=strong": 2,
        "tree_search models=cheap,strong": 2,
    }
    specs = "-s", "tree_search models=cheap,strong", "-s", 'tree_search models=["cheap"]'
    assert list(project.solved(strong, *specs, **NO_DEFAULT).values()) == [1, 1, 2, 1]


def test_a_set_with_a_member_out_of_credit_is_not_scored(project, strong):
    def no_credit(request):
        raise FatalModelError("No credit.")

    working, flags = project.config.read_text(), ("-s", "tree_search")
    with FakeEndpoint(no_credit) as broke:
        project.config.write_text(working.replace(strong.url, broke.url))
        done = project.compare(strong, *flags, **NO_DEFAULT)
    assert (done.exit_code, "No credit" in done.output) == (1, True)


def test_a_set_needs_a_strategy_that_takes_one(project, strong):
    done = project.compare(strong, "-s", "self_correct", "--model", "cheap,strong")
    assert (done.exit_code, "Add -s tree_search" in done.output) == (2, True)


def test_it_neither_reads_nor_changes_the_record(project, strong):
    def calls():
        report = project.report(strong, "-s", "tree_search", "--fresh", **NO_DEFAULT)
        return [run["usage"]["calls"] for run in report["runs"] if run["strategy"] == "tree_search"]

    assert (calls(), json.loads(mullwork("stats", "--json").stdout)) == ([1, 2], [])
    mullwork("run", "tree_search", "hard", "--check", json.dumps(RIGHT))
    learnt = mullwork("stats").stdout
    assert [line.split()[:4] for line in learnt.splitlines()[1:]] == [
        ["regex", "cheap", "1", "0"],
        ["regex", "strong", "1", "1"],
    ]
    assert (calls(), mullwork("stats").stdout) == ([1, 2], learnt)
    report = project.report(strong, "-s", "tree_search", **NO_DEFAULT)
    assert "no record yet" in mullwork("trace", report["runs"][-1]["run_id"]).stdout
    assert mullwork("stats", "--reset", "--json").stdout.strip() == "[]"


def test_the_most_it_can_cost_covers_the_dearest_of_the_default_set(project, strong):
    done = project.compare(strong, "-s", "tree_search", "--dry-run", **NO_DEFAULT)
    assert "and $0.62" in done.output
