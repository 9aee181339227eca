"""Detects a repository's test command from its files. Nothing is run or written."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from mullwork.core.types.errors import Refused
from mullwork.sandbox import Command
from mullwork.workspace import decode

SELECTOR = r"(?!.*\.\.)(\./)?\w[\w./:\[\]-]*"
"""A test's name, or a path inside the repository. Never an option, which could load code."""
_PYTEST_FILES = ("pytest.ini", "pytest.toml", "conftest.py")
_PYTHON_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini")
_PYTHON_TESTS = ("test_*.py", "*_test.py", "test*/test_*.py", "test*/*/test_*.py", "*/tests/*.py")
_NODE = {
    "pnpm-lock.yaml": "pnpm test",
    "yarn.lock": "yarn test",
    "bun.lock*": "bun run test",
    "package.json": "npm test --",
}
# The sandbox has no network, so tools that would look for one are told not to.
_OTHERS = (
    ("Cargo.toml", "cargo test --offline", r"\w[\w:]*"),
    ("go.mod", "go test ./...", r"-run=[\w/]+"),
    ("pom.xml", "mvn --offline --quiet test", r"-Dtest=[\w.#]+"),
    ("gradlew", "./gradlew --offline test", r"--tests=[\w.]+"),
    ("build.gradle*", "gradle --offline test", r"--tests=[\w.]+"),
    ("*.sln*", "dotnet test --no-restore", r"--filter=[\w.~]+"),
    ("*.[cf]sproj", "dotnet test --no-restore", r"--filter=[\w.~]+"),
    ("mix.exs", "mix test", SELECTOR),
    (".rspec", "bundle exec rspec", SELECTOR),
    ("bin/rails", "bin/rails test", SELECTOR),
    ("Rakefile", "bundle exec rake test", None),
    ("phpunit*.xml*", "vendor/bin/phpunit", SELECTOR),
    ("deno.json*", "deno test", SELECTOR),
    ("Package.swift", "swift test", r"--filter=[\w./]+"),
)


def repository_of(folder: Path) -> Path:
    """The top of the git repository, unless that is a home folder full of dotfiles."""
    tops = (each for each in (folder, *folder.parents) if (each / ".git").exists())
    top = next(tops, folder)
    return folder if Path.home().resolve().is_relative_to(top) else top


def detect_tests(root: Path) -> Command | None:
    if _uses_pytest(root) or (root / "manage.py").exists():
        return _python(root)
    # A stray test_x.py must not outweigh the manifest of another language.
    return _node(root) or _other(root) or _python(root) or _make(root)


def command_from(line: str, detected: Command | None) -> Command:
    """A command as the user typed it. It takes `args` only if we know what they would mean."""
    if detected and line.strip() == shlex.join(detected.run):
        return detected
    try:
        words = shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)
    except ValueError as error:
        raise Refused(f"The test command cannot be read: {error}.") from None
    if not words:
        raise Refused("The test command is empty. Give one, or say none.")
    if {"&&", "||", "|", ";", ">", "<"} & set(words) or re.match(r"\w+=", words[0]):
        raise Refused("No shell reads the test command. Use a script, or sh -c '…'.")
    is_pytest = any(Path(word).stem == "pytest" for word in words)
    return Command(run=tuple(words), allow_args=SELECTOR if is_pytest else None)


def _python(root: Path) -> Command | None:
    settings = _uses_pytest(root)
    if (root / "manage.py").exists() and not settings:
        return Command(
            run=(*_python_program(root, "python"), "manage.py", "test"), allow_args=SELECTOR
        )
    if not (settings or _has(root, _PYTHON_TESTS)):
        return None
    return Command(run=(*_python_program(root, "pytest"), "-q"), allow_args=SELECTOR)


def _uses_pytest(root: Path) -> bool:
    mentioned = any("pytest" in _text(root / name) for name in _PYTHON_SETTINGS)
    return mentioned or _has(root, _PYTEST_FILES)


def _python_program(root: Path, program: str) -> list[str]:
    """The program in the repository's own virtual environment, or else in the active one."""
    scripts = "Scripts" if os.name == "nt" else "bin"
    for name in (".venv", "venv", "env"):
        if found := shutil.which(program, path=root / name / scripts):
            return [Path(found).relative_to(root).as_posix()]
    # An assistant will not have activated it, so its full path is needed.
    found = shutil.which(program) or shutil.which(f"{program}3")
    return [str(Path(found).absolute()) if found else program]


def _node(root: Path) -> Command | None:
    try:
        script = json.loads(_text(root / "package.json"))["scripts"]["test"]
    except (ValueError, LookupError, TypeError):
        return None
    if "no test specified" in str(script):
        return None
    line = next(line for marker, line in _NODE.items() if _has(root, [marker]))
    return Command(run=tuple(line.split()), allow_args=SELECTOR)


def _other(root: Path) -> Command | None:
    for marker, line, allowed in _OTHERS:
        if _has(root, [marker]):
            return Command(run=tuple(line.split()), allow_args=allowed)
    return None


def _make(root: Path) -> Command | None:
    """It takes no arguments, since they would name other targets."""
    for target in ("test", "check"):
        if re.search(rf"^{target}\s*:(?!=)", _text(root / "Makefile"), re.M):
            return Command(run=("make", target))
    return None


def _has(root: Path, patterns: Sequence[str]) -> bool:
    return any(next(root.glob(pattern), None) for pattern in patterns)


def _text(path: Path) -> str:
    with suppress(OSError, Refused):
        if path.is_file():
            return decode(path.read_bytes(), path.name).text
    return ""
