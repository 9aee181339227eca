"""The bubblewrap command line: an empty machine, with the copy where the workspace was.

Mounting the copy at the workspace's own path is what makes editable installs, absolute links
and the scripts of a virtual environment reach the edited code.
"""

import os
import shutil
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from mullwork.sandbox import no_links
from mullwork.sandbox.copy_plan import CopyPlan
from mullwork.sandbox.toolchains import CACHE_INSIDE

APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR_FIX = """\
AppArmor denies it user namespaces, as on Ubuntu 24.04. To allow them for bubblewrap alone, run:
echo 'abi <abi/4.0>, profile bwrap {program} flags=(unconfined) {{ userns, }}' \
| sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap"""
_Mount = tuple[Path, list[str]]
_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_TOOL_CACHES = (".cache", ".vite", ".vite-temp", ".tmp")
_MAX_PACKAGE_MOUNTS = 1_500
"""They take 0.1 s for 300 and 1 s for 1,000, and bubblewrap takes at most 9,000 arguments."""


def bubblewrap_fault() -> str:
    """Why bubblewrap cannot be used, and how to fix that. Empty if it can."""
    program = shutil.which("bwrap")
    return _fault_of(program) if program else "bubblewrap (bwrap) is not installed."


@cache
def _fault_of(program: str) -> str:
    trial = [program, *_ISOLATION, "--ro-bind", "/", "/", "--proc", "/proc", "--", "true"]
    try:
        done = subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"bubblewrap does not start ({error})."
    if not done.returncode:
        return ""
    fault = f"bubblewrap does not start ({done.stderr.decode(errors='replace').strip()[-200:]})."
    with suppress(OSError):
        if APPARMOR_SWITCH.read_text().strip() == "1":
            return f"{fault} {_APPARMOR_FIX.format(program=os.path.realpath(program))}"
    return f"{fault} It needs unprivileged user namespaces."


def bubblewrap_arguments(folder: Path, plan: CopyPlan, readable: Iterable[Path]) -> list[str]:
    """`folder` holds all that the command can write to: copy, home, tmp, shm, cache and blank.

    They are on disk, since what is written to a tmpfs would escape the limit on memory.
    """
    root = plan.root
    exposed = _outermost([*readable, *(root / path for path in plan.shared)], root)
    places = {"tmp": Path("/tmp"), "shm": Path("/dev/shm"), "home": Path.home(), "copy": root}
    places["cache"] = CACHE_INSIDE
    mounts: list[_Mount] = [
        (place, ["--bind", str(folder / name)])
        for name, place in places.items()
        if place != place.parent
    ]
    packages = _node_packages(path for path in exposed if path.is_relative_to(root))
    mounts += [(path, _read_only(path, root)) for path in exposed if path not in packages]
    mounts += [(path, _as_it_is(path)) for paths in packages.values() for path in paths]
    hidden = {root / path for path in plan.masked} | set(_sockets(exposed, root))
    hidden |= {root / path / name for path in plan.shared for name in _TOOL_CACHES}
    if any(folder.is_relative_to(path) for path in exposed):
        hidden.add(folder.parent)
    for path in hidden - set(exposed) - set(places.values()):
        if os.access(path, os.F_OK) and not path.is_symlink():
            blank = ["--bind", str(folder / "blank")]
            mounts.append((path, blank if path.is_dir() else ["--ro-bind", os.devnull]))
    # A mount hides what lies below it, so parents go first.
    mounts.sort(key=lambda mount: len(mount[0].parts))
    _clear_the_way(mounts, {place: folder / name for name, place in places.items()})
    return [
        *_ISOLATION,
        *("--proc", "/proc", "--dev", "/dev"),
        *(word for place, how in mounts for word in (*how, str(place))),
        *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(root), "--"),
    ]


def _clear_the_way(mounts: list[_Mount], writable: dict[Path, Path]) -> None:
    """Remove what an earlier command put where a mount goes.

    bubblewrap makes each mount point from outside the sandbox, and would follow a link there.
    """
    for place, _ in mounts:
        top = next((parent for parent in place.parents if parent in writable), None)
        if top is None:
            continue
        if link := no_links.first_link(writable[top], place.relative_to(top).as_posix()):
            link.unlink()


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


def _node_packages(shared: Iterable[Path]) -> dict[Path, list[Path]]:
    """Each node_modules that is shared entry by entry, so that tools can add their caches to it."""
    found, room = {}, _MAX_PACKAGE_MOUNTS
    for folder in (path for path in shared if path.name == "node_modules"):
        with suppress(OSError):
            entries = [] if folder.is_symlink() else list(folder.iterdir())
            if 0 < len(entries) <= room:
                found[folder] = entries
                room -= len(entries)
    return found


def _as_it_is(path: Path) -> list[str]:
    return ["--symlink", str(path.readlink())] if path.is_symlink() else ["--ro-bind", str(path)]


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
