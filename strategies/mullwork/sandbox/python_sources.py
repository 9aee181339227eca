"""The workspace's folders that Python must search first, or tests would import unedited code."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

_POINTERS = ("*.pth", "__editable__*.py")
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_SOURCE_FOLDERS = ("src", "lib", "python", ".")


def site_folders(paths: Iterable[Path]) -> list[Path]:
    """Where packages are installed, in those of the paths that are a `lib` folder."""
    libraries = sorted(path for path in paths if path.name == "lib")
    return [site for library in libraries for site in library.glob("python*/*-packages")]


def editable_sources(sites: Iterable[Path], root: Path) -> list[Path]:
    """The folders that editable installs point to."""
    under_root = rf"{re.escape(str(root))}(?:/[^'\"\n]*)?(?=['\"]|$)"
    found: dict[Path, None] = {}
    for file in (file for site in sites for name in _POINTERS for file in site.glob(name)):
        with suppress(OSError):
            for path in re.findall(under_root, file.read_text(errors="replace"), re.M):
                # A .pth file names a folder to search, and setuptools' finder each package.
                found[Path(path) if file.suffix == ".pth" else Path(path).parent] = None
    return [path for path in found if path.is_relative_to(root)]


def shadowed_sources(sites: Iterable[Path], root: Path, files: Iterable[str]) -> list[Path]:
    """The folders with a package of which a copy is installed too, as `pip install .` does."""
    installed = {entry.name for site in sites for entry in site.glob("*")}
    modules, projects = [], {PurePosixPath()}
    for path in map(PurePosixPath, (f for f in files if f.endswith((".py", *_PROJECT_FILES)))):
        if path.name in _PROJECT_FILES:
            projects.add(path.parent)
        else:
            modules.append(path)
    folders = {project / name for project in projects for name in _SOURCE_FOLDERS}
    parts = {part for module in modules for part in (module, *module.parents)}
    found = [part for part in parts if part.name in installed and part.parent in folders]
    # A deeper one of the same name is another copy, such as a worktree inside the workspace.
    found.sort(key=lambda part: (len(part.parts), part))
    top = {part.name: len(part.parts) for part in reversed(found)}
    return list(dict.fromkeys(root / p.parent for p in found if len(p.parts) == top[p.name]))


def with_imports(env: dict[str, str], folders: Iterable[Path | str]) -> dict[str, str]:
    """With the folders on PYTHONPATH, after the command's own."""
    imports = dict.fromkeys(filter(None, [env.get("PYTHONPATH"), *map(str, folders)]))
    return env | {"PYTHONPATH": os.pathsep.join(imports)} if imports else env
