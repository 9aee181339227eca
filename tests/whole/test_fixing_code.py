"""The example repository, fixed and made faster through MCP."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mullwork.testing import FakeEndpoint
from serving import call, over_stdio, settings

pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
EXAMPLE = Path(__file__).parents[2] / "examples" / "failing_repo"
BROKEN = (EXAMPLE / "stats.py").read_text()
MENDED = BROKEN.replace("/ 2", "/ len(numbers)")
FIX = {
    "task": "Fix it.",
    "edit": ["stats.py"],
    "files": ["test_stats.py"],
    "check": {"command": "test"},
}


@pytest.fixture
def repo(tmp_path):
    repo = shutil.copytree(EXAMPLE, tmp_path / "repo")
    (repo / "size.py").write_text("print(len(open('stats.py').read()))\n")
    return repo


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def search(repo, respond, **arguments):
    config = f"""
[workspaces.'{repo}'.commands]
test.run = ['{sys.executable}', '-m', 'unittest']
size = {{ run = ['{sys.executable}', 'size.py'], repeats = 3 }}
"""
    with FakeEndpoint(lambda request: f"stats.py\n```python\n{respond(request)}```") as fake:
        env = settings(repo.parent / "home", config, **fake.env, MULLWORK_WORKSPACE=str(repo))
        async with over_stdio(env) as client:
            result = await call(client, "tree_search", **FIX | arguments)
            while result["status"] == "running":
                result = await call(client, "get_run", run_id=result["run_id"])
    return result, fake.requests


async def test_the_answer_is_a_diff_that_applies_and_the_tree_is_untouched(repo):
    def respond(request):
        first = len(request.messages) == 1 and "(Try" not in request.text
        return BROKEN.replace("/ 2", "/ 3") if first else MENDED

    before = contents(repo)
    result, requests = await search(repo, respond)
    assert (result["verdict"], result["checked_by"], len(requests)) == ("verified", ["command"], 2)
    assert "7.5 != 5" in requests[0].text
    assert "OK" in result["data"]["output"]
    assert contents(repo) == before
    assert Path(result["data"]["patch_path"]).read_text() == result["answer"]
    subprocess.run(["git", "apply", result["data"]["patch_path"]], cwd=repo, check=True)
    assert (repo / "stats.py").read_text() == MENDED


async def test_a_command_that_already_passes_is_reported_before_any_call(repo):
    (repo / "stats.py").write_text(MENDED)
    result, requests = await search(repo, lambda _: MENDED)
    assert (result["status"], requests) == ("failed", [])
    assert "already passes" in result["detail"]


@pytest.mark.parametrize("budget", [{"num_simulations": 4}, {"budget": {"calls": 4}}])
async def test_optimize_goes_past_the_first_pass_and_never_returns_a_wrong_winner(repo, budget):
    (repo / "stats.py").write_text(MENDED + "# " + "x" * 100 + "\n")
    candidates = [MENDED + "# xx\n", "pass\n", MENDED, MENDED + "# xxxx\n"]
    optimize = {"command": "size", "goal": "min"}
    result, _ = await search(repo, lambda _: candidates.pop(0), optimize=optimize, **budget)
    measured = result["data"]["measured"]
    assert (result["verdict"], measured["best"]["median"], measured["gain"]) == (
        "verified",
        len(MENDED),
        103,
    )
    assert "+# x" not in result["answer"]


async def test_a_gain_within_noise_is_called_none(repo):
    (repo / "stats.py").write_text(MENDED)
    same_size = MENDED.replace(
        "def total(numbers):\n    return sum(numbers)",
        "def total(figures):\n    return sum(figures)",
    )
    result, _ = await search(
        repo, lambda _: same_size, optimize={"command": "size"}, num_simulations=1
    )
    assert (result["data"]["measured"]["gain"], "No gain" in result["notes"][0]) == (0, True)
