"""Deciding what of the workspace is copied, what is shared read-only and what is left out."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from mullwork.core.types.errors import Refused
from mullwork.workspace.exclusions import (
    ignored_folders,
    is_cache,
    is_dependencies,
    is_env_file,
    is_secret,
)

MAX_COPIED_FILES = 300_000
MAX_COPIED_BYTES = 4_000_000_000
# Ignored folders up to this size are copied, since builds and tests write to them.
_SMALL_FILES = 1_000
_SMALL_BYTES = 50_000_000
_LARGE_FILE = 20_000_000


@dataclass
class Survey:
    """Paths relative to `root`. Each folder comes after its parent."""

    root: Path
    folders: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    dependencies: list[str] = field(default_factory=list)
    shared: list[str] = field(default_factory=list)
    """To be mounted read-only from the original."""
    masked: list[str] = field(default_factory=list)
    """Secrets and sockets inside what is shared."""
    size: int = 0


class Surveyor:
    def __init__(self, root: Path, wanted: Sequence[str], scratch: Path, can_share: bool) -> None:
        """`wanted` paths are always copied. So are dependencies, unless they can be shared."""
        self._survey = Survey(root)
        self._wanted = {Path(path).as_posix() for path in wanted}
        self._above_wanted = {p.as_posix() for path in wanted for p in Path(path).parents}
        self._scratch = scratch
        self._can_share = can_share
        self._ignored = ignored_folders(root)

    def survey(self) -> Survey:
        survey = self._survey
        pending = [("", False)]
        while pending:
            folder, installed = pending.pop()
            for entry in _entries(survey.root / folder):
                path = folder + entry.name
                if entry.is_dir(follow_symlinks=False):
                    pending += self._folder(path, installed)
                elif path in self._wanted or not _is_private(entry.name, installed):
                    self._file(path, entry)
            if len(survey.files) > MAX_COPIED_FILES or survey.size > MAX_COPIED_BYTES:
                raise Refused(
                    f"The workspace is too big to copy: the limits are {MAX_COPIED_FILES:,} files "
                    f"and {MAX_COPIED_BYTES:,} bytes. Have git ignore its data, or use a subfolder."
                )
        return survey

    def _folder(self, path: str, installed: bool) -> list[tuple[str, bool]]:
        """Sort one folder. Return it if it is to be entered."""
        survey, full = self._survey, self._survey.root / path
        wanted = path in self._wanted or path in self._above_wanted
        # Before the test for a cache, since uv tags its environments as caches.
        dependencies = not installed and is_dependencies(full)
        unwanted = is_secret(full.name, folder=True) or (not dependencies and is_cache(full))
        if full == self._scratch or (unwanted and not wanted):
            return []
        survey.folders.append(path)
        if dependencies:
            survey.dependencies.append(path)
        if not wanted and (dependencies or (path in self._ignored and _is_large(full))):
            if self._can_share:
                self._share(path, dependencies)
            if self._can_share or not dependencies:
                return []
        return [(f"{path}/", installed or dependencies)]

    def _file(self, path: str, entry: os.DirEntry[str]) -> None:
        survey = self._survey
        if entry.is_symlink():
            survey.links.append(path)
        elif entry.is_file():
            with suppress(OSError):
                size = entry.stat().st_size
                if size > _LARGE_FILE and self._can_share and path not in self._wanted:
                    survey.shared.append(path)
                else:
                    survey.files.append(path)
                    survey.size += size

    def _share(self, path: str, installed: bool) -> None:
        survey = self._survey
        survey.shared.append(path)
        for entry in _walk(survey.root / path):
            if entry.is_symlink():
                continue
            if entry.is_dir():
                hide = is_secret(entry.name, folder=True)
            else:
                hide = not entry.is_file() or _is_private(entry.name, installed)
            if hide:
                survey.masked.append(Path(entry).relative_to(survey.root).as_posix())


def _is_private(name: str, installed: bool) -> bool:
    # Installed packages need their certificates and test keys, which are public.
    return is_env_file(name) if installed else is_secret(name)


def _entries(folder: Path | str) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as listing:
        return list(listing)
    return []


def _walk(folder: Path) -> Iterator[os.DirEntry[str]]:
    pending = [str(folder)]
    while pending:
        for entry in _entries(pending.pop()):
            yield entry
            if entry.is_dir(follow_symlinks=False) and not is_secret(entry.name, folder=True):
                pending.append(entry.path)


def _is_large(folder: Path) -> bool:
    size = 0
    for count, entry in enumerate(_walk(folder)):
        with suppress(OSError):
            size += entry.stat(follow_symlinks=False).st_size
        if count > _SMALL_FILES or size > _SMALL_BYTES:
            return True
    return False
