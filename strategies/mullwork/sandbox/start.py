"""The start of a run's working copies: the workspace as it was, in a folder that no command sees.

Copies are made from it, so that they agree even if the user goes on editing.
"""

import os
from collections.abc import Collection
from pathlib import Path

from mullwork.core.types.snapshot import Content
from mullwork.sandbox import no_links
from mullwork.sandbox.scratch import copy_files
from mullwork.sandbox.session import SandboxSession
from mullwork.workspace import git
from mullwork.workspace.exclusions import CACHES, DEPENDENCIES


class Start:
    """Every method blocks on the disk."""

    def __init__(self, folder: Path, session: SandboxSession) -> None:
        plan = session.plan
        self.path = folder / "start"
        self.plan = plan
        self.folders = frozenset(plan.folders)
        self.untracked = frozenset([*plan.dependencies, *session.mounted])
        """What is installed or shared, and so never changes as far as a diff goes."""
        self._files = frozenset(plan.own_files)
        self._links: dict[str, Content] = {}
        self.path.mkdir()
        for name in plan.own_folders:
            (self.path / name).mkdir()
        copy_files(plan.root, self.path, plan.own_files)
        for name in plan.own_links:
            self._links[name] = no_links.read(plan.root / name)
            no_links.write(self.path, name, self._links[name])
        git.commit_all(self.path, [*CACHES, *DEPENDENCIES, *map(git.literal, self.untracked)])

    def original(self, path: str) -> Content | None:
        if path in self._files and os.path.lexists(self.path / path):
            return no_links.read(self.path / path)
        return self._links.get(path)

    def ignored(self, paths: Collection[str]) -> set[str]:
        # git gives up at a path that goes through one of the workspace's links.
        asked = [p for p in paths if not no_links.first_link(self.plan.root, os.path.dirname(p))]  # noqa: PTH120
        return git.ignored_among(self.plan.root, asked, self.path / ".git") if asked else set()
