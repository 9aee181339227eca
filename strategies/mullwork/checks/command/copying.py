"""Filling a scratch copy. Nothing in it is a way to write to the original."""

import os
import shutil
import stat
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from mullwork.checks.command.survey import Survey
from mullwork.core.types.task import File
from mullwork.workspace.edits import file_bytes

_THREADS = min(4, os.cpu_count() or 1)
_POINTERS = ("bin/*", "**/site-packages/*.pth", "**/site-packages/__editable__*.py")
_MAX_POINTER_BYTES = 100_000


def fill(
    copy: Path, survey: Survey, files: Sequence[File], edits: Mapping[str, str], in_place: bool
) -> None:
    """`in_place` says that the copy will be mounted at the original's path."""
    copy.mkdir()
    for folder in survey.folders:
        (copy / folder).mkdir()
    # Neighbouring files go to one thread, since a folder takes one new file at a time.
    size = len(survey.files) // _THREADS + 1
    shares = [survey.files[at : at + size] for at in range(0, len(survey.files), size)]
    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(partial(_copy_files, str(survey.root), str(copy)), shares))
    for file in files:
        _write(copy / file.path, file, edits.get(file.path))
    if not in_place:
        _repoint(copy, survey)
    # Links come last, so that nothing above can have been written through one.
    for path in survey.links:
        with suppress(OSError):
            _link(copy, survey, path, in_place)


def _copy_files(root: str, copy: str, paths: list[str]) -> None:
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


def _write(target: Path, file: File, edited: str | None) -> None:
    """Put a task's file as it was when the run began, or as the candidate has it."""
    if edited is None and not file.digest and not file.text:
        target.unlink(missing_ok=True)
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(file_bytes(file, file.text if edited is None else edited))


def _repoint(copy: Path, survey: Survey) -> None:
    """Make the scripts and editable installs of copied virtual environments use the copy."""
    old, new = os.fsencode(survey.root), os.fsencode(copy)
    environments = [copy / d for d in survey.dependencies if (copy / d / "pyvenv.cfg").exists()]
    for path in (p for folder in environments for glob in _POINTERS for p in folder.glob(glob)):
        if path.is_file() and path.stat().st_size < _MAX_POINTER_BYTES:
            data = path.read_bytes()
            if old in data and b"\0" not in data:
                path.write_bytes(data.replace(old, new))


def _link(copy: Path, survey: Survey, path: str, in_place: bool) -> None:
    original = survey.root / path
    real = Path(os.path.realpath(original))
    if in_place:
        (copy / path).symlink_to(original.readlink())
    elif real.is_relative_to(survey.root):
        (copy / path).symlink_to(os.path.relpath(real, original.parent))
    elif real.is_file() and any(path.startswith(f"{d}/") for d in survey.dependencies):
        (copy / path).symlink_to(real)  # An environment's interpreter.
