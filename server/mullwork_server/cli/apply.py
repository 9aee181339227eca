"""`mullwork apply`: the one command that changes the user's files."""

from pathlib import Path

import anyio
import click

from mullwork.core.result import Result
from mullwork.core.types.errors import MullworkError, Refused
from mullwork.workspace import git
from mullwork_server.runs.patches import STALE
from mullwork_server.runs.service import open_runs
from mullwork_server.runs.settings import Caller
from mullwork_server.services import open_services
from mullwork_server.terminal.arguments import run_id_for
from mullwork_server.terminal.sanitize import sanitize, sanitize_line


@click.command("apply")
@click.argument("run")
@click.option("--force", is_flag=True, help="Apply a patch that failed its check.")
def command(run: str, force: bool) -> None:
    """Apply a run's patch to its workspace: all of it, or else none.

    RUN is an id, the start of one, or `last`.
    """
    result, workspace = anyio.run(_load, run)
    if result.status == "running":
        raise Refused("That run has not ended yet.")
    if "patch_path" not in result.data or workspace is None:
        raise Refused("That run has no single patch. `mullwork trace` shows what it did.")
    checked = result.data.get("merged") or result.model_dump()
    if checked["verdict"] == "rejected" and not force:
        raise Refused(f"That patch was rejected ({checked['detail']}). --force applies it anyway.")
    root, patch = Path(workspace), Path(result.data["patch_path"]).read_bytes()
    if not root.is_dir():
        raise Refused(f"The run's workspace, {root}, is not on this machine.")
    stale = [note for note in result.notes if note.startswith(STALE)]
    has_changed = stale or _apply(root, patch, "--check")
    if has_changed and not _apply(root, patch, "--check", "--reverse"):
        click.echo("That patch is applied already.")
        return
    if conflicts := _apply(root, patch):
        raise MullworkError(
            f"Nothing was changed. The patch conflicts with your files:\n{conflicts}"
        )
    click.echo(sanitize(f"Applied to {root} ({checked['verdict']}):"))
    for path in result.data.get("changed_files", ()):
        click.echo(f"  {sanitize_line(path)}")
    if stale:
        click.echo("Some files had changed since the run, so run your tests again.", err=True)


def _apply(root: Path, patch: bytes, *options: str) -> str:
    """What git says if it fails. The user's settings must not alter what was checked."""
    exact = ("-p1", "--whitespace=nowarn", "--no-ignore-whitespace")
    done = git.in_workspace(root, "apply", *exact, *options, given=patch)
    return (done.stderr.decode(errors="replace").strip() or "git failed") if done.returncode else ""


async def _load(run: str) -> tuple[Result, str | None]:
    async with open_services() as services, open_runs(services) as runs:
        run_id = await run_id_for(runs, run)
        return await runs.wait(run_id, Caller(), 0), await runs.workspace_of(run_id, Caller())
