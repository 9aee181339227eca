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


def printing(figure):
    return f"{MENDED}TOOK = {figure!r}\n"


async def optimized(repo, original, *candidates, **aim):
    """The budget allows one call for each candidate."""
    (repo / "size.py").write_text("import stats\nprint(stats.TOOK)\n")
    (repo / "stats.py").write_text(printing(original))
    replies = [printing(figure) for figure in candidates]
    optimize, budget = {"command": "size", **aim}, {"calls": max(1, len(replies))}
    return await search(repo, lambda _: replies.pop(0), optimize=optimize, budget=budget)


async def test_optimize_compares_and_reports_in_the_original_unit(repo):
    result, requests = await optimized(repo, "5.89 ms", "1.2 s", "757 us", "0.1 MB", "2 ms")
    measured = result["data"]["measured"]
    assert (result["verdict"], measured["unit"]) == ("verified", "ms")
    assert measured["summary"] == "from 5.89 ms to 0.757 ms"
    assert "+TOOK = '757 us'" in result["answer"]
    assert "It is 5.89 ms now" in requests[0].text


@pytest.mark.parametrize(
    ("original", "candidate"),
    [("202 msec per loop", "1.2 sec per loop"), ("1 s", "1000 ms"), ("1010 KB", "1.0 MB")],
)
async def test_a_smaller_number_in_a_larger_unit_is_no_gain(repo, original, candidate):
    result, _ = await optimized(repo, original, candidate)
    assert (result["verdict"], result["data"]["measured"]["gain"]) == ("rejected", 0)
    assert "but it shows no clear gain" in result["detail"]


async def test_no_candidate_is_verified_without_a_gain(repo):
    result, _ = await optimized(repo, "1010 KB", "1.0 MB", "no figure", "2 MB", "0.999 MB")
    assert result["verdict"] == "rejected"
    assert "no clear gain (from 1010 KB to " in result["detail"]


async def test_a_candidate_that_gives_no_figure_is_not_verified(repo):
    result, _ = await optimized(repo, "5 ms", "no figure")
    assert (result["verdict"], "not measured" in result["detail"]) == ("rejected", True)


@pytest.mark.parametrize(
    ("figure", "aim", "advice"), [("90 ops/s", {}, "max"), ("90 ns/op", {"goal": "max"}, "min")]
)
async def test_a_goal_that_would_choose_the_slowest_code_is_refused(repo, figure, aim, advice):
    result, requests = await optimized(repo, figure, **aim)
    assert (result["status"], requests) == ("failed", [])
    assert f'Set optimize.goal to "{advice}"' in result["detail"]


async def test_a_rate_may_be_lowered_if_the_goal_says_so(repo):
    result, _ = await optimized(repo, "9 errors/s", "60 errors/min", goal="min")
    assert result["data"]["measured"]["summary"] == "from 9 errors/s to 1 errors/s"


async def test_every_finding_reaches_the_model_before_an_edit_and_in_a_repair(repo):
    def calling(name, count):
        return "; ".join(f"{name}_{number}()" for number in range(count)) + "\n"

    (repo / "size.py").write_text(
        "import re, sys\n"
        "names = re.findall(r'([a-z]+_[0-9]+)[(][)]', open('stats.py').read())\n"
        "for line, name in enumerate(names, 1):\n"
        "    print(f'stats.py:{line}: error: Name \"{name}\" is not defined  [name-defined]')\n"
        "sys.exit(bool(names))\n"
    )
    (repo / "stats.py").write_text(calling("old", 400))
    result, requests = await search(
        repo,
        lambda request: MENDED if len(request.messages) > 1 else calling("new", 300),
        check={"command": "size"},
    )
    assert result["verdict"] == "verified", result["detail"]
    assert all(f'"old_{number}"' in requests[0].text for number in range(400))
    repair = next(request for request in requests if len(request.messages) > 1)
    assert all(f'"new_{number}"' in repair.text for number in range(300))
