"""Which edits change the tests, or the configuration that decides what is run."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from mullwork.core.types.task import File

Edits = Mapping[str, str]
_TEST_FOLDERS = {"test", "tests", "spec", "testdata", "__tests__", "__mocks__", "__snapshots__"}
_TEST_NAMES = "test_* tests.* test.* *_test.* *_tests.* *_spec.* *.test.* *.spec.* *.snap"
_CONFIG_NAMES = (
    "conftest.py sitecustomize.py pytest.ini pytest.toml .pytest.* tox.ini noxfile.py setup.cfg "
    "pyproject.toml mypy.ini .mypy.ini ruff.toml .ruff.toml .flake8 pyrightconfig.json "
    "package.json jest.* vitest.* vite.config.* setupTests.* .mocharc* tsconfig*.json "
    ".eslintrc* eslint.config.* biome.json* Cargo.toml clippy.toml go.mod .golangci.* "
    "pom.xml *.gradle *.gradle.kts Makefile justfile"
)
_INTERPRETER = re.compile(r"(ba|z)?sh|python[\d.]*|node|ruby|perl")
_RUST_TESTS = re.compile(r"^#\[cfg\(test\)\]\s*mod \w+ \{\n.*?^\}\n?", re.M | re.S)


def is_test_or_config(path: str) -> bool:
    """By the usual names."""
    file = PurePosixPath(path)
    names = f"{_TEST_NAMES} {_CONFIG_NAMES}".split()
    return bool(_TEST_FOLDERS & set(file.parts[:-1])) or any(map(file.match, names))


def scripts_of(run: Sequence[str]) -> list[str]:
    """The workspace files that a command may consist of: its program, and a script given to it."""
    is_interpreter = _INTERPRETER.fullmatch(PurePosixPath(run[0]).name)
    return [PurePosixPath(word).as_posix() for word in run[: 2 if is_interpreter else 1]]


@dataclass(frozen=True)
class SplitEdits:
    """A candidate's edits, and the parts of them that are run alone."""

    whole: Edits
    protected: Edits
    """With tests and configuration as they were, unless `edit` names their file."""
    tests_only: Edits
    touched: Sequence[str]
    """The files in which it changes tests or configuration."""


def split_edits(edits: Edits, files: Sequence[File], known_tests: Iterable[str]) -> SplitEdits:
    """`known_tests` are files that hold tests, whatever their names."""
    protected, tests_only, known = {}, {}, set(known_tests)
    for file in (file for file in files if file.path in edits):
        text = edits[file.path]
        if file.path in known or is_test_or_config(file.path):
            source, tests = file.text, text
        elif file.path.endswith(".rs"):
            source, tests = _with_rust_tests(text, file.text), _with_rust_tests(file.text, text)
        else:
            source, tests = text, file.text
        protected[file.path] = source if file.by_glob else text
        if tests != file.text:
            tests_only[file.path] = tests
    return SplitEdits(edits, protected, tests_only, sorted(tests_only))


def _with_rust_tests(source: str, tests: str) -> str:
    """Rust keeps unit tests in a module of the source file."""
    theirs = _RUST_TESTS.findall(tests)
    if theirs == _RUST_TESTS.findall(source):
        return source
    return "\n".join([_RUST_TESTS.sub("", source), *theirs])
