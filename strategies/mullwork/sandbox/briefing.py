"""What the model is told of its working copy before its first step."""

import shlex
from collections import deque
from collections.abc import Mapping, Sequence

from mullwork.core.prompts import Prompt
from mullwork.core.text import fix_surrogates, one_line
from mullwork.core.types.task import Scope, Task
from mullwork.sandbox.session import SandboxSession
from mullwork.sandbox.settings import Command

_BRIEFING = Prompt(__file__, "briefing.j2")
_MAX_LISTING_CHARS = 800


def briefing(session: SandboxSession, commands: Mapping[str, Command], task: Task) -> str:
    """It blocks on the disk."""
    scope, lines = task.scope or Scope(), []
    args = task.share.expand(scope.args) if task.share else scope.args
    for name in (name for name in scope.commands if name in commands):
        lines.append((name, shlex.join([*commands[name].run, *args])))
        args = ()
    in_place = session.sandbox.kind == "bubblewrap"
    return _BRIEFING.render(
        root=session.root if in_place else "the current folder",
        patterns=scope.patterns,
        keeps_tmp=in_place,
        listing=fix_surrogates(listing(session.plan.listed_files)),
        commands=lines,
    )


def listing(paths: Sequence[str]) -> str:
    """The top of the tree. Folders are opened while there is room, the shallowest first."""
    shown = [path for path in paths if not path.startswith(".") and "/." not in path]
    entries, waiting = _entries("", shown), deque[str]()
    waiting += sorted(filter(entries.get, entries), key=lambda name: -entries[name])
    while waiting:
        folder = waiting.popleft()
        inner = _entries(folder, shown)
        opened = {name: count for name, count in entries.items() if name != folder} | inner
        if len(_written(opened)) <= _MAX_LISTING_CHARS:
            entries = opened
            waiting += filter(inner.get, inner)
    return one_line(_written(entries), _MAX_LISTING_CHARS) or "no files"


def _entries(folder: str, paths: Sequence[str]) -> dict[str, int]:
    """What is in a folder: files, and folders with their number of files."""
    entries = dict[str, int]()
    for path in (path for path in paths if path.startswith(folder)):
        name, slash, _ = path.removeprefix(folder).partition("/")
        entries[folder + name + slash] = entries.get(folder + name + slash, 0) + bool(slash)
    return entries


def _written(entries: Mapping[str, int]) -> str:
    """Folders go first, since the end may be cut."""
    names = sorted(entries, key=lambda name: (not entries[name], name))
    return ", ".join(f"{name} ({entries[name]:,})" if entries[name] else name for name in names)
