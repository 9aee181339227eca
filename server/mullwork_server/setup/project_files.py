"""Reading a repository's manifests, which may be missing or broken, and finding its programs."""

import json
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from mullwork.core.types.errors import Refused
from mullwork.workspace import decode

VIRTUAL_ENVIRONMENTS = (".venv", "venv", "env")
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock*": "bun"}


def has(root: Path, patterns: Sequence[str]) -> bool:
    return any(next(root.glob(pattern), None) for pattern in patterns)


def text_of(path: Path) -> str:
    with suppress(OSError, Refused):
        if path.is_file():
            return decode(path.read_bytes(), path.name).text
    return ""


def python_program(root: Path, program: str) -> str | None:
    """The program in the repository's own virtual environment, or else in the active one."""
    scripts = "Scripts" if os.name == "nt" else "bin"
    for name in VIRTUAL_ENVIRONMENTS:
        if found := shutil.which(program, path=root / name / scripts):
            return Path(found).relative_to(root).as_posix()
    # An assistant will not have activated it, so its full path is needed.
    found = shutil.which(program) or shutil.which(f"{program}3")
    return found and str(Path(found).absolute())


def node_scripts(root: Path) -> dict[str, str]:
    try:
        scripts = json.loads(text_of(root / "package.json"))["scripts"]
        return {name: str(script) for name, script in scripts.items()}
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}


def package_manager(root: Path) -> str:
    return next((name for lock, name in _LOCK_FILES.items() if has(root, [lock])), "npm")
