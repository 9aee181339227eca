"""Which edits change the tests, or the configuration that decides what is run."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from mullwork.core.types.snapshot import Changes, Content, FileChange
from mullwork.core.types.task import Task

_TEST_FOLDERS = (
    "test tests spec e2e __tests__ __mocks__ "
    "testdata test_data fixtures __fixtures__ expected golden goldens snapshots __snapshots__"
)
_TEST_NAMES = (
    "test_* tests.* test.* *_test.* *_tests.* *_spec.* *.test.* *.spec.* "
    "*.snap *.golden *.expected *.approved.*"
)
_CONFIG_NAMES = (
    "conftest.py sitecustomize.py pytest.ini pytest.toml .pytest.* tox.ini noxfile.py setup.cfg "
    "pyproject.toml mypy.ini .mypy.ini ruff.toml .ruff.toml .flake8 pyrightconfig.json "
    "package.json jest.* vitest.* vite.config.* setupTests.* .mocharc* tsconfig*.json "
    ".eslintrc* eslint.config.* biome.json* Cargo.toml clippy.toml go.mod .golangci.* "
    "pom.xml *.gradle *.gradle.kts Makefile justfile .*ignore"
)
_BENCHMARK = re.compile(r"(.*[._])?bench(es|marks?)?([._].*)?")
_TASK_FILES = {
    "make": "Makefile",
    "just": "justfile",
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), "package.json"),
}
_INTERPRETER = re.compile(r"(ba|z)?sh|python[\d.]*|node|ruby|perl")
_RUST_TESTS = re.compile(r"^#\[cfg\(test\)\]\s*mod \w+ \{\r?\n.*?^\}\r?\n?", re.M | re.S)


def is_test_or_config(path: str) -> bool:
    """By the usual names."""
    file = PurePosixPath(path)
    names = f"{_TEST_NAMES} {_CONFIG_NAMES}".split()
    return bool(set(_TEST_FOLDERS.split()) & set(file.parts[:-1])) or any(map(file.match, names))


def is_benchmark(path: str) -> bool:
    return any(_BENCHMARK.fullmatch(part) for part in PurePosixPath(path).parts)


def scripts_of(run: Sequence[str], root: Path) -> list[str]:
    """The workspace files that a command may consist of.

    They are its program, a script given to it, and the shell scripts that its task file names.
    """
    program = PurePosixPath(run[0]).name
    words = list(run[: 2 if _INTERPRETER.fullmatch(program) else 1])
    if program in _TASK_FILES:
        with suppress(OSError):
            tasks = (root / _TASK_FILES[program]).read_text("utf-8", errors="replace")
            words += re.findall(r"(?<![\w./-])[\w./-]+\.sh\b", tasks)
    return [PurePosixPath(word).as_posix() for word in words]


def named_in(task: Task) -> set[str]:
    """The files that `edit` names one by one. Only their tests are not protected."""
    named = {file.path for file in task.files if file.editable and not file.by_glob}
    return named | set(task.scope.named if task.scope else ())


@dataclass(frozen=True)
class SplitEdits:
    """A candidate's changes, and the parts of them that are run alone."""

    whole: Changes
    protected: Changes
    """With tests and configuration as they were, unless `edit` names their file."""
    tests_only: Changes
    touched: Sequence[str]
    """The files in which it changes tests or configuration."""


def split_edits(
    changes: Changes, named: Collection[str], known_tests: Iterable[str], refactoring: bool = False
) -> SplitEdits:
    """`known_tests` are files that hold tests, whatever their names."""
    protected, tests_only, known = {}, {}, set(known_tests)
    for path, change in changes.items():
        old, new, is_free = change.before, change.after, path in named
        if path in known or is_test_or_config(path):
            source, tests = old, new
        elif path.endswith(".rs") and old and new:
            source, tests = _with_rust_tests(new, old), _with_rust_tests(old, new)
            is_free &= refactoring  # The file is named for its code, and not for its tests.
        else:
            source, tests = new, old
        protected[path] = change if is_free else FileChange(before=old, after=source)
        if tests != old:
            tests_only[path] = FileChange(before=old, after=tests)
    return SplitEdits(changes, protected, tests_only, sorted(tests_only))


def _with_rust_tests(source: Content, tests: Content) -> Content:
    """Rust keeps unit tests in a module of the source file."""
    theirs = _RUST_TESTS.findall(tests.text)
    if theirs == _RUST_TESTS.findall(source.text):
        return source
    text = "\n".join([_RUST_TESTS.sub("", source.text), *theirs])
    return Content(text=text, kind=source.kind)
