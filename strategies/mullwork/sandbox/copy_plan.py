"""Deciding what of the workspace is copied, what is shared read-only and what is left out."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from mullwork.core.types.errors import Refused
from mullwork.workspace.exclusions import (
    ignored_paths,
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
_LARGE_FILE_BYTES = 20_000_000
# Maven's and Gradle's output cannot be read-only. Past this size, it is left to be built again.
_OUTPUT_FILES = 20_000
_OUTPUT_BYTES = 500_000_000
_BUILD_FILES = {
    "target": ("pom.xml",),
    "build": ("build.gradle", "build.gradle.kts", "build/classes"),
    ".gradle": (".gradle",),
}


class CopyPlan:
    """The workspace's paths, relative to `root`, sorted by how they get into a scratch copy."""

    def __init__(self, root: Path, wanted: Sequence[str], scratch: Path, can_share: bool) -> None:
        """`wanted` paths are always copied. So are dependencies, unless they can be shared."""
        self.root = root
        self.folders: list[str] = []
        """Each comes after its parent."""
        self.files: list[str] = []
        self.links: list[str] = []
        self.dependencies: list[str] = []
        self.shared: list[str] = []
        """To be mounted read-only from the original."""
        self.masked: list[str] = []
        """Secrets and sockets inside what is shared."""
        self._size = 0
        self._wanted = {Path(path).as_posix() for path in wanted}
        self._writable = set(self._wanted)
        """Nothing at or below these is shared for its size."""
        self._above_wanted = {p.as_posix() for path in wanted for p in Path(path).parents}
        self._scratch = scratch
        self._can_share = can_share
        self.ignored = ignored_paths(root)
        self._ignored = {path[:-1] for path in self.ignored if path.endswith("/")}
        self._scan()

    @cached_property
    def own_files(self) -> list[str]:
        """Those that are not installed packages."""
        return self._own(self.files)

    @property
    def own_folders(self) -> list[str]:
        return self._own(self.folders)

    @property
    def own_links(self) -> list[str]:
        return self._own(self.links)

    @property
    def listed_files(self) -> list[str]:
        ignored = tuple(f"{folder}/" for folder in self._ignored)
        return [path for path in self.own_files if not path.startswith(ignored)]

    def is_extra(self, path: str) -> bool:
        """Whether a file is installed, ignored or asked for, and not simply the project's."""
        places = {path, *(parent.as_posix() for parent in Path(path).parents)}
        return not all(map(places.isdisjoint, (self.dependencies, self._ignored, self._wanted)))

    def _own(self, paths: list[str]) -> list[str]:
        installed = tuple(f"{folder}/" for folder in self.dependencies)
        return [path for path in paths if not path.startswith(installed)]

    def _scan(self) -> None:
        pending = [("", False)]
        while pending:
            folder, installed = pending.pop()
            for entry in _entries(self.root / folder):
                path = folder + entry.name
                if entry.is_dir(follow_symlinks=False):
                    pending += self._add_folder(path, installed)
                elif path in self._wanted or not _is_private(entry.name, installed):
                    self._add_file(path, entry)
            if len(self.files) > MAX_COPIED_FILES or self._size > MAX_COPIED_BYTES:
                raise Refused(
                    f"The workspace is too big to copy: the limits are {MAX_COPIED_FILES:,} files "
                    f"and {MAX_COPIED_BYTES:,} bytes. Have git ignore its data, or use a subfolder."
                )

    def _add_folder(self, path: str, installed: bool) -> list[tuple[str, bool]]:
        """Copy, share or skip one folder. Return it if its contents are to be scanned."""
        full = self.root / path
        wanted = path in self._wanted or path in self._above_wanted
        # Before the test for a cache, since uv tags its environments as caches.
        dependencies = not installed and is_dependencies(full)
        unwanted = is_secret(full.name, folder=True) or (not dependencies and is_cache(full))
        output = not installed and _is_build_output(full)
        if output and path in self._ignored:
            unwanted = unwanted or _is_large(full, _OUTPUT_FILES, _OUTPUT_BYTES)
        if full == self._scratch or (unwanted and not wanted):
            return []
        if output:
            self._writable.add(path)
        self.folders.append(path)
        if dependencies:
            self.dependencies.append(path)
        is_data = path in self._ignored and not (wanted or installed or self._is_writable(path))
        if not wanted and (dependencies or (is_data and _is_large(full))):
            if self._can_share:
                self._share(path, dependencies)
            if self._can_share or not dependencies:
                return []
        return [(f"{path}/", installed or dependencies)]

    def _add_file(self, path: str, entry: os.DirEntry[str]) -> None:
        if entry.is_symlink():
            self.links.append(path)
        elif entry.is_file():
            with suppress(OSError):
                size = entry.stat().st_size
                if size > _LARGE_FILE_BYTES and self._can_share and not self._is_writable(path):
                    self.shared.append(path)
                else:
                    self.files.append(path)
                    self._size += size

    def _is_writable(self, path: str) -> bool:
        return any(each.as_posix() in self._writable for each in (Path(path), *Path(path).parents))

    def _share(self, path: str, installed: bool) -> None:
        self.shared.append(path)
        for entry in _walk(self.root / path):
            if entry.is_symlink():
                continue
            if entry.is_dir():
                hide = is_secret(entry.name, folder=True)
            else:
                hide = not entry.is_file() or _is_private(entry.name, installed)
            if hide:
                self.masked.append(Path(entry).relative_to(self.root).as_posix())


def _is_private(name: str, installed: bool) -> bool:
    # Installed packages need their certificates and test keys, which are public.
    return is_env_file(name) if installed else is_secret(name)


def _is_build_output(folder: Path) -> bool:
    return any(os.access(folder.parent / m, os.F_OK) for m in _BUILD_FILES.get(folder.name, ()))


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


def _is_large(folder: Path, files: int = _SMALL_FILES, total: int = _SMALL_BYTES) -> bool:
    size = 0
    for count, entry in enumerate(_walk(folder)):
        with suppress(OSError):
            size += entry.stat(follow_symlinks=False).st_size
        if count > files or size > total:
            return True
    return False
