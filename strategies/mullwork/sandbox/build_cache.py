"""Keeping what Go and Gradle built for a workspace, so that later runs start warm.

Only a run with no edits is kept, and every run gets its own copy. So nothing that a candidate
writes is ever read by another run, or by the user's own tools.
"""

import hashlib
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from mullwork.sandbox.scratch import copy_files
from mullwork.sandbox.watchdog import remove

_KEPT = ("go/", "gradle/caches/")
# It holds test results, and a stored result would confirm nothing.
_NOT_KEPT = "gradle/caches/build-cache-"
_TAG = "Signature: 8a477f597d28d172789f06886806bc55\n"


def store_path() -> Path:
    return platformdirs.user_cache_path("mullwork", appauthor=False) / "builds"


class BuildCache:
    """One workspace's entry in the store. If the store cannot be used, runs are only slower."""

    def __init__(self, root: Path, limit_mb: int) -> None:
        """The limit is for all workspaces together."""
        self._store = store_path()
        self._entry = self._store / hashlib.sha256(os.fsencode(root)).hexdigest()[:32]
        self._limit = limit_mb * 2**20

    def restore(self, folder: Path) -> None:
        """Fill the empty `folder` with a copy of what was kept."""
        if not self._limit or not os.access(self._entry, os.F_OK):
            return
        try:
            with self._locked(exclusive=False):
                _copy(self._entry, folder, list(_sizes(self._entry)))
                os.utime(self._entry)
            if (folder / "go").is_dir():
                # As `go clean -testcache` does.
                (folder / "go/testexpire.txt").write_text(f"{time.time_ns()}\n")
        except OSError:
            remove(folder)
            folder.mkdir()

    def keep(self, folder: Path, *, finished: bool) -> None:
        """Replace the entry with what a run left in `folder`."""
        sizes = {
            path: size
            for path, size in _sizes(folder).items()
            if path.startswith(_KEPT) and not path.startswith(_NOT_KEPT)
        }
        # Go's cache survives a kill, so a build that timed out gets further the next time.
        if not sizes or not self._limit or not (finished or all(p[:3] == "go/" for p in sizes)):
            return
        with suppress(OSError):
            self._store.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self._store / "CACHEDIR.TAG").write_text(_TAG)
            with self._locked(exclusive=True):
                self._replace(folder, sizes)

    def _replace(self, folder: Path, sizes: dict[str, int]) -> None:
        # An entry appears and goes by one rename, since half of Gradle's cache is worse than none.
        unfinished = self._store / "unfinished"

        def discard(entry: Path) -> None:
            with suppress(FileNotFoundError):
                entry.rename(unfinished)
            remove(unfinished)

        remove(unfinished)
        discard(self._entry)
        room = self._limit - sum(sizes.values())
        if room < 0:
            return  # The next run starts cold, and so keeps only what is still needed.
        others = [path for path in self._store.iterdir() if path.is_dir()]
        for other in sorted(others, key=lambda path: path.stat().st_mtime_ns, reverse=True):
            room -= sum(_sizes(other).values())
            if room < 0:
                discard(other)
        try:
            _copy(folder, unfinished, list(sizes))
            unfinished.rename(self._entry)
        finally:
            remove(unfinished)

    @contextmanager
    def _locked(self, *, exclusive: bool) -> Iterator[None]:
        with (self._store / "lock").open("a") as lock:
            if sys.platform != "win32":
                import fcntl

                fcntl.flock(lock, fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH)
            yield


def _sizes(top: Path) -> dict[str, int]:
    """Of the regular files below `top`. A command wrote them, so no link is followed."""
    sizes, pending = {}, [""]
    while pending:
        folder = pending.pop()
        with suppress(OSError), os.scandir(top / folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    pending.append(f"{folder}{entry.name}/")
                elif entry.is_file(follow_symlinks=False):
                    sizes[folder + entry.name] = entry.stat().st_size
    return sizes


def _copy(source: Path, target: Path, paths: list[str]) -> None:
    for folder in {path.rpartition("/")[0] for path in paths}:
        (target / folder).mkdir(parents=True, exist_ok=True)
    copy_files(source, target, paths)
