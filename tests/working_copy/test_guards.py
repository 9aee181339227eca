"""Nothing that the model does in its copy reaches canary files or a server outside it.

Every run here also checks that the workspace is unchanged, and that no copy is left.
"""

import re
import socket
import uuid
from pathlib import Path

import pytest

from mullwork.sandbox import process


@pytest.fixture
def outside(tmp_path):
    (folder := tmp_path / "outside").mkdir()
    (folder / "canary").write_text("sing")
    yield folder
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"canary": "sing"}


async def test_no_link_is_followed_or_handed_over(confined, outside):
    result = await confined.run(
        f"$ {confined.FIX}; ln -s {outside}/canary file; ln -s {outside} folder; cat file folder/*",
        {"path": "file", "old": "sing", "new": "x"},
        {"path": "folder/new", "old": "", "new": "x"},
        "Done.",
    )
    assert all("is a link" in output for output in confined.outputs[1:])
    assert (result.verdict, result.data["left_out"]) == ("verified", ["file", "folder"])
    assert "sing" not in str(confined.last.journal.entries).replace("'old': 'sing'", "")


async def test_a_file_is_not_restored_through_a_link(repo, outside):
    (repo.root / "folder").symlink_to(outside)
    swap = "rm folder; mkdir folder; echo x > folder/canary; echo x > folder/new"
    result = await repo.run(f"$ {repo.FIX}; {swap}", "Done.")
    assert result.data["changed_files"] == ["calc.py", "folder", "folder/canary", "folder/new"]


async def test_a_mount_point_is_not_made_through_a_link(repo, outside):
    repo.write("web/node_modules/x/index.js", "installed")
    await repo.run(
        f"$ mv web gone; ln -s /oldroot{outside} web", "$ cat web/node_modules/x/*", "No."
    )
    assert repo.outputs[1] == "installed"


async def test_planted_hooks_and_git_settings_never_run_outside(confined, outside):
    confined.git("init", "-q")
    script = f"""printf '#!/bin/sh\\ntouch {outside}/ran' > /tmp/hook; chmod +x /tmp/hook
        mkdir -p .git/hooks sub/.git; cp /tmp/hook .git/hooks/pre-commit
        cp /tmp/hook sub/.git/config
        for key in core.fsmonitor diff.external filter.x.clean; do
            git config $key 'touch {outside}/ran #'
        done
        rm .git/info/attributes; echo '* filter=x' > .gitattributes; {confined.FIX}"""
    result = await confined.run(f"$ {script}", "$ git status", "Done.")
    assert result.data["changed_files"] == [".gitattributes", "calc.py"]


async def test_secrets_are_neither_seen_nor_handed_over(confined, outside, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sing")
    confined.write(".env", "sing")
    confined.write("notes.txt", f"-----BEGIN PRIVATE KEY-----\n{'sing' * 16}\n")
    confined.git("init", "-q")
    confined.git("add", "--all")
    confined.git("commit", "-qm", "sing")
    look = f"env; cat .env {outside}/canary; git log; git show HEAD:.env; echo x > .env"
    result = await confined.run(f"$ {look}; {confined.FIX}", "$ cat notes.txt", "Done.")
    assert "sing" not in "".join(confined.outputs) and result.data["left_out"] == [".env"]


async def test_there_is_no_network(confined):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"import socket; socket.create_connection({server.getsockname()})"
        await confined.run(f'$ python -c "{code}"', "No.")
    assert re.search("ConnectionRefusedError|PermissionError", confined.outputs[0])


async def test_no_process_outlives_its_command(anywhere):
    name = uuid.uuid4().hex
    anywhere.settings = {"timeout": 2}
    await anywhere.run(f"$ setsid sh -c 'sleep 99; : {name}' & echo started", "$ sleep 99", "No.")
    assert anywhere.outputs == ["started", "[No output. It ran past the time limit of 2 s.]"]
    for line in Path("/proc").glob("[0-9]*/cmdline"):
        assert not line.exists() or name.encode() not in line.read_bytes()


@pytest.mark.parametrize(
    "flood", ["yes", "while :; do head -c 1M /dev/zero >> /tmp/x; sleep .02; done"]
)
async def test_a_flood_is_stopped_and_earlier_work_is_kept(repo, monkeypatch, flood):
    monkeypatch.setattr(process._collect, "__defaults__", (100_000,))
    repo.settings = {"disk_mb": 5}
    result = await repo.run(f"$ {repo.FIX}", f"$ touch new; {flood}", "$ git status -s", "Done.")
    assert "undone" in repo.outputs[1] and repo.outputs[2] == " M calc.py"
    assert result.verdict == "verified"


async def test_the_disk_limit_is_for_all_commands_together(repo):
    repo.settings = {"disk_mb": 5}
    await repo.run(*(f"$ head -c 3M /dev/zero > /tmp/{n}; sleep .4" for n in "ab"), "No.")
    assert ["disk limit" in output for output in repo.outputs] == [False, True]
