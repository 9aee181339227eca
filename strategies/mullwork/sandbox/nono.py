"""The nono sandbox: the machine as it is, with all but the copy and installed programs denied.

It cannot mount the copy at the workspace's path. So the workspace itself is unreadable in it, and
whatever still points there fails, instead of testing the original code.
"""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

_LAUNCHER = str(Path(__file__).with_name("nono_launcher.py"))
_WRITABLE = ("copy", "home", "tmp", "cache")
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
_ON_LINUX = ("/proc", "/sys/devices/system/cpu", "/sys/fs/cgroup", "/etc/gitconfig")
_ON_MACOS = (
    "/System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes /Library/Apple "
    "/Library/Developer /Library/Frameworks /Library/Java /Applications/Xcode.app /dev/fd "
    "/opt/homebrew/bin /opt/homebrew/Cellar /opt/homebrew/lib /opt/homebrew/opt "
    "/opt/homebrew/share /var/db/timezone /var/select /var/db/xcode_select_link"
)


def launcher_arguments(folder: Path, root: Path, readable: Iterable[Path]) -> list[str]:
    """What goes before the command. `folder` holds all that it can write to."""
    system = _ON_MACOS.split() if sys.platform == "darwin" else _ON_LINUX
    hidden = (root, folder.parent)
    shown = {part for path in (*readable, *map(Path, system)) for part in _apart(path, hidden)}
    rules = {
        "read": [str(folder), *map(str, sorted(shown))],
        "write": [*(str(folder / name) for name in _WRITABLE), *_DEVICES],
        "imports": [os.path.abspath(entry) for entry in sys.path if entry],  # noqa: PTH100
    }
    return [sys.executable, "-I", "-S", _LAUNCHER, json.dumps(rules)]


def _apart(path: Path, hidden: tuple[Path, Path]) -> Iterator[Path]:
    """The path, or all that is in it but for `hidden`. Landlock can allow, but cannot except."""
    real = Path(os.path.realpath(path))
    if real.is_relative_to(hidden[0]) or real == hidden[1]:
        return
    if not any(real in each.parents for each in hidden):
        yield path
        return
    with suppress(OSError):
        for entry in real.iterdir():
            if not entry.is_symlink():
                yield from _apart(entry, hidden)


def link_home(home: Path, readable: Iterable[Path]) -> None:
    """Show in the command's own `home` what it may read of the user's, where tools expect it."""
    inside = {path for path in readable if Path.home() in path.parents}
    for path in (path for path in inside if inside.isdisjoint(path.parents)):
        link = home / path.relative_to(Path.home())
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path)
