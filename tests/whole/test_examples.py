"""The programs in examples/ and in the docs, run as a user would run them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from mullwork import ToolCall
from mullwork.testing import FakeEndpoint
from mullwork_server.config import load_config
from serving import over_stdio, settings

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
STRATEGIES = ("step_back", "shorten", "coached_react")


def blocks(language):
    return [
        pytest.param(block, id=f"{page.name}-{number}")
        for page in PAGES
        for number, block in enumerate(
            re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
        )
    ]


def run(respond, *arguments, cwd=ROOT):
    with FakeEndpoint(respond) as endpoint:
        return subprocess.run(
            [sys.executable, *arguments],
            env=os.environ | endpoint.env,
            cwd=cwd,
            capture_output=True,
            text=True,
            timeout=300,
        )


def test_the_first_run_shows_a_failed_attempt_and_then_a_verified_one():
    def respond(request):
        vowels = (
            "aeiou" if len(request.messages) == 1 and "(Try" not in request.text else "aeiouAEIOU"
        )
        return f"def count_vowels(text):\n    return sum([c in {vowels!r} for c in text])"

    done = run(respond, "examples/first_run.py")
    assert done.returncode == 0, done.stderr
    assert all(words in done.stdout for words in ("failed 1 of 3", "verified", "aeiouAEIOU"))


def test_the_first_run_fails_on_a_wrong_answer():
    done = run("def count_vowels(text):\n    return 3", "examples/first_run.py")
    assert (done.returncode, "rejected" in done.stdout) == (1, True)


@pytest.mark.outside
def test_the_first_run_works_on_the_embedded_model():
    done = subprocess.run(
        [sys.executable, "examples/first_run.py"], cwd=ROOT, capture_output=True, text=True
    )
    # A real model may be wrong, so this asks only that its code reached the check.
    assert done.returncode in (0, 1), done.stderr
    assert re.search(r"(passed|failed) \d of 3 asserts", done.stdout), done.stdout


def test_the_stateless_example_uses_the_principle():
    done = run(lambda r: "It rises." if "GAS LAW" in r.text else "GAS LAW", "examples/step_back.py")
    assert done.stdout == "unchecked It rises.\n", done.stderr


def test_the_stateful_example_counts_its_drafts():
    done = run(lambda r: "A map." if "Cut that" in r.text else "word " * 30, "examples/shorten.py")
    assert done.stdout == "[30, 2] A map.\n", done.stderr


def test_the_react_subclass_coaches_after_an_error():
    def respond(request):
        last = request.messages[-1].content
        item = "lamp" if "Change the arguments" in last else "lamps"
        return last if last == "17" else ToolCall(name="stock", arguments={"item": item})

    done = run(respond, "examples/coached_react.py")
    assert done.stdout == "unchecked 17\n", done.stderr


@pytest.mark.parametrize("name", STRATEGIES)
def test_each_example_strategy_is_under_40_lines(name):
    assert len((ROOT / "examples" / f"{name}.py").read_text().splitlines()) < 40


@pytest.mark.parametrize("code", blocks("python"))
def test_the_docs_python_runs(code, tmp_path):
    (tmp_path / "page.py").write_text(code, encoding="utf-8")
    done = run("Answer: 97", "page.py", cwd=tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("toml", blocks("toml"))
def test_the_docs_toml_loads(toml):
    path = Path(os.environ["MULLWORK_CONFIG"])
    path.write_text(toml, encoding="utf-8")
    assert load_config().path == path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_docs_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


async def test_an_example_strategy_in_the_config_becomes_a_tool(tmp_path):
    config = f"[strategies]\nstep_back = '{ROOT / 'examples' / 'step_back.py'}:StepBack'\n"
    with FakeEndpoint("It rises.") as endpoint:
        async with over_stdio(settings(tmp_path, config, **endpoint.env)) as client:
            reply = await client.call_tool("step_back", {"task": "?", "check": {"regex": "rises"}})
    assert reply.structured_content["verdict"] == "verified"
