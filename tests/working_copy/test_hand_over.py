"""Through the real server: the patch, `mullwork apply`, the trace, and a kill."""

import json
import subprocess
import sys

import pytest

from mullwork.testing import FakeEndpoint
from serving import MULLWORK, call, eventually, over_stdio, settings

JOB = {"task": "Fix it.", "check": {"command": "test"}}


def serve(repo, endpoint, config=""):
    config += (
        f"[workspaces.'{repo.root}'.commands]\ntest.run = ['{sys.executable}', '-m', 'unittest']"
    )
    own = {"MULLWORK_WORKSPACE": str(repo.root), "TMPDIR": str(repo.scratch)}
    return settings(repo.root.parent / "home", config, **own, **endpoint.env)


def in_turn(repo, *script):
    return FakeEndpoint(lambda request: repo.reply(script[len(request.messages) // 2]))


def cli(env, *words):
    return subprocess.run([MULLWORK, *words], env=env, capture_output=True, text=True, check=False)


async def test_the_user_applies_the_patch_or_is_told_what_conflicts(repo):
    broken = (repo.root / "calc.py").read_text()
    with in_turn(repo, f"$ {repo.FIX}; echo made > new.txt; cat new.txt", "Done.") as endpoint:
        env = serve(repo, endpoint)
        async with over_stdio(env) as client:
            result = await call(client, "tree_search", **JOB)
    assert (result["verdict"], result["data"]["changed_files"]) == (
        "verified",
        ["calc.py", "new.txt"],
    )
    assert f"mullwork apply {result['run_id']}" in result["next"]
    assert "based_on" not in result["data"]
    shown = cli(env, "trace", "last").stdout
    assert "shell: sed -i" in shown and "  made\n" in shown and "+    return a - b" in shown

    repo.write("calc.py", broken.replace("# wrong", "# mine"))
    before, refused = repo.contents(), cli(env, "apply", "last")
    assert refused.returncode == 1 and "calc.py" in refused.stderr and repo.contents() == before
    repo.write("calc.py", broken)
    assert "new.txt" in cli(env, "apply", "last").stdout
    assert (repo.root / "new.txt").read_text() == "made\n"
    assert "applied already" in cli(env, "apply", "last").stdout


async def test_a_rejected_patch_is_applied_only_by_force(repo):
    reply = f"calc.py\n```\n{(repo.root / 'calc.py').read_text()}# Still wrong.\n```"
    with FakeEndpoint(reply) as endpoint:
        env = serve(repo, endpoint)
        async with over_stdio(env) as client:
            result = await call(client, "react", **JOB, edit=["calc.py"])
    assert "next" not in result and "--force" in cli(env, "apply", "last").stderr
    assert "calc.py" in cli(env, "apply", "last", "--force").stdout


async def test_a_batch_has_one_patch_to_apply(repo):
    with in_turn(repo, f"$ {repo.FIX}", "Done.") as endpoint:
        env = serve(repo, endpoint)
        async with over_stdio(env) as client:
            result = await call(client, "react", **JOB, each="*.py")
    assert result["data"]["merged"]["verdict"] == "verified" and "mullwork apply" in result["next"]
    assert cli(env, "apply", "last").stdout.endswith("(verified):\n  calc.py\n")


async def test_a_run_survives_a_kill_and_resumes_with_its_files(repo):
    first = f"$ {repo.FIX}; echo $RANDOM$RANDOM | tee once.txt"
    with in_turn(repo, first, "$ sleep 2; cat once.txt", "Done.") as endpoint:
        env = serve(repo, endpoint, "[runs]\nlease_seconds = 1\n")
        words = [MULLWORK, "run", "react", JOB["task"], "--check", json.dumps(JOB["check"])]
        with subprocess.Popen(words, env=env, stderr=subprocess.DEVNULL) as child:
            await eventually(lambda: len(endpoint.requests) == 2)
            child.kill()
        async with over_stdio(env) as client:
            [run] = (await call(client, "get_run"))["runs"]

            async def status():
                return (await call(client, "get_run", run_id=run["run_id"], wait=0))["status"]

            await eventually(lambda: _is(status(), "interrupted"))
            result = await call(client, "resume_run", run_id=run["run_id"])
    number = endpoint.requests[1].messages[-1].content
    assert result["verdict"] == "verified" and f"+{number}\n" in result["answer"]
    assert endpoint.requests[-1].messages[-1].content == number


async def _is(value, wanted):
    return await value == wanted


@pytest.mark.parametrize(("config", "calls"), [("", 75), ("[budget]\ncalls = 3\n", 3)])
async def test_the_operators_budget_holds_with_a_shell(repo, config, calls):
    def respond(request):
        return repo.reply({"path": f"f{len(request.messages)}", "old": "", "new": "x"})

    with FakeEndpoint(respond) as endpoint:
        async with over_stdio(serve(repo, endpoint, config)) as client:
            assert (await call(client, "react", **JOB))["usage"]["calls"] == calls
