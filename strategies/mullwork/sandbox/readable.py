"""What a sandboxed command may read outside the workspace: installed programs, nothing personal."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from mullwork.sandbox.toolchains import download_folders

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
