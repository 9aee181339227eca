"""Which paths of a working copy may change."""

from pathlib import PurePosixPath

from mullwork.core.types.task import Scope
from mullwork.workspace.exclusions import is_secret
from mullwork.workspace.globbing import matches


def may_change(scope: Scope, path: str) -> bool:
    *folders, name = PurePosixPath(path).parts
    if is_secret(name) or any(is_secret(folder, folder=True) for folder in folders):
        return False
    return not scope.patterns or any(matches(path, pattern) for pattern in scope.patterns)
