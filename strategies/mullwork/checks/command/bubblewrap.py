"""The bubblewrap command line: an empty machine, with the copy where the workspace was.

Mounting the copy at the workspace's own path is what makes editable installs, absolute links
and the scripts of a virtual environment reach the edited code.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mullwork.checks.command.survey import Survey

_Mount = tuple[Path, list[str]]
_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_TOOL_CACHES = (".cache", ".vite", ".vite-temp", ".tmp")


def bubblewrap_arguments(folder: Path, survey: Survey, readable: Iterable[Path]) -> list[str]:
    """`folder` holds `copy`, `home`, `tmp`, `shm` and `blank`: all that the command can write to.

    They are on disk, since what is written to a tmpfs would escape the limit on memory.
    """
    root = survey.root
    exposed = _outermost([*readable, *(root / path for path in survey.shared)], root)
    places = {"tmp": Path("/tmp"), "shm": Path("/dev/shm"), "home": Path.home(), "copy": root}
    mounts: list[_Mount] = [
        (place, ["--bind", str(folder / name)])
        for name, place in places.items()
        if place != place.parent
    ]
    mounts += [(path, _read_only(path, root)) for path in exposed]
    hidden = {root / path for path in survey.masked} | set(_sockets(exposed, root))
    hidden |= {root / path / name for path in survey.shared for name in _TOOL_CACHES}
    if any(folder.is_relative_to(path) for path in exposed):
        hidden.add(folder.parent)
    for path in hidden - set(exposed) - set(places.values()):
        if os.access(path, os.F_OK) and not path.is_symlink():
            blank = ["--bind", str(folder / "blank")]
            mounts.append((path, blank if path.is_dir() else ["--ro-bind", os.devnull]))
    # A mount hides what lies below it, so parents go first.
    mounts.sort(key=lambda mount: len(mount[0].parts))
    return [
        *_ISOLATION,
        *("--proc", "/proc", "--dev", "/dev"),
        *(word for place, how in mounts for word in (*how, str(place))),
        *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(root), "--"),
    ]


def _outermost(paths: Iterable[Path], root: Path) -> list[Path]:
    """Drop each path that another already shows, unless the copy comes between them."""
    present = {path for path in paths if os.access(path, os.F_OK)}
    present |= {path.resolve() for path in present if not path.is_relative_to(root)}
    present -= {root}
    return sorted(
        path
        for path in present
        if not any(
            parent in present and parent.is_relative_to(root) == path.is_relative_to(root)
            for parent in path.parents
        )
    )


def _read_only(path: Path, root: Path) -> list[str]:
    if path.is_symlink() and not path.is_relative_to(root):
        return ["--symlink", str(path.resolve())]
    return ["--ro-bind", str(path)]


def _sockets(exposed: list[Path], root: Path) -> list[Path]:
    """Sockets that are listening under the exposed paths: read-only does not stop a connect."""
    with suppress(OSError):
        rows = (row.split(None, 7) for row in Path("/proc/net/unix").read_bytes().splitlines())
        bound = {Path(os.fsdecode(row[7])) for row in rows if len(row) == 8 and row[7][:1] == b"/"}
        return [
            path
            for path in map(Path.resolve, bound)
            for top in exposed
            if path.is_relative_to(top) and top.is_relative_to(root) == path.is_relative_to(root)
        ]
    return []
