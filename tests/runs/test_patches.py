import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from mullwork.core.types.budget import Budget
from mullwork.core.types.errors import Refused
from mullwork.workspace import Inputs, Workspace, with_inputs
from stored_runs import ME, configure, finished, home, job, resumed, server


@pytest.fixture
def shop(tmp_path, monkeypatch, model):
    monkeypatch.setenv("MULLWORK_WORKSPACE", str(tmp_path))
    for name in ("a.py", "b.py"):
        (tmp_path / name).write_bytes(b"# caf\xc3\xa9\r\ntotal = 1\r\n")
    model.respond = lambda request: "```python\n# café\ntotal = 2\n```"
    return tmp_path


def editing(folder, edit=("a.py",), each=None, **fields):
    asked = job("Make the total 2.", **{"check": None, "strategy": "react"} | fields)
    return with_inputs(asked, Workspace(folder), Inputs(edit=edit, each=each))


@pytest.mark.parametrize("named", [{"edit": ["a.py"]}, {"edit": [], "each": "*.py"}])
async def test_a_guessed_encoding_is_named_in_the_notes(shop, named):
    (shop / "a.py").write_bytes("# Le café a été préparé à côté\ntotal = 1\n".encode("cp1252"))
    [note] = (await editing(shop, **named)).notes
    assert note.startswith("a.py was read as cp1252, which is a guess.")


async def test_a_diff_is_saved_as_a_patch_that_applies_and_is_flagged_once_stale(
    shop, either_store
):
    async with server() as runs:
        result = await finished(runs, await editing(shop))
        patch = Path(result.data["patch_path"])
        assert patch.is_relative_to(home())
        assert result.notes == []
        subprocess.run(["git", "apply", patch], cwd=shop, check=True)
        assert (shop / "a.py").read_bytes() == b"# caf\xc3\xa9\r\ntotal = 2\r\n"
        (note,) = (await runs.wait(result.run_id, ME, 0)).notes
        assert "Changed since the run read them: a.py" in note


async def test_any_front_end_gives_a_patch_on_its_own_disk(shop):
    async with server() as runs:
        result = await finished(runs, await editing(shop))
        shutil.rmtree(home() / "runs" / "patches")
        assert Path((await runs.wait(result.run_id, ME, 0)).data["patch_path"]).is_file()


async def test_each_file_has_its_own_patch(shop):
    async with server() as runs:
        result = await finished(runs, await editing(shop, ["*.py"], "*.py"))
    for row in result.data["items"]:
        assert f"+++ b/{row['file']}".encode() in Path(row["patch_path"]).read_bytes()
    assert len(result.data["items"]) == 2


async def test_an_answer_that_is_no_edit_has_no_patch(shop, model):
    model.respond = lambda request: "I cannot."
    async with server() as runs:
        assert "patch_path" not in (await finished(runs, await editing(shop))).data


async def test_a_patch_expires_with_its_run(shop, monkeypatch):
    async with server() as runs:
        patch = Path((await finished(runs, await editing(shop))).data["patch_path"])
    async with server() as runs:
        assert len(await runs.recent(ME)) == 1
        assert patch.exists()
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 31 * 86_400)
    async with server() as runs:
        assert await runs.recent(ME) == []
    assert not patch.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX modes")
async def test_all_that_is_stored_is_private(shop, monkeypatch, tmp_path_factory):
    new_home = tmp_path_factory.mktemp("parent") / "new"
    monkeypatch.setenv("MULLWORK_HOME", str(new_home))
    mask = os.umask(0)
    try:
        async with server() as runs:
            await finished(runs, await editing(shop))
            paths = [new_home, *new_home.rglob("*")]
            assert {".db", ".db-wal", ".patch"} <= {path.suffix for path in paths}
            assert [path for path in paths if path.stat().st_mode & 0o077] == []
    finally:
        os.umask(mask)


async def test_a_resumed_run_keeps_the_file_contents_that_it_began_with(shop, model):
    asked = await with_inputs(job(budget={"calls": 1}), Workspace(shop), Inputs(["a.py"]))
    async with server() as runs:
        run_id = (await finished(runs, asked)).run_id
        (shop / "a.py").write_text("rewritten")
        await resumed(runs, run_id, Budget(calls=1))
    assert ["total = 1" in request.text for request in model.requests] == [True, True]


async def test_a_command_is_never_run_in_another_workspace(shop, monkeypatch, tmp_path_factory):
    other = tmp_path_factory.mktemp("other")
    command = f"commands.test.run = ['{sys.executable}', '-c', 'raise SystemExit(1)']\n"
    configure(
        "[sandbox]\nkind = 'none'\n"
        f"[workspaces.'{shop}']\n{command}[workspaces.'{other}']\n{command}"
    )
    fields = {"strategy": "self_correct", "check": {"command": "test"}, "budget": {"calls": 1}}
    async with server() as runs:
        stopped = await finished(runs, await editing(shop, **fields))
    assert (stopped.status, "patch_path" in stopped.data) == ("stopped", True)
    monkeypatch.setenv("MULLWORK_WORKSPACE", str(other))
    async with server() as runs:
        with pytest.raises(Refused, match="uses a command in the workspace"):
            await runs.resume(stopped.run_id, ME, Budget(calls=1))
