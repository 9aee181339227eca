"""Where build tools keep their downloads and caches, and how they find them in a sandbox.

Downloads are shared read-only. The folders that hold them are not, since those hold credentials
too: gradle.properties, settings.xml, credentials.toml.
"""

import os
from pathlib import Path

CACHE_INSIDE = Path("/tmp/.mullwork-cache")
"""Where a command sees its own copy of the build cache, under bubblewrap."""
_DOWNLOADS = {
    "GOPATH": ("go", "pkg/mod"),
    "GOMODCACHE": ("go/pkg/mod", "."),
    "CARGO_HOME": (".cargo", "bin registry git"),
    "RUSTUP_HOME": (".rustup", "."),
    "MAVEN_USER_HOME": (".m2", "repository wrapper/dists"),
    "GRADLE_USER_HOME": (".gradle", "caches/modules-2 wrapper/dists jdks"),
}
"""The variable that moves a tool's folder, its usual place in the home folder, and its parts."""
# Maven refuses what came from a mirror unless settings.xml, which is hidden, names that mirror.
_ANY_ORIGIN = "-Daether.enhancedLocalRepository.trackingFilename=_untracked"


def download_folders() -> set[Path]:
    return {
        folder / part
        for variable, (usual, parts) in _DOWNLOADS.items()
        for folder in (Path.home() / usual, _folder(variable))
        for part in parts.split()
    }


def toolchain_env(cache: Path) -> dict[str, str]:
    env = {name: str(_folder(name)) for name in _DOWNLOADS if os.environ.get(name)}
    gradle = _folder("GRADLE_USER_HOME") / "caches"
    if os.access(gradle / "modules-2", os.R_OK):
        env["GRADLE_RO_DEP_CACHE"] = str(gradle)
    return env | {
        "GOCACHE": str(cache / "go"),
        "GRADLE_USER_HOME": str(cache / "gradle"),
        "MAVEN_OPTS": _ANY_ORIGIN,
    }


def link_gradle_downloads(cache: Path) -> None:
    """Gradle writes a lock beside each distribution and JDK, so they are linked one by one."""
    home = _folder("GRADLE_USER_HOME")
    for found in (*home.glob("wrapper/dists/*/*/*"), *home.glob("jdks/*")):
        if found.suffix not in (".lck", ".lock"):
            link = cache / "gradle" / found.relative_to(home)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(found)


def _folder(variable: str) -> Path:
    # GOPATH may be a list, whose first entry holds the modules.
    moved = Path(os.environ.get(variable, "").partition(os.pathsep)[0])
    return moved if moved.is_absolute() else Path.home() / _DOWNLOADS[variable][0]
