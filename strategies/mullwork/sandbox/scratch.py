"""Scratch copies of the workspace: made for one run, removed after it, and swept after a crash.

Nothing in a copy is a way to write to the original.
"""

import os
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

import anyio
from anyio import to_thread

from mullwork.core.types.snapshot import Changes
from mullwork.core.types.task import File
from mullwork.sandbox import no_links
from mullwork.sandbox.copy_plan import CopyPlan
from mullwork.sandbox.watchdog import remove
from mullwork.workspace.edits import file_bytes
from mullwork.workspace.git import literal

_PREFIX = "mullwork-copy-"
_DAY = 86_400
_THREADS = min(4, os.cpu_count() or 1)
_POINTERS = ("bin/*", "**/site-packages/*.pth", "**/site-packages/__editable__*.py")
_MAX_POINTER_BYTES = 100_000


@asynccontextmanager
async def scratch_folder(parent: Path) -> AsyncIterator[Path]:
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-", dir=parent))
    lock = _lock(folder)
    try:
        yield folder
    finally:
        with anyio.CancelScope(shield=True):
            await to_thread.run_sync(remove, folder)
        if lock is not None:
            os.close(lock)


def sweep(parent: Path) -> None:
    """Remove the folders whose process is gone."""
    for folder in parent.glob(f"{_PREFIX}*-*"):
        with suppress(OSError, ValueError, OverflowError):
            if not folder.is_symlink() and _is_abandoned(folder):
                remove(folder)


def _is_abandoned(folder: Path) -> bool:
    status = folder.stat()
    age = time.time() - status.st_mtime
    if sys.platform == "win32":
        return age > _DAY
    # A free lock means that the owner is gone, unless the folder is too new to have been locked.
    pid = int(folder.name.removeprefix(_PREFIX).split("-")[0])
    if status.st_uid != os.getuid() or (age < 60 and _is_alive(pid)):
        return False
    lock = _lock(folder)
    if lock is not None:
        os.close(lock)
    return lock is not None


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def _lock(folder: Path) -> int | None:
    """A descriptor that holds the folder's lock until it is closed or we die."""
    if sys.platform == "win32":
        return None
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        return None
    return descriptor


def fill(
    copy: Path,
    plan: CopyPlan,
    start: tuple[Path, CopyPlan] | None,
    files: Sequence[File],
    changes: Changes,
    in_place: bool,
) -> None:
    """The project's own files come from `start`, if there is one. `files` are as they were read.

    `in_place` says that the copy will be mounted at the original's path.
    """
    source, first = start or (plan.root, plan)
    copy.mkdir()
    for folder in sorted({*first.own_folders, *plan.folders}):
        (copy / folder).mkdir(parents=True, exist_ok=True)
    copy_files(source, copy, first.own_files)
    rest = set(plan.files) - set(first.own_files)
    copy_files(plan.root, copy, sorted(filter(plan.is_extra, rest)))
    for file in (each for each in files if not each.kind):
        _write(copy / file.path, file)
    if not in_place:
        _repoint(copy, plan)
    # Links come late, so that nothing above can have been written through one.
    for path in plan.links:
        with suppress(OSError):
            _link(copy, plan, path, in_place)
    no_links.write_all(copy, {path: change.after for path, change in changes.items()})


def write_ignore_file(copy: Path, ignored: Sequence[str]) -> None:
    """Tools such as Ruff obey .gitignore only in a repository, which a check's copy is not."""
    place = copy / ".ignore"
    if ignored and not place.is_symlink() and not place.is_dir():
        with place.open("ab") as file:
            file.write(os.fsencode("".join(f"\n{literal(path)}" for path in ignored)))


def copy_files(source: Path, target: Path, paths: list[str]) -> None:
    """The folders that they go in must exist."""
    # Neighbouring files go to one thread, since a folder takes one new file at a time.
    size = len(paths) // _THREADS + 1
    shares = [paths[at : at + size] for at in range(0, len(paths), size)]
    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(partial(_copy_share, str(source), str(target)), shares))


def _copy_share(root: str, copy: str, paths: list[str]) -> None:
    for path in paths:
        with suppress(FileNotFoundError, PermissionError):
            _copy_file(f"{root}/{path}", f"{copy}/{path}")


def _copy_file(source: str, target: str) -> None:
    """Keep the mode and the time, which build tools go by."""
    if sys.platform != "linux":
        shutil.copy2(source, target)
        return
    # shutil makes three times as many system calls.
    reader = os.open(source, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        status = os.fstat(reader)
        mode = stat.S_IMODE(status.st_mode) & 0o777 | stat.S_IWUSR
        writer = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        try:
            left = status.st_size
            while left > 0 and (sent := os.sendfile(writer, reader, None, left)):
                left -= sent
            os.utime(writer, ns=(status.st_atime_ns, status.st_mtime_ns))
        finally:
            os.close(writer)
    finally:
        os.close(reader)


def _write(target: Path, file: File) -> None:
    if not file.digest and not file.text:
        target.unlink(missing_ok=True)
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(file_bytes(file, file.text))


def _repoint(copy: Path, plan: CopyPlan) -> None:
    """Make the scripts and editable installs of copied virtual environments use the copy."""
    old, new = os.fsencode(plan.root), os.fsencode(copy)
    environments = [copy / d for d in plan.dependencies if (copy / d / "pyvenv.cfg").exists()]
    for path in (p for folder in environments for glob in _POINTERS for p in folder.glob(glob)):
        if path.is_file() and path.stat().st_size < _MAX_POINTER_BYTES:
            data = path.read_bytes()
            if old in data and b"\0" not in data:
                path.write_bytes(data.replace(old, new))


def _link(copy: Path, plan: CopyPlan, path: str, in_place: bool) -> None:
    original = plan.root / path
    real = Path(os.path.realpath(original))
    if in_place:
        (copy / path).symlink_to(original.readlink())
    elif real.is_relative_to(plan.root):
        (copy / path).symlink_to(os.path.relpath(real, original.parent))
    elif real.is_file() and any(path.startswith(f"{d}/") for d in plan.dependencies):
        (copy / path).symlink_to(real)  # An environment's interpreter.
