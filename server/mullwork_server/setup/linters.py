"""Detects a repository's lint and type commands from its files. Nothing is run or written.

A tool counts only if it is installed, and the repository configures it or its automation runs it.
"""

import configparser
import re
import shutil
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from mullwork.sandbox import Command
from mullwork_server.setup.ecosystems import BUILD_SECONDS
from mullwork_server.setup.lint_scripts import only_checks
from mullwork_server.setup.project_files import (
    VIRTUAL_ENVIRONMENTS,
    has,
    node_scripts,
    package_manager,
    python_program,
    text_of,
)

Kind = Literal["lint", "types"]
_AUTOMATION = (
    ".github/workflows/*.y*ml .gitlab-ci.yml .circleci/config.yml .pre-commit-config.yaml "
    "Makefile [Jj]ustfile Taskfile.y*ml tox.ini noxfile.py"
)
_SCRIPTS: dict[Kind, tuple[str, ...]] = {
    "lint": ("lint:check", "lint:ci", "lint"),
    "types": ("typecheck", "type-check", "check-types", "check:types", "test:types", "tsc"),
}


class _Linter(NamedTuple):
    kind: Kind
    tool: str
    run: tuple[str, ...]
    compiles: bool = False


def detect_linters(root: Path) -> dict[str, Command]:
    """The first of each kind is named `lint` or `types`, and any other after its tool."""
    found: dict[str, Command] = {}
    for linter in (*_python(root), *_node(root), *_go(root), *_rust(root)):
        name = linter.tool if linter.kind in found else linter.kind
        limits: dict[str, Any] = {"timeout": BUILD_SECONDS} if linter.compiles else {}
        found[name] = Command(run=linter.run, **limits)
    return found


def _python(root: Path) -> Iterator[_Linter]:
    def used(tool: str, settings: object, step: str = "") -> str | None:
        wanted = settings is not None or _is_automated(root, step or tool)
        return python_program(root, tool) if wanted else None

    ruff = _settings(root, "ruff", "ruff.toml", ".ruff.toml")
    only_formats = ruff and "format" in ruff and not {"lint", "select", "extend"} & set(ruff)
    if program := used("ruff", None if only_formats else ruff, r"ruff(-check)?(?! format)"):
        # Its settings may ask for fixes.
        options = ("--no-fix", "--no-fix-only", "--output-format=concise")
        yield _Linter("lint", "ruff", (program, "check", *options))
    flake8 = _settings(root, "flake8", ".flake8")
    if program := used("flake8", flake8):
        yield _Linter("lint", "flake8", (program, *_flake8_exclusions(root, flake8 or {})))
    if program := used("pylint", _settings(root, "pylint", ".pylintrc", "pylintrc")):
        yield _Linter("lint", "pylint", (program, *_python_sources(root)))
    mypy = _settings(root, "mypy", "mypy.ini", ".mypy.ini")
    if program := used("mypy", mypy):
        has_targets = {"files", "packages", "modules"} & set(mypy or {})
        yield _Linter("types", "mypy", (program, *([] if has_targets else _python_sources(root))))
    if program := used("pyright", _settings(root, "pyright", "pyrightconfig.json")):
        # It finds packages through the interpreter, whose environment is not activated.
        python = python_program(root, "python")
        yield _Linter("types", "pyright", (program, *(("--pythonpath", python) if python else ())))


def _settings(root: Path, tool: str, *own_files: str) -> Mapping[str, Any] | None:
    """None if the tool has neither a file nor a section."""
    for name in (*own_files, "pyproject.toml", "setup.cfg", "tox.ini"):
        text, is_own = text_of(root / name), name in own_files and (root / name).is_file()
        with suppress(ValueError, LookupError, TypeError, configparser.Error):
            if name.endswith(".toml"):
                return tomllib.loads(text) if is_own else dict(tomllib.loads(text)["tool"][tool])
            sections = configparser.ConfigParser(interpolation=None, strict=False)
            sections.read_string(text)
            return dict(sections[tool])
        if is_own:
            return {}
    return None


def _flake8_exclusions(root: Path, settings: Mapping[str, Any]) -> list[str]:
    """It would check a virtual environment too. The option replaces the configured list."""
    present = [f"./{name}" for name in VIRTUAL_ENVIRONMENTS if has(root / name, ["pyvenv.cfg"])]
    configured = str(settings.get("extend-exclude") or settings.get("extend_exclude") or "")
    every = [*re.findall(r"[^,\s]+", configured), *present]
    return [f"--extend-exclude={','.join(every)}"] if present else []


def _python_sources(root: Path) -> list[str]:
    if has(root, ["src/*.py", "src/*/*.py"]):
        return ["src"]
    packages = sorted(path.parent.name for path in root.glob("*/__init__.py"))
    return [name for name in packages if re.fullmatch(r"(?!tests?$)\w+", name)] or ["."]


def _node(root: Path) -> Iterator[_Linter]:
    scripts, manager = node_scripts(root), package_manager(root)
    for kind, names in _SCRIPTS.items():
        script = next((name for name in names if only_checks(name, scripts)), None)
        if script and has(root, ["node_modules", ".pnp.cjs"]):
            yield _Linter(kind, f"{manager}-{kind}", (manager, "run", script))
        else:
            yield from _node_linter(root) if kind == "lint" else _typescript(root)


def _node_linter(root: Path) -> Iterator[_Linter]:
    if has(root, ["eslint.config.*", ".eslintrc*"]) and (eslint := _node_program(root, "eslint")):
        yield _Linter("lint", "eslint", (eslint, "."))
    elif has(root, ["biome.json*"]) and (biome := _node_program(root, "biome")):
        yield _Linter("lint", "biome", (biome, "lint", "."))


def _typescript(root: Path) -> Iterator[_Linter]:
    program = _node_program(root, "vue-tsc") or _node_program(root, "tsc")
    if program and (config := text_of(root / "tsconfig.json")):
        # Without --build, a config that only refers to others passes having checked nothing.
        option = "--build" if re.search(r'^[^/\n]*"references"\s*:', config, re.M) else "--noEmit"
        yield _Linter("types", "tsc", (program, option))


def _node_program(root: Path, name: str) -> str | None:
    found = shutil.which(name, path=root / "node_modules/.bin")
    return found and Path(found).relative_to(root).as_posix()


def _go(root: Path) -> Iterator[_Linter]:
    if not (has(root, ["go.mod"]) and shutil.which("go")):
        return
    golangci = has(root, [".golangci.*"]) or _is_automated(root, "golangci-lint(-action)?")
    if golangci and shutil.which("golangci-lint"):
        yield _Linter("lint", "golangci-lint", ("golangci-lint", "run", "--fix=false"), True)
    # golangci-lint includes vet.
    elif golangci or _is_automated(root, r"(go|\$[({]GO[)}])[ -]vet"):
        yield _Linter("lint", "go-vet", ("go", "vet", "./..."), True)


def _rust(root: Path) -> Iterator[_Linter]:
    manifest = text_of(root / "Cargo.toml")
    configured = "lints.clippy" in manifest or has(root, ["clippy.toml", ".clippy.toml"])
    if manifest and (configured or _is_automated(root, "clippy")) and shutil.which("cargo-clippy"):
        line = "cargo clippy --offline --message-format=short -- --deny=warnings"
        yield _Linter("lint", "clippy", tuple(line.split()), True)


def _is_automated(root: Path, pattern: str) -> bool:
    """Whether CI, a hook or a task runs it, as opposed to installing it or naming it in passing."""
    step = re.compile(rf"(?<![\w.-]){pattern}(?![\w.=<>~-])")
    paths = (path for glob in _AUTOMATION.split() for path in root.glob(glob))
    lines = (line.partition("#")[0] for path in paths for line in text_of(path).splitlines())
    return any(step.search(line) and not re.search(r"\binstall\b|name:", line) for line in lines)
