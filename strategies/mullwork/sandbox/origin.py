"""What a run's working copies are compared with: its start, made a git repository."""

import os
from collections.abc import Collection

from mullwork.sandbox import no_links
from mullwork.sandbox.session import SandboxSession
from mullwork.sandbox.start import Start
from mullwork.workspace import git
from mullwork.workspace.exclusions import CACHES, DEPENDENCIES


class Origin:
    """It blocks on the disk. The `named` files count even if git ignores them."""

    def __init__(self, start: Start, session: SandboxSession, named: Collection[str]) -> None:
        self.start = start
        self.git_dir = start.path / ".git"
        self.folders = frozenset([*start.plan.folders, *session.plan.folders])
        self.untracked = frozenset([*session.plan.dependencies, *session.mounted])
        """What is installed or shared, and so never changes as far as a diff goes."""
        self._root = session.root
        self._named = set(named)
        left_out = map(git.literal, [*self.untracked, *start.plan.ignored])
        forced = [p for p in (*git.tracked_but_ignored(self._root), *named) if start.original(p)]
        git.commit_all(start.path, [*CACHES, *DEPENDENCIES, *left_out], forced)

    def ignored(self, paths: Collection[str]) -> set[str]:
        # git gives up at a path that goes through one of the workspace's links.
        asked = [p for p in paths if not no_links.first_link(self._root, os.path.dirname(p))]  # noqa: PTH120
        return git.ignored_among(self._root, asked, self.git_dir) - self._named if asked else set()
