"""What is never read because it is secret, and the folders that are not the project's own."""

import os
import re
from pathlib import Path

from mullwork.core.types.errors import Refused
from mullwork.workspace import git

_SECRET_FOLDERS = frozenset({".git", ".hg", ".svn", ".ssh", ".aws", ".azure", ".gnupg", ".kube"})
_ENV_FILE = re.compile(r"\.env([._-].*|rc|~)?|.*\.env|\.dev\.vars", re.S)
_TEMPLATE = re.compile(r".*[._-](example|sample|template|dist)(\.env)?", re.S)
_SECRET_FILE = re.compile(
    r"""
      .*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate(\.backup)?)
    | id_(rsa|dsa|ecdsa|ed25519)[\w-]*
    | [._]netrc | \.(npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|vault-token)
    | \.?(credentials|secrets?)\.(json|ya?ml|toml|ini|txt) | \.?credentials | \.secrets?
    | (client_secret|service[_-]account).*\.json
    | \.?mcp\.json | claude_desktop_config\.json
    """,
    re.X | re.S,
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY( BLOCK)?-----(\\n|\s){1,9}([\w+/]{40}|Proc-Type|Version)"
)
DEPENDENCIES = frozenset({"node_modules", "bower_components", ".venv", ".tox", ".nox", ".pixi"})
CACHES = frozenset({"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"})


def is_env_file(name: str) -> bool:
    return bool(_ENV_FILE.fullmatch(name)) and not _TEMPLATE.fullmatch(name)


def is_secret(name: str, *, folder: bool = False) -> bool:
    """Whether a file or folder of this name usually holds keys."""
    # macOS and Windows ignore case, and Windows ignores dots and spaces at the end.
    name = name.lower().rstrip(". ")
    if name in _SECRET_FOLDERS:
        return True
    return not folder and (is_env_file(name) or bool(_SECRET_FILE.fullmatch(name)))


def holds_private_key(text: str) -> bool:
    return bool(_PRIVATE_KEY.search(text))


def is_dependencies(folder: Path) -> bool:
    """Whether this is node_modules, a virtual environment of any name, or the like."""
    marks = ("pyvenv.cfg", "conda-meta")
    return folder.name in DEPENDENCIES or any(os.access(folder / m, os.F_OK) for m in marks)


def is_cache(folder: Path) -> bool:
    return folder.name in CACHES or os.access(folder / "CACHEDIR.TAG", os.F_OK)


def ignored_folders(root: Path) -> frozenset[str]:
    return frozenset(name[:-1] for name in ignored_paths(root) if name.endswith("/"))


def ignored_paths(root: Path) -> list[str]:
    """What git ignores, relative to `root`, with a slash after a folder. Empty with no git."""
    listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]
    try:
        if not git.is_kept_in_git(root):
            return []
        done = git.in_workspace(root, *listing, seconds=20)
    except Refused:
        return []
    return os.fsdecode(done.stdout).split("\0")[:-1]
