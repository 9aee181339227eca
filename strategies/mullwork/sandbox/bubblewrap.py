"""The bubblewrap command line: an empty machine, with the copy where the workspace was.

Mounting the copy at the workspace's own path is what makes editable installs, absolute links
and the scripts of a virtual environment reach the edited code. Outside the workspace, a command
can read installed programs and nothing personal.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from mullwork.sandbox import no_links
from mullwork.sandbox.copy_plan import CopyPlan
from mullwork.sandbox.toolchains import CACHE_INSIDE, download_folders

_Mount = tuple[Path, list[str]]
_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_TOOL_CACHES = (".cache", ".vite", ".vite-temp", ".tmp")
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/gnu/store")
_ETC = (
    "alternatives ld.so.* passwd group hosts nsswitch.conf localtime timezone os-release "
    "protocols services mime.types fonts ssl/certs ssl/openssl.cnf ca-certificates pki/ca-trust "
    "crypto-policies python3* java* perl php R maven/m2.conf maven/logging"
)
# Each holds installed programs or public packages. Their parent folders may hold credentials.
_IN_HOME = (
    ".pyenv .local/share/uv/python .local/share/uv/tools .local/lib .nvm/versions .volta/tools "
    ".bun/bin .rbenv .asdf .tool-versions .local/share/mise .sdkman/candidates .nuget/packages"
)
_PARTS = ("bin", "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg")
# Go keeps its standard library beside bin, a JDK its settings, and Maven its class loader.
_MORE_PARTS = {
    "go": ("src", "pkg", "go.env", "VERSION"),
    "java": ("conf", "release", "jre", "jmods"),
    "mvn": ("boot", "conf/logging"),
}
_STARTED_BY_OTHERS = ("python", "python3", "pytest", "node", "npm", "go", "java", "mvn", "gradle")
_MAX_HOPS = 20
_MAX_PACKAGE_MOUNTS = 1_500
"""They take 0.1 s for 300 and 1 s for 1,000, and bubblewrap takes at most 9,000 arguments."""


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


def readable_paths(program: str, path: str, root: Path, environments: Iterable[Path]) -> set[Path]:
    """The system's folders, and the installations that `program` and the environments lead to."""
    found = {Path(name) for name in _SYSTEM}
    found.update(match for name in _ETC.split() for match in Path("/etc").glob(name))
    found.update(Path.home() / name for name in _IN_HOME.split())
    found.update(download_folders())
    programs = [locate(name, path, root) for name in (program, *_STARTED_BY_OTHERS)]
    programs += [folder / "bin" / "python" for folder in environments]
    if java_home := os.environ.get("JAVA_HOME"):
        programs.append(Path(java_home, "bin", "java").absolute())
    for start in filter(None, programs):
        for hop in _chain(start, path, root):
            found.update(_installation(hop))
    return {item for item in found if os.access(item, os.F_OK) and not item.is_relative_to(root)}


def locate(program: str, path: str, root: Path) -> Path | None:
    if os.sep in program or "/" in program:
        return Path(os.path.normpath(root / program))
    found = shutil.which(program, path=path)
    return Path(found).absolute() if found else None


def _chain(program: Path, path: str, root: Path) -> Iterator[Path]:
    """The program, each link on the way to it, and the same for its interpreter."""
    pending = [program]
    for _ in range(_MAX_HOPS):
        if not pending:
            return
        hop = pending.pop()
        yield hop
        yield Path(os.path.realpath(hop))
        with suppress(OSError):
            if hop.is_symlink():
                pending.append(Path(os.path.normpath(hop.parent.resolve() / hop.readlink())))
            elif hop.is_file():
                pending += _interpreters(hop, path, root)


def _interpreters(program: Path, path: str, root: Path) -> list[Path]:
    found: list[Path | None] = []
    with program.open("rb") as stream:
        first = os.fsdecode(stream.readline(256))
    if first.startswith("#!") and "\0" not in first:
        found += [locate(word, path, root) for word in first[2:].split()[:3]]
    with suppress(OSError):
        settings = (program.parent.parent / "pyvenv.cfg").read_text(errors="replace")
        pairs = (line.partition("=") for line in settings.splitlines())
        found += [
            Path(value.strip()) / "python3" for key, _, value in pairs if key.strip() == "home"
        ]
    return [item for item in found if item and item != program]


def _installation(program: Path) -> list[Path]:
    prefix, home = program.parent.parent, Path.home()
    if not os.access(program, os.X_OK) or program.is_dir():
        return []
    shared_with_data = home.is_relative_to(prefix) or prefix == home / ".local"
    if program.parent.name != "bin" or shared_with_data:
        return [program]
    return [prefix / part for part in (*_PARTS, *_MORE_PARTS.get(program.name, ()))]
