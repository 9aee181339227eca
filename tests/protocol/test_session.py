"""The workspace follows the folder in which the user works."""

import json
import os
import re
import shutil
import subprocess
import sys
import venv
from contextlib import asynccontextmanager

import pytest
import tomlkit
from mcp import Client, StdioServerParameters, types

from mullwork.testing import FakeEndpoint
from mullwork_server.config import parse_config
from mullwork_server.config.workspaces import place
from serving import MULLWORK, call, refusal, settings

READ = {"task": "Read.", "files": ["name.txt"]}


def git(folder, *words):
    who = ["-c", "user.name=a", "-c", "user.email=a@a.test"]
    subprocess.run(["git", *who, *map(str, words)], cwd=folder, check=True, capture_output=True)


def repository(folder):
    (folder / "lib").mkdir(parents=True)
    (folder / "name.txt").write_text(f"<{folder.name}>")
    (folder / "lib/shop.py").write_text("OK = False\n")
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "start")
    return folder


def worktree(main, folder):
    git(main, "worktree", "add", "--detach", folder)
    (folder / "name.txt").write_text(f"<{folder.name}>")
    return folder


def config_of(*folders, run=("true",)):
    tables = {str(folder): {"commands": {"test": {"run": list(run)}}} for folder in folders}
    return tomlkit.dumps({"workspaces": tables})


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop")


@pytest.fixture
def start(tmp_path):
    """A server whose model says which project's file it was shown, or else edits one."""

    def respond(request):
        seen = re.search(r"<(shop|other|tree)>", request.text)
        return seen[1] if seen else "lib/shop.py\n```python\nOK = True\n```"

    @asynccontextmanager
    async def start(folder, config, roots=None, **variables):
        async def list_roots(_):
            return types.ListRootsResult(roots=[types.Root(uri=root.as_uri()) for root in roots])

        env = settings(tmp_path / "home", config, **endpoint.env, **variables)
        launch = StdioServerParameters(command=MULLWORK, args=["serve"], env=env, cwd=folder)
        offered = {"mode": "legacy", "list_roots_callback": list_roots} if roots else {}
        async with Client(launch, **offered) as client:
            yield client

    with FakeEndpoint(respond) as endpoint:
        yield start


async def test_each_result_that_used_the_workspace_names_it(start, shop, tmp_path):
    other = repository(tmp_path / "other")
    async with start(other / "lib", config_of(shop, other)) as client:
        result = await call(client, "react", **READ)
        assert (result["answer"], result["workspace"], result["notes"]) == ("other", str(other), [])
        assert await call(client, "get_run", run_id=result["run_id"]) == result
        assert (await call(client, "react", task="Look.", tools=["files"]))["workspace"]
        assert "workspace" not in await call(client, "react", task="Think.")


async def test_roots_are_followed_if_the_server_started_elsewhere(start, shop, tmp_path):
    other = repository(tmp_path / "a folder" / "other")
    (plain := tmp_path / "notes").mkdir()
    async with start(shop, config_of(shop, other), roots=[plain, other]) as client:
        assert (await call(client, "react", **READ))["answer"] == "other"


async def test_a_pin_that_is_not_the_sessions_folder_is_warned_of(start, shop, tmp_path):
    tree = worktree(shop, shop / "trees" / "tree")
    async with start(tree, config_of(shop), MULLWORK_WORKSPACE=str(shop)) as client:
        result = await call(client, "react", **READ)
        assert (result["answer"], result["workspace"]) == ("shop", str(shop))
        assert f"session is in {tree}" in result["notes"][0]
        assert result["notes"][0] in client.instructions


async def test_a_new_folder_is_refused_with_the_command_that_adds_it(start, shop, tmp_path):
    other = repository(tmp_path / "Zoë's" / "other")
    config = '[models.m]\nmodel = "fake"\n' + config_of(shop)
    async with start(other, config) as client:
        message = await refusal(client, "react", **READ)
        assert await refusal(client, "react", task="Fix.", check={"command": "test"}) == message
    env = os.environ | {"MULLWORK_LOCAL_URLS": "", "OPENAI_BASE_URL": "http://127.0.0.1:1"}
    subprocess.run(message.partition("server: ")[2], shell=True, env=env, check=True)
    async with start(other, (tmp_path / "home/config.toml").read_text()) as client:
        assert (await call(client, "react", **READ))["answer"] == "other"


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
@pytest.mark.parametrize(
    ("kind", "where"), [("bubblewrap", ".venv"), ("nono", ".venv"), ("bubblewrap", "../outside")]
)
async def test_a_worktree_borrows_the_environment_and_tests_its_own_code(start, shop, kind, where):
    tree = worktree(shop, shop / "trees" / "tree")
    venv.create(environment := (shop / where).resolve(), symlinks=True)
    (next(environment.glob("lib/*/site-packages")) / "shop.pth").write_text(f"{shop}/lib\n")
    python = f"{where if where == '.venv' else environment}/bin/python"
    config = config_of(shop, run=(python, "-c", "import shop; assert shop.OK"))
    async with start(tree, f'{config}\n[sandbox]\nkind = "{kind}"') as client:
        job = {"task": "Fix.", "edit": ["lib/shop.py"], "check": {"command": "test"}}
        result = await call(client, "self_correct", **job)
    assert (result["verdict"], result["workspace"]) == ("verified", str(tree))


def placed(session, *configured, **more):
    return place(parse_config(config_of(*configured, **more), session / "none.toml"), session)


def test_a_worktree_gets_the_commands_of_the_same_place_in_its_repository(shop, tmp_path):
    tree = worktree(shop, tmp_path / "tree")
    found = placed(tree / "lib", shop, run=(sys.executable, f"{shop}/run.py"))
    assert (found.folder, found.commands["test"].run[1]) == (tree, f"{tree}/run.py")
    assert placed(tree / "lib", shop / "lib").folder == tree / "lib"
    assert placed(tree, shop / "lib").folder is None
    assert placed(shop, tree).folder == shop


def test_a_folder_that_only_claims_to_be_a_worktree_is_refused(shop, tmp_path):
    tree, fake = worktree(shop, tmp_path / "tree"), tmp_path / "fake"
    fake.mkdir()
    for claim in ((tree / ".git").read_text(), f"gitdir: {shop}/.git"):
        (fake / ".git").write_text(claim)
        assert placed(fake, shop).folder is None


@pytest.mark.parametrize("pin", [".", "lib", ".."])
def test_a_pin_may_be_a_part_of_the_project_or_hold_it(shop, monkeypatch, pin):
    monkeypatch.setenv("MULLWORK_WORKSPACE", str(shop / pin))
    assert placed(shop).project is None


async def test_the_default_wait_can_be_set(start, shop):
    async with start(shop, "[runs]\nwait = 0") as client:
        for tool in (await client.list_tools()).tools:
            assert '"default": 45' not in json.dumps(tool.input_schema)
        assert (await call(client, "react", task="Think."))["status"] == "running"
