"""Which of a working copy's changes its diff may hold."""

from pathlib import PurePosixPath

from mullwork.core.types.snapshot import Changes, FileChange
from mullwork.core.types.task import Scope
from mullwork.workspace.exclusions import is_secret
from mullwork.workspace.globbing import matches

_LITTER = (".bak", ".orig", ".rej", ".log", ".prof", ".tmp", ".swp", ".pyc", ".o", "~", "nohup.out")
_MAX_NEW_BINARY_BYTES = 200_000


def for_the_diff(scope: Scope, changes: Changes) -> Changes:
    kept = {p: c for p, c in changes.items() if _is_in(scope, p) and not _is_unwanted(scope, p, c)}
    # Half of a rename would only delete the file.
    moved = {c.after.text for p, c in changes.items() if p not in kept and c.after and not c.before}
    return {p: c for p, c in kept.items() if c.after or not (c.old_text and c.old_text in moved)}


def _is_unwanted(scope: Scope, path: str, change: FileChange) -> bool:
    """A new link could lead anywhere in the user's files. Backups and built programs are litter."""
    new = change.after
    if new is None or new.kind == "link":
        return new is not None
    if change.before or path in scope.named:
        return False
    is_built = new.kind == "executable" or len(new.text) > _MAX_NEW_BINARY_BYTES
    return path.endswith(_LITTER) or (is_built and "\0" in new.text)


def _is_in(scope: Scope, path: str) -> bool:
    *folders, name = PurePosixPath(path).parts
    if is_secret(name) or any(is_secret(folder, folder=True) for folder in folders):
        return False
    return not scope.patterns or any(matches(path, pattern) for pattern in scope.patterns)
