"""What the model is told of its working copy before its first step."""

import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence

from mullwork.core.prompts import Prompt
from mullwork.core.text import fix_surrogates, one_line
from mullwork.core.types.task import Scope, Task
from mullwork.sandbox.session import SandboxSession
from mullwork.sandbox.settings import Command

_BRIEFING = Prompt(__file__, "briefing.j2")
_MAX_LISTING_CHARS = 800
_NOT_SOURCE = ("doc/", "docs/", "example/", "examples/", "test/", "tests/")


def briefing(session: SandboxSession, commands: Mapping[str, Command], task: Task) -> str:
    """It blocks on the disk."""
    scope, lines = task.scope or Scope(), []
    args = task.share.expand(scope.args) if task.share else scope.args
    for name in (name for name in scope.commands if name in commands):
        lines.append((name, shlex.join([*commands[name].run, *args])))
        args = ()
    in_place = session.sandbox.used == "bubblewrap"
    return _BRIEFING.render(
        root=session.root if in_place else "the current folder",
        patterns=scope.patterns,
        keeps_tmp=in_place,
        listing=fix_surrogates(listing(session.plan.listed_files)),
        commands=lines,
    )


def listing(paths: Sequence[str]) -> str:
    """Every file if they fit. Else the top level, and then the source folders while they fit."""
    shown = [path for path in paths if not path.startswith(".") and "/." not in path]
    entries, tried = dict.fromkeys(shown, 0), set(_NOT_SOURCE)
    if len(_written(entries)) > _MAX_LISTING_CHARS:
        entries = _entries("", shown)
    while closed := [name for name in entries if entries[name] and name not in tried]:
        tried.add(largest := max(closed, key=entries.__getitem__))
        opened = {name: count for name, count in entries.items() if name != largest}
        opened |= _entries(largest, shown)
        if len(_written(opened)) > _MAX_LISTING_CHARS:
            break
        entries = opened
    return one_line(_written(entries), _MAX_LISTING_CHARS) or "no files"


def _entries(folder: str, paths: Sequence[str]) -> dict[str, int]:
    """What is in a folder: files, and folders with their number of files."""
    entries = dict[str, int]()
    for path in (path for path in paths if path.startswith(folder)):
        name, slash, _ = path.removeprefix(folder).partition("/")
        entries[folder + name + slash] = entries.get(folder + name + slash, 0) + bool(slash)
    return entries


def _written(entries: Mapping[str, int]) -> str:
    """As in src/{a.py, b/ (9 files)}. The top level's files go last, since the end may be cut."""
    groups = defaultdict[str, list[str]](list)
    for path in sorted(entries, key=lambda path: ("/" not in path, path)):
        folder, _, name = path.rstrip("/").rpartition("/")
        groups[folder].append(f"{name}/ ({entries[path]:,} files)" if entries[path] else name)
    top = groups.pop("", [])
    return ", ".join([*(f"{f}/{{{', '.join(names)}}}" for f, names in groups.items()), *top])
