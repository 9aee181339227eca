"""What runs with no edits built is kept. Shell scripts stand in for the build tools."""

import shutil

import anyio
import pytest

from mullwork.checks.command import Commands
from mullwork.core.types.task import Task
from mullwork.sandbox import Command, Sandbox, build_cache
from mullwork.workspace import Workspace
from mullwork.workspace.edits.diff import changes_of

pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
EDITS = {"stats.py": "edited"}
SHOW = "cat $GOCACHE/* $GRADLE_USER_HOME/caches/*/* 2>/dev/null"


async def run(project, script, edits=None, **settings):
    script = f"mkdir -p $GOCACHE; {script}"
    runner = project.commands("sh", "-c", script, **settings).runner("test", project.task(), {})
    return (await runner.run(changes_of(edits or {}, project.task().files))).ended.output


async def run_in(root, script, cache_mb):
    root.mkdir(exist_ok=True)
    command = Command(run=("sh", "-c", f"mkdir -p $GOCACHE; {script}"))
    commands = Commands(Workspace(root), {"build": command}, Sandbox(cache_mb=cache_mb))
    return (await commands.runner("build", Task(text=""), {}).baseline()).ended.output


async def test_a_candidate_reads_what_the_baseline_built_and_cannot_change_it(project):
    await run(project, "echo built > $GOCACHE/a")
    spoil = "cat $GOCACHE/a; echo spoilt | tee $GOCACHE/a > $GOCACHE/b"
    assert await run(project, spoil, EDITS) == "built\n"
    for edits in (EDITS, {}):
        assert await run(project, "cat $GOCACHE/?", edits) == "built\n"


async def test_neither_links_nor_gradles_stored_results_are_kept(project, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/file").write_text("canary")
    script = f"""ln -s {tmp_path}/outside/file $GOCACHE/link
    mkdir -p $GRADLE_USER_HOME/caches; cd $GRADLE_USER_HOME/caches; mkdir jars-9 build-cache-1
    ln -s {tmp_path}/outside link; echo canary > build-cache-1/result; echo built > jars-9/a"""
    await run(project, script)
    assert await run(project, SHOW) == "built\n"


async def test_after_a_kill_gos_cache_is_kept_but_not_gradles(project):
    flood = "; tail /dev/zero"
    await run(project, "echo go > $GOCACHE/a" + flood, memory_mb=50)
    gradle = "$GRADLE_USER_HOME/caches/9"
    await run(project, f"mkdir -p {gradle}; echo half > {gradle}/a" + flood, memory_mb=50)
    output = await run(project, SHOW)
    assert "go" in output and "half" not in output


async def test_the_least_recently_used_workspace_makes_room(tmp_path):
    for name in "abac":
        await run_in(tmp_path / name, f"head -c 400000 /dev/zero > $GOCACHE/{name}", 1)
    kept = [await run_in(tmp_path / name, "cd $GOCACHE; echo ?", 1) for name in "abc"]
    assert kept == ["a\n", "?\n", "c\n"]


@pytest.mark.parametrize("cache_mb", [0, 1])
async def test_a_cache_over_the_limit_is_dropped(tmp_path, cache_mb):
    for name in "ab":
        await run_in(tmp_path, f"head -c 600000 /dev/zero > $GOCACHE/{name}", cache_mb)
    assert await run_in(tmp_path, "ls $GOCACHE", cache_mb) == ""


async def test_parallel_runs_each_get_a_whole_cache(project):
    script = "ls $GOCACHE | grep -c ^f; for n in $(seq 200); do echo > $GOCACHE/f$n; done"
    await run(project, script)

    async def count():
        assert await run(project, script) == "200\n"

    async with anyio.create_task_group() as group:
        for _ in range(6):
            group.start_soon(count)


async def test_a_store_that_cannot_be_written_stops_nothing(project):
    build_cache.store_path().touch()
    assert await run(project, "echo built | tee $GOCACHE/a") == "built\n"


@pytest.mark.parametrize("moved", [False, True])
async def test_downloads_are_shared_read_only_and_credentials_are_not(
    project, tmp_path, monkeypatch, moved
):
    monkeypatch.setenv("HOME", str(tmp_path))
    gradle = tmp_path / ("elsewhere" if moved else ".gradle")
    monkeypatch.setenv("GRADLE_USER_HOME", str(gradle) if moved else "")
    dist = "wrapper/dists/gradle-9-bin/hash"
    public = [gradle / dist / "gradle-9/jar", gradle / "caches/modules-2/jar"]
    public.append(tmp_path / ".m2/wrapper/dists/jar")
    private = [gradle / "gradle.properties", gradle / "init.d/a", tmp_path / ".m2/settings.xml"]
    for path in (*public, *private, gradle / dist / "zip.lck"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("public\n" if path in public else "canary\n")
    script = f"""exec 2>/dev/null; cd $GRADLE_USER_HOME
    for f in {dist}/*/jar $GRADLE_RO_DEP_CACHE/modules-2/jar ~/.m2/wrapper/dists/jar; do
      echo spoilt > $f; cat $f
    done
    cat gradle.properties {" ".join(map(str, private))}; echo > {dist}/zip.lck && echo ok"""
    assert (await run(project, script, EDITS)).split() == ["public"] * 3 + ["ok"]
