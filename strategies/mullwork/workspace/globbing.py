"""Matching a glob against the workspace without entering secret, hidden or ignored folders."""

import os
import re
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from mullwork.core.types.errors import Refused
from mullwork.workspace.exclusions import ignored_folders, is_cache, is_dependencies, is_secret

MAX_ENTRIES = 200_000
MAX_ALTERNATIVES = 64


def is_glob(pattern: str) -> bool:
    return any(char in pattern for char in "*?[{")


def matches(path: str, pattern: str) -> bool:
    """Whether a path, folder or glob stands for `path`, which need not exist."""
    if pattern == "." or f"{path}/".startswith(f"{pattern}/"):
        return True
    names = path.split("/")
    for alternative in _alternatives(pattern) if is_glob(pattern) else ():
        reached = {0}
        for part in (each for piece in alternative.split("/") for each in _segments(piece)):
            if part == "**":
                reached = set(range(min(reached, default=len(names) + 1), len(names) + 1))
            else:
                ahead = (at for at in reached if at < len(names))
                reached = {
                    at + 1 for at in ahead if names[at] == part or fnmatchcase(names[at], part)
                }
        if len(names) in reached:
            return True
    return False


class GlobSearch:
    """One search of the folder `root`. Paths are relative to it, with forward slashes."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._entries = 0
        self.passed_over: dict[str, str] = {}
        """The folders and hidden files that a wildcard matched, and why they were skipped."""

    def match(self, pattern: str) -> list[str]:
        found: set[str] = set()
        for alternative in _alternatives(pattern):
            parts = [p for part in alternative.split("/") for p in _segments(part)]
            found.update(self._walk([*parts, "*"] if parts[-1] == "**" else parts))
        return sorted(found)

    @cached_property
    def _ignored(self) -> frozenset[str]:
        return ignored_folders(self._root)

    def _walk(self, parts: list[str]) -> list[str]:
        found = []
        pending, seen = [("", 0)], set()
        while pending:
            folder, index = state = pending.pop()
            if state in seen:
                continue
            seen.add(state)
            part, last = parts[index], index == len(parts) - 1
            if part == "**":
                pending.append((folder, index + 1))
            for path, is_folder in self._step(folder, part, last):
                if last:
                    found.append(path)
                elif is_folder:
                    pending.append((f"{path}/", index + (part != "**")))
        return found

    def _step(self, folder: str, part: str, last: bool) -> list[tuple[str, bool]]:
        """The entries of `folder` that one segment of the pattern stands for."""
        entries = self._list(folder)
        # A name that is spelt out wins, so app/[id]/*.tsx works and build/*.log is entered.
        named = [entry for entry in entries if entry.name == part]
        matches = named or [entry for entry in entries if fnmatchcase(entry.name, part)]
        steps = []
        for entry in matches:
            path, is_folder = folder + entry.name, os.path.isdir(entry)  # noqa: PTH112
            if is_folder == last:
                continue
            reason = self._barred(entry, is_folder, bool(named)) or (
                None if named else self._unwanted(path, part, is_folder)
            )
            if reason:
                self.passed_over[path + "/" * is_folder] = reason
            else:
                steps.append((path, is_folder))
        return steps

    def _barred(self, entry: os.DirEntry[str], is_folder: bool, named: bool) -> str | None:
        if is_secret(entry.name, folder=is_folder) and (is_folder or entry.name[0] == "."):
            return "may hold secrets"
        if not is_folder or not entry.is_symlink():
            return None
        inside = named and Path(entry).resolve().is_relative_to(self._root)
        return None if inside else "is a link to a folder"

    def _unwanted(self, path: str, part: str, is_folder: bool) -> str | None:
        full = self._root / path
        if is_folder and (is_dependencies(full) or is_cache(full) or path in self._ignored):
            return "is an ignored folder"
        return "is hidden" if full.name.startswith(".") and not part.startswith(".") else None

    def _list(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(self._root / folder) as listing:
                entries = list(listing)
        except OSError as error:
            self.passed_over[folder] = f"cannot be listed ({error.strerror})"
            return []
        self._entries += len(entries)
        if self._entries > 2 * MAX_ENTRIES:  # `**` lists each folder twice.
            raise Refused(
                f"The pattern has to search over {MAX_ENTRIES:,} files. Begin it with a folder."
            )
        return entries


def _segments(part: str) -> list[str]:
    """Read src/**.py as it is meant."""
    return ["**", part[1:]] if part.startswith("**") and part != "**" else [part]


def _alternatives(pattern: str) -> list[str]:
    """Expand *.{ts,tsx}."""
    patterns = [""]
    for index, piece in enumerate(re.split(r"\{([^{},]*,[^{}]*)\}", pattern)):
        options = piece.split(",") if index % 2 else [piece]
        patterns = [start + option for start in patterns for option in options]
        if len(patterns) > MAX_ALTERNATIVES:
            raise Refused(f"A pattern may have at most {MAX_ALTERNATIVES} alternatives in braces.")
    return patterns
