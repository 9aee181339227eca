"""Detects a repository's test command from its files. Nothing is run or written."""

import os
import re
import shlex
from pathlib import Path

from mullwork.core.types.errors import Refused
from mullwork.sandbox import Command
from mullwork_server.setup.project_files import (
    has,
    node_scripts,
    package_manager,
    python_program,
    text_of,
)

SELECTOR = r"(?!.*\.\.)(\./)?\w[\w./:\[\]-]*"
"""A test's name, or a path inside the repository. Never an option, which could load code."""
NODE_ID = r"(?![^[]*\.\.)(\./)?\w[\w./-]*(::\w[\w:]*(\[.*\])?)?"
"""The same for pytest, whose parameters may hold any text."""
_PYTEST_FILES = ("pytest.ini", "pytest.toml", "conftest.py")
_PYTHON_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini")
_PYTHON_TESTS = ("test_*.py", "*_test.py", "test*/test_*.py", "test*/*/test_*.py", "*/tests/*.py")
_NODE = {"pnpm": "pnpm test", "yarn": "yarn test", "bun": "bun run test", "npm": "npm test --"}
BUILD_SECONDS = 600
"""The timeout of a command that may first have to compile the whole project."""
_COMPILERS = ("cargo", "go", "mvn", "./mvnw", "gradle", "./gradlew", "dotnet", "mix", "swift")
# The sandbox has no network, so tools that would look for one are told not to.
_OTHERS = (
    ("Cargo.toml", "cargo test --offline", r"\w[\w:]*"),
    ("go.mod", "go test ./...", r"-run=[\w/]+"),
    ("mvnw", "./mvnw --offline --quiet test", r"-Dtest=[\w.#]+"),
    ("pom.xml", "mvn --offline --quiet test", r"-Dtest=[\w.#]+"),
    ("gradlew", "./gradlew --offline test", r"--tests=[\w.]+"),
    ("build.gradle*", "gradle --offline test", r"--tests=[\w.]+"),
    ("settings.gradle*", "gradle --offline test", r"--tests=[\w.]+"),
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
        python = python_program(root, "python") or "python"
        return Command(run=(python, "manage.py", "test"), allow_args=SELECTOR)
    if not (settings or has(root, _PYTHON_TESTS)):
        return None
    return Command(run=(python_program(root, "pytest") or "pytest", "-q"), allow_args=NODE_ID)


def _uses_pytest(root: Path) -> bool:
    mentioned = any("pytest" in text_of(root / name) for name in _PYTHON_SETTINGS)
    return mentioned or has(root, _PYTEST_FILES)


def _node(root: Path) -> Command | None:
    script = node_scripts(root).get("test")
    if script is None or "no test specified" in script:
        return None
    return Command(run=tuple(_NODE[package_manager(root)].split()), allow_args=SELECTOR)


def _other(root: Path) -> Command | None:
    for marker, line, allowed in _OTHERS:
        if has(root, [marker]):
            run = tuple(line.split())
            if run[0] in _COMPILERS:
                return Command(run=run, allow_args=allowed, timeout=BUILD_SECONDS)
            return Command(run=run, allow_args=allowed)
    return None


def _make(root: Path) -> Command | None:
    """It takes no arguments, since they would name other targets."""
    for target in ("test", "check"):
        if re.search(rf"^{target}\s*:(?!=)", text_of(root / "Makefile"), re.M):
            return Command(run=("make", target))
    return None
