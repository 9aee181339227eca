"""Finding what a step changed in a scratch folder."""

import os
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mullwork.core.text import fix_surrogates
from mullwork.core.types.snapshot import Content, FileChange, Snapshot
from mullwork.sandbox import no_links
from mullwork.sandbox.origin import Origin
from mullwork.workspace.exclusions import is_cache, is_dependencies

MAX_CHANGED_FILES = 2_000
MAX_CHANGED_BYTES = 20_000_000
MAX_OTHER_FILES = 500
MAX_OTHER_BYTES = 2_000_000
_MAX_OTHER_FILE_BYTES = 250_000
_COPY, _GIT = "copy/", "copy/.git/"


class TooManyChanges(Exception):
    """Says what the limit is."""


class _Stamp(NamedTuple):
    """A program can set a file's modification time back, but not its change time."""

    size: int
    changed: int
    modified: int
    mode: int
    inode: int


class Tracker:
    """Paths are those in the scratch folder, such as copy/a.py and tmp/b. It blocks on the disk."""

    def __init__(self, folder: Path, origin: Origin) -> None:
        self._folder = folder
        self._origin = origin
        self._stamps = self._scan()

    def forget(self, path: str) -> None:
        """Have a file of the copy read again, as one written twice in a clock tick must be."""
        self._stamps.pop(_COPY + path, None)

    def changes(self, before: Snapshot, step: str) -> Snapshot:
        """Since the last call, when the folder was as `before` has it. Raises TooManyChanges."""
        old, self._stamps = self._stamps, self._scan()
        touched = [p for p in old.keys() | self._stamps.keys() if old.get(p) != self._stamps.get(p)]
        touched = sorted(path for path in touched if path == fix_surrogates(path))
        in_copy = [p.removeprefix(_COPY) for p in touched if _is_project(p)]
        own = set(in_copy) - self._origin.ignored([p for p in in_copy if p not in before.files])
        others = [p for p in touched if not (_is_project(p) and p.removeprefix(_COPY) in own)]
        files = self._files(before, sorted(own))
        return Snapshot(step=step, files=files, others=self._others(before, others))

    def _files(self, before: Snapshot, paths: list[str]) -> dict[str, FileChange]:
        files, kept = {}, before.changes
        sizes = {path: len(change.new_text) for path, change in kept.items()}
        total = sum(sizes.values())
        for path in paths:
            size = self._size(_COPY + path)
            if size > MAX_CHANGED_BYTES:
                raise TooManyChanges(f"{MAX_CHANGED_BYTES:,} bytes")
            known, now = before.files.get(path), self._content(_COPY + path)
            was = known.after if known else self._origin.start.original(path)
            if now == was:
                continue
            files[path] = FileChange(before=None if known else was, after=now)
            total += max(size, len(was.text) if was else 0) - sizes.setdefault(path, 0)
            if total > MAX_CHANGED_BYTES:
                raise TooManyChanges(f"{MAX_CHANGED_BYTES:,} bytes")
            if len(sizes) > MAX_CHANGED_FILES:
                raise TooManyChanges(f"{MAX_CHANGED_FILES:,} files")
        return files

    def _others(self, before: Snapshot, paths: list[str]) -> dict[str, Content | None]:
        """As many as fit, git's first. The rest last only as long as this folder."""
        others: dict[str, Content | None] = {}
        room = MAX_OTHER_BYTES - sum(len(each.text) for each in before.others.values() if each)
        slots = MAX_OTHER_FILES - len(before.others)
        for path in sorted(paths, key=lambda path: (not path.startswith(_GIT), path.count("/"))):
            size, is_new = self._size(path), path not in before.others
            if size <= min(room, _MAX_OTHER_FILE_BYTES) and (slots > 0 or not is_new):
                others[path] = self._content(path)
                room, slots = room - size, slots - is_new
        return others

    def _size(self, path: str) -> int:
        return self._stamps[path].size if path in self._stamps else 0

    def _content(self, path: str) -> Content | None:
        return no_links.read(self._folder / path) if path in self._stamps else None

    def _scan(self) -> dict[str, _Stamp]:
        stamps = self._walk("copy", self._enters) | self._walk("tmp", _is_near_the_top)
        # The index is large, changes at every `git status`, and can be built again.
        for path in ("copy/.git/index", *(_COPY + each for each in self._origin.untracked)):
            stamps.pop(path, None)
        return stamps

    def _enters(self, path: str) -> bool:
        name, full = path.removeprefix(_COPY), self._folder / path
        if name in self._origin.untracked:
            return False
        return name in self._origin.folders or not (is_cache(full) or is_dependencies(full))

    def _walk(self, top: str, enters: Callable[[str], bool]) -> dict[str, _Stamp]:
        stamps, pending = {}, [top]
        with suppress(OSError):
            (self._folder / top).chmod(0o755)
        while pending:
            folder = pending.pop()
            with suppress(OSError), os.scandir(self._folder / folder) as entries:
                for entry in entries:
                    path, s = f"{folder}/{entry.name}", entry.stat(follow_symlinks=False)
                    if stat.S_ISREG(s.st_mode) or (stat.S_ISLNK(s.st_mode) and top == "copy"):
                        times = s.st_ctime_ns, s.st_mtime_ns
                        stamps[path] = _Stamp(s.st_size, *times, s.st_mode, s.st_ino)
                    elif stat.S_ISDIR(s.st_mode):
                        if s.st_mode & stat.S_IRWXU != stat.S_IRWXU:
                            Path(entry).chmod(s.st_mode | stat.S_IRWXU)
                        if enters(path):
                            pending.append(path)
        return stamps


def _is_project(path: str) -> bool:
    return path.startswith(_COPY) and not path.startswith(_GIT)


def _is_near_the_top(path: str) -> bool:
    """A model's own scripts are. What test runners leave in /tmp is deeper."""
    return path.count("/") < 2 and "/." not in path
