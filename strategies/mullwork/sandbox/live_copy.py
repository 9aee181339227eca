"""One working copy on disk, and what the local tools do in it."""

import os
import posixpath
import shutil
from dataclasses import replace
from pathlib import Path

from anyio import to_thread

from mullwork.core.types.errors import Refused, ToolError
from mullwork.core.types.snapshot import Content, Snapshot
from mullwork.sandbox import no_links
from mullwork.sandbox.origin import Origin
from mullwork.sandbox.process import RunSlots, run_watched
from mullwork.sandbox.session import SandboxSession
from mullwork.sandbox.shell_output import shown
from mullwork.sandbox.tracking import Tracker
from mullwork.sandbox.watchdog import disk_use
from mullwork.workspace.edits.replacing import replace_once
from mullwork.workspace.reading import MAX_FILE_BYTES

_SHELL = 'PATH=$1$PATH; exec "$(command -v bash || echo sh)" -c "$2"'
"""Models write for bash. A wrapper's PATH is known only inside it."""
_ENV = {
    # A container's user may not be the copy's owner.
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": "safe.directory",
    "GIT_CONFIG_VALUE_0": "*",
    "GIT_EDITOR": "true",
}


class CopyLost(Exception):
    """A command broke a limit that leaves its folder unusable. It holds the text for the model."""


class LiveCopy:
    """Making one blocks on the disk."""

    def __init__(
        self, folder: Path, session: SandboxSession, origin: Origin, slots: RunSlots, at: Snapshot
    ) -> None:
        self.folder = folder
        self._session = session
        self._origin = origin
        self._slots = slots
        copy = session.fill(folder, at.changes, origin.start)
        shutil.copytree(origin.git_dir, copy.path / ".git", dirs_exist_ok=True)
        no_links.write_all(folder, at.others)
        # Unlike a check's, this copy is used again, so bytecode is worth keeping.
        env = {name: text for name, text in copy.env.items() if name != "PYTHONDONTWRITEBYTECODE"}
        self._copy = replace(copy, env=env | _ENV)
        self._has_stale_index = any(path.startswith("copy/.git/") for path in at.others)
        self._disk_at_first: int | None = None
        self.tracker = Tracker(folder, origin)

    async def exec(self, command: str) -> str:
        session = self._session
        if self._has_stale_index:
            command, self._has_stale_index = f"git reset -q 2>/dev/null; {command}", False
        if self._disk_at_first is None:
            self._disk_at_first = await to_thread.run_sync(disk_use, str(self.folder))
        argv = ["sh", "-c", _SHELL, "sh", session.program_folder, command]
        call = await to_thread.run_sync(session.invocation, self.folder, self._copy, (), argv)
        async with self._slots.hold():
            ended = await run_watched(
                call, session.command, self._copy.path, self.folder, self._disk_at_first
            )
        if ended.error:
            raise ToolError(f"The command could not run: {ended.error}")
        if ended.filled_disk or not self._copy.path.is_dir():
            raise CopyLost(shown(ended))
        return shown(ended)

    async def edit(self, path: str, old: str, new: str) -> str:
        try:
            return await to_thread.run_sync(self._edit, self._relative(path), old, new)
        except Refused as refusal:
            raise ToolError(str(refusal)) from None
        except OSError as error:
            raise ToolError(f"{path} cannot be written ({error.strerror}).") from None

    def _edit(self, path: str, old: str, new: str) -> str:
        top = self._copy.path
        if link := no_links.first_link(top, path):
            raise ToolError(f"{link.relative_to(top)} is a link. Give the real path.")
        place = top / path
        if any(parent.is_file() for parent in place.parents):
            raise ToolError(f"{path} cannot be made: part of that path is a file.")
        if os.path.lexists(place) and not (
            place.is_file() and place.stat().st_size < MAX_FILE_BYTES
        ):
            raise ToolError(f"{path} is not a regular file of under {MAX_FILE_BYTES:,} bytes.")
        data, said = replace_once(
            path, no_links.read(place).data if place.exists() else None, old, new
        )
        no_links.write(top, path, Content.of(data).model_copy(update={"kind": None}))
        self.tracker.forget(path)
        return said

    def _relative(self, given: str) -> str:
        path = posixpath.normpath(given.strip())
        for top in (self._session.root, self._copy.path):
            path = path.removeprefix(f"{top.as_posix()}/")
        if (
            path.startswith("/")
            or path.split("/")[0] in (".", "..")
            or {"\0", "\\", ":"} & set(path)
        ):
            raise ToolError(f"{given} is not a file in the repository. Use the shell for others.")
        if any(f"{path}/".startswith(f"{each}/") for each in self._origin.untracked):
            raise ToolError(f"{path} is installed or shared, and cannot be changed.")
        return path
