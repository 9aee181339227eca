"""The sandbox's isolation and limits, tried on canary files and loopback servers set up here."""

import os
import shutil
import socket
import subprocess
import sys
import uuid
import venv
from contextlib import suppress
from pathlib import Path

import anyio
import pytest

from mullwork.core.types.check import Candidate
from mullwork.core.types.errors import Refused
from mullwork.core.types.task import Task
from mullwork.sandbox import Sandbox, bubblewrap

NO_TASK = Task(text="")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these read /proc")


async def test_secrets_and_files_outside_cannot_be_read(confined, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "canary")
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "outside.txt").write_text("canary")
    (confined.root / "link").symlink_to(tmp_path / "outside.txt")
    secrets = [".env", "deep/.env.local", "tls.key", ".git/config", "node_modules/x/.env"]
    secrets.append("node_modules/.env")
    for name in secrets:
        confined.write(name, "canary")
    script = f"cat stats.py link ../outside.txt ~/outside.txt {' '.join(secrets)}"
    script += "; env | grep SHOP; false"
    checker = confined.checker("sh", "-c", script, env={"SHOP_MODE": "given"})
    output = (await checker.baseline()).output
    assert "def total" in output and "given" in output and "canary" not in output


async def test_readable_shows_a_path_but_does_not_let_it_be_written(confined, tmp_path):
    data = tmp_path / "data.txt"
    data.write_text("shared")
    script = f"echo x > {data}; cat {data}"
    result = await confined.check("", "sh", "-c", script, readable=[str(data)])
    assert result.data["output"].endswith("shared") and data.read_text() == "shared"


async def test_nothing_in_the_copy_leads_to_the_original(anywhere, tmp_path):
    anywhere.write("node_modules/x/index.js", "original")
    (anywhere.root / "absolute").symlink_to(anywhere.root / "README.md")
    (anywhere.root / "up").symlink_to(tmp_path)
    before = anywhere.snapshot()
    targets = "README.md absolute up/shop/README.md node_modules/x/index.js new.txt"
    script = f"for f in {targets}; do echo x >> $f; done; mkdir -p a/b; chmod 0 a; cat new.txt"
    assert (await anywhere.check("", "sh", "-c", script)).data["output"].endswith("x")
    assert (anywhere.snapshot(), anywhere.leftovers()) == (before, [])


async def test_a_tool_can_add_its_cache_to_node_modules(confined):
    confined.write("node_modules/.store/x/index.js", "installed")
    (confined.root / "node_modules/x").symlink_to(".store/x")
    before = confined.snapshot()
    script = "cd node_modules && mkdir .vite-temp && test -L x && cat x/*; false"
    assert (await confined.checker("sh", "-c", script).baseline()).output.strip() == "installed"
    assert confined.snapshot() == before


async def test_a_file_outside_cannot_be_written(confined, tmp_path):
    canary = tmp_path / "canary"
    canary.write_text("whole")
    await confined.check("", "sh", "-c", f"echo broken > {canary}; touch {tmp_path}/new")
    assert canary.read_text() == "whole" and not (tmp_path / "new").exists()


@pytest.mark.parametrize("where", ["tcp", "abstract", "shop/s", "shop/node_modules/s", "open/s"])
async def test_no_server_can_be_reached(confined, tmp_path, where):
    family = socket.AF_INET if where == "tcp" else socket.AF_UNIX
    (tmp_path / where).parent.mkdir(exist_ok=True)
    special = {"tcp": ("127.0.0.1", 0), "abstract": f"\0{uuid.uuid4()}"}
    with socket.socket(family) as server:
        server.bind(special.get(where, str(tmp_path / where)))
        server.listen()
        code = f"import socket; socket.socket({int(family)}).connect({server.getsockname()!r})"
        subprocess.run([sys.executable, "-c", code], check=True)
        result = await confined.python(code, readable=[str(tmp_path / "open")])
    assert result.outcome == "failed" and "Errno" in result.feedback


async def test_no_datagram_is_sent(confined):
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.setblocking(False)
        send = f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {server.getsockname()})"
        await confined.python(f"import socket; {send}")
        with pytest.raises(BlockingIOError):
            server.recv(1)
        exec(send)
        assert server.recv(1) == b"x"


async def test_another_process_keeps_its_environment(confined):
    with subprocess.Popen(["sleep", "60"], env={"SHOP_TOKEN": "canary"}) as other:
        script = f"cat /proc/{other.pid}/environ stats.py; false"
        output = (await confined.checker("sh", "-c", script).baseline()).output
        other.kill()
    assert "def total" in output and "canary" not in output


async def test_the_copy_cannot_be_swapped_for_a_link(confined, tmp_path):
    script = f'c=$PWD; cd /; rm -rf "$c"; ln -sT {tmp_path} "$c"; test -L "$c" || echo kept; false'
    assert (await confined.checker("sh", "-c", script).baseline()).output.strip().endswith("kept")


@pytest.mark.parametrize("pointer", ["folder", "finder", "hidden"])
async def test_an_editable_install_outside_never_tests_the_original(confined, tmp_path, pointer):
    """The original passes and the edit does not. All around the workspace is readable."""
    lib, environment = confined.root / "lib", tmp_path / "environment"
    confined.write("lib/shop/__init__.py", "OK = True\n")
    venv.create(environment, symlinks=True)
    site = next(environment.glob("lib/*/site-packages"))
    (site / "__editable___shop_finder.py").write_text(
        f"import os, sys; sys.path.append(os.path.dirname('{lib}/shop'))" * (pointer == "finder")
    )
    lines = {
        "folder": str(lib),
        "finder": "import __editable___shop_finder",
        "hidden": f"import sys; sys.path.append({str(lib)[::-1]!r}[::-1])",
    }
    (site / "shop.pth").write_text(lines[pointer])
    run = (str(environment / "bin/python"), "-c", "import shop; assert shop.OK, 'the edit'")
    edit = {"edit": "lib/shop/__init__.py", "readable": [str(tmp_path)]}
    result = await confined.check("OK = False\n", *run, **edit)
    cannot_follow = (confined.sandbox.kind, pointer) == ("nono", "hidden")
    assert result.outcome == "failed"
    assert ("No module named" if cannot_follow else "Error: the edit") in result.data["output"]


@pytest.mark.parametrize(
    ("where", "source"), [("shop/.venv", "src"), ("environment", "packages/till/python")]
)
async def test_an_installed_copy_is_never_tested_for_the_edit(confined, tmp_path, where, source):
    for checkout in (".", ".trees/other"):
        confined.write(f"{checkout}/pyproject.toml", "")
        confined.write(f"{checkout}/packages/till/pyproject.toml", "")
        confined.write(f"{checkout}/{source}/till/__init__.py", "OK = True\n")
    venv.create(tmp_path / where, symlinks=True)
    site = next((tmp_path / where).glob("lib/*/site-packages"))
    shutil.copytree(confined.root / source / "till", site / "till")
    run = (f"{tmp_path / where}/bin/python", "-c", "import till; assert till.OK, 'the edit'")
    edit = {"edit": f"{source}/till/__init__.py", "env": {"PYTHONPATH": "helpers"}}
    result = await confined.check("OK = False\n", *run, **edit)
    assert "Error: the edit" in result.data["output"]


async def test_a_large_environment_that_ignores_itself_is_whole(confined):
    """uv puts a .gitignore in it, so git lists each of its folders as ignored."""
    subprocess.run(["git", "init", "-q"], cwd=confined.root, check=True)
    venv.create(confined.root / ".venv", symlinks=True)
    confined.write(".venv/.gitignore", "*")
    site = next(confined.root.glob(".venv/lib/*/site-packages"))
    for number in range(1100):
        (site / f"m{number}.py").touch()
    checker = confined.checker(".venv/bin/python", "-c", "import m1099; exit('found')")
    assert (await checker.baseline()).output.strip() == "found"


async def test_nono_stands_in_for_a_bubblewrap_that_apparmor_blocks(project, tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: Permission denied' >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    (tmp_path / "switch").write_text("1\n")
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(bubblewrap, "APPARMOR_SWITCH", tmp_path / "switch")
    with pytest.raises(Refused, match=rf"(?s)Permission denied.*{tmp_path}/bwrap.*apparmor_parser"):
        await project.commands().probe()
    project.sandbox = Sandbox()
    assert await project.commands().probe() == "nono works"


@pytest.mark.parametrize(
    ("code", "limit"),
    [
        ("while True: print('x' * 100_000)", "printed over"),
        ("import time; a = b'x' * 200_000_000; time.sleep(60)", "memory limit of 100 MB"),
    ],
)
async def test_floods_are_stopped(confined, code, limit):
    result = await confined.python(code, memory_mb=100)
    assert result.outcome == "failed" and limit in result.summary
    assert len(result.feedback) + len(result.data["output"]) < 5_000
    assert confined.leftovers() == []


@pytest.mark.parametrize(
    "write",
    [
        "for n in 'abcd': open(n, 'wb').write(chunk)",
        "for n in 'abcd': tempfile.NamedTemporaryFile(delete=False).write(chunk)",
        "held = tempfile.TemporaryFile(); held.write(chunk * 4)",
        "for n in range(600): open(str(n), 'w')",
    ],
)
async def test_what_a_command_writes_is_limited_in_all(anywhere, write):
    if anywhere.sandbox.kind == "wrapper" and "Named" in write:
        pytest.skip("a wrapper's /tmp is its own")
    code = f"import tempfile, time\nchunk = b'x' * 700_000\n{write}\ntime.sleep(60)"
    runner = anywhere.commands(sys.executable, "-c", code, disk_mb=2).runner("test", NO_TASK, {})
    assert (await runner.baseline()).ended.limit == "wrote over the disk limit of 2 MB"
    assert anywhere.leftovers() == []


async def test_the_copy_links_and_holes_do_not_count_as_written(project):
    project.write("data", "x" * 3_000_000)
    script = "ln data hard; ln -s /usr soft; truncate -s 100M holes; sleep 0.5"
    runner = project.commands("sh", "-c", script, disk_mb=2).runner("test", NO_TASK, {})
    assert (await runner.baseline()).ended.succeeded


@pytest.mark.parametrize(
    ("marker", "folder", "megabytes", "writable", "seen"),
    [
        ("pom.xml", "target", 60, (), "old wrote"),
        ("app/build.gradle.kts", "app/build", 60, (), "old wrote"),
        ("build.gradle", ".gradle", 60, (), "old wrote"),
        ("pom.xml", "target", 600, (), "wrote"),
        ("Makefile", "build", 60, (), "old"),
        ("Makefile", "build", 60, ("build",), "old wrote"),
    ],
)
async def test_a_build_can_write_to_its_large_output(
    project, marker, folder, megabytes, writable, seen
):
    subprocess.run(["git", "init", "-q", project.root], check=True)
    for name, text in {marker: "", ".gitignore": folder, f"{folder}/old": "old "}.items():
        project.write(name, text)
    with (project.root / folder / "all.jar").open("wb") as jar:
        jar.truncate(megabytes * 10**6)
    script = f"exec 2>&-; mkdir -p {folder}; cd {folder}; cat old; echo > all.jar && echo wrote"
    runner = project.commands("sh", "-c", script, writable=writable).runner("test", NO_TASK, {})
    assert (await runner.baseline()).ended.output.strip() == seen


def sleepers(mark):
    found = 0
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += path.read_bytes() == f"sleep\0{mark}\0".encode()
    return found


def daemon_script():
    mark = f"300.{uuid.uuid4().int % 10**9}"
    return mark, f"(setsid sleep {mark} &); sleep {mark}"


async def until(condition):
    with anyio.fail_after(60):
        while not condition():
            await anyio.sleep(0.02)


async def test_the_time_limit_kills_the_whole_tree(anywhere):
    mark, script = daemon_script()
    result = await anywhere.check("", "sh", "-c", script, timeout=0.4)
    assert result.outcome == "failed" and "time limit" in result.summary
    assert (sleepers(mark), anywhere.leftovers()) == (0, [])


async def test_cancelling_kills_the_whole_tree(anywhere):
    mark, script = daemon_script()
    checker = anywhere.checker("sh", "-c", script)
    async with anyio.create_task_group() as group:
        group.start_soon(checker.baseline)
        await until(lambda: sleepers(mark) == 2)
        group.cancel_scope.cancel()
    assert (sleepers(mark), anywhere.leftovers()) == (0, [])


async def test_a_wrapper_is_told_to_stop_what_it_started(project, tmp_path):
    stop = ("touch", f"{tmp_path}/stopped-{{name}}")
    project.sandbox = Sandbox(kind="wrapper", wrapper=("env",), stop=stop)
    await project.commands("sleep", "60", timeout=0.1).measure(
        "test", project.task(), Candidate("")
    )
    assert len(list(tmp_path.glob("stopped-mullwork-copy-*"))) == 1


OWNER = """
import anyio, sys
from pathlib import Path
from mullwork.checks.command import Commands
from mullwork.sandbox import Command, Sandbox
from mullwork.core.types.check import Candidate
from mullwork.core.types.task import Task
from mullwork.workspace import Workspace
root, scratch, sandbox, script = sys.argv[1:]
commands = {"c": Command(run=["sh", "-c", script])}
sandbox = Sandbox.model_validate_json(sandbox)
commands = Commands(Workspace(Path(root)), commands, sandbox, Path(scratch))
anyio.run(commands.measure, "c", Task(text=""), Candidate(""))
"""


async def test_nothing_is_left_when_we_are_killed(anywhere):
    anywhere.checker()
    mark, script = daemon_script()
    given = [anywhere.root, anywhere.scratch, anywhere.sandbox.model_dump_json(), script]
    with subprocess.Popen([sys.executable, "-c", OWNER, *given]) as owner:
        try:
            await until(lambda: sleepers(mark) == 2)
        finally:
            owner.kill()
    await until(lambda: (sleepers(mark), anywhere.leftovers()) == (0, []))
    assert owner.returncode == -9


async def test_a_dead_process_s_copy_is_swept_and_nothing_else(project):
    with subprocess.Popen(["true"]) as dead:
        pass
    for name in (f"mullwork-copy-{dead.pid}-x/copy", "other"):
        (project.scratch / name).mkdir(parents=True)
    await project.checker("true").baseline()
    assert [path.name for path in project.leftovers()] == ["other"]
