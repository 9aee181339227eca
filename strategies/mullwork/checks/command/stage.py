"""One command, set up for one task: each run gets a fresh copy inside the sandbox."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from anyio import to_thread

from mullwork.checks.command.bubblewrap import bubblewrap_arguments
from mullwork.checks.command.copying import fill
from mullwork.checks.command.process import Exit, Launch, run_guarded
from mullwork.checks.command.scratch import scratch_folder, sweep
from mullwork.checks.command.settings import Command, Sandbox
from mullwork.checks.command.survey import Survey, Surveyor
from mullwork.checks.command.toolchains import locate, readable_paths
from mullwork.core.types.task import File

_INHERITED = ("PATH", "LANG", "LC_ALL", "TZ", "JAVA_HOME", "SYSTEMROOT", "COMSPEC", "PATHEXT")
_FOR_WRAPPER = ("HOME", "USERPROFILE", "XDG_RUNTIME_DIR", "DOCKER_HOST", "DOCKER_CONTEXT")
_QUIET = {"CI": "1", "NO_COLOR": "1", "PYTHONDONTWRITEBYTECODE": "1"}
_TEST_FILE = re.compile(
    r"(^|/)(tests?/|__tests__/|test_|conftest|[^/]*[._-](test|spec)\.)"
    r".*(?<=\.)(py|[cm]?[jt]sx?|go|rs|rb|sh|java|php|c|cpp)$"
)
_NOT_STARTED = re.compile(r"(bwrap: .*|\S*python[\d.]*: No module named (pytest|tox|nox|mypy))\s*")


@dataclass
class Stage:
    root: Path
    command: Command
    args: Sequence[str]
    files: Sequence[File]
    sandbox: Sandbox
    scratch: Path

    async def run(self, edits: Mapping[str, str]) -> Exit:
        try:
            async with scratch_folder(self.scratch) as folder:
                copy = folder / "copy"
                launch = await to_thread.run_sync(self.prepare, folder, edits)
                before = await to_thread.run_sync(self._test_stamps, copy)
                ended = await run_guarded(launch, self.command, copy, folder)
                after = await to_thread.run_sync(self._test_stamps, copy)
        except OSError as error:
            return Exit(broken=f"the scratch copy in {self.scratch} failed: {error}")
        return replace(
            ended,
            # The same failure should read the same, whichever copy it came from.
            output=ended.output.replace(str(copy), str(self.root)),
            broken=ended.broken or self._not_started(ended),
            rewritten=frozenset(path for path in before if before[path] != after.get(path)),
        )

    def prepare(self, folder: Path, edits: Mapping[str, str]) -> Launch:
        """Fill `folder` for one candidate."""
        sweep(self.scratch)
        for name in ("home", "tmp", "shm", "blank"):
            (folder / name).mkdir()
        kind = self.sandbox.kind
        fill(folder / "copy", self._survey, self.files, edits, in_place=kind == "bubblewrap")
        if kind == "bubblewrap":
            return self._in_bubblewrap(folder)
        return self._in_wrapper(folder) if kind == "wrapper" else self._bare(folder)

    @cached_property
    def _survey(self) -> Survey:
        can_share = self.sandbox.kind == "bubblewrap"
        wanted = [*self.command.writable, *(file.path for file in self.files if file.editable)]
        if not can_share:
            wanted += self.command.readable
        return Surveyor(self.root, wanted, self.scratch, can_share).survey()

    @cached_property
    def _readable(self) -> set[Path]:
        path = self._environment().get("PATH", os.defpath)
        environments = [self.root / folder for folder in self._survey.dependencies]
        extra = {os.path.normpath(self.root / Path(p).expanduser()) for p in self.command.readable}
        return readable_paths(self._argv[0], path, self.root, environments) | set(map(Path, extra))

    @property
    def _argv(self) -> list[str]:
        program, *rest = self.command.run
        if program.startswith("~/") and self.sandbox.kind != "wrapper":
            program = str(Path(program).expanduser())
        return [program, *rest, *self.args]

    def _environment(self, **own: str) -> dict[str, str]:
        return _inherited(_INHERITED) | _QUIET | own | self.command.env

    def _in_bubblewrap(self, folder: Path) -> Launch:
        arguments = bubblewrap_arguments(folder, self._survey, self._readable)
        env = self._environment(HOME=str(Path.home()), TMPDIR="/tmp")
        return Launch([shutil.which("bwrap") or "bwrap", *arguments, *self._argv], env)

    def _in_wrapper(self, folder: Path) -> Launch:
        def filled(words: Sequence[str]) -> list[str]:
            copy = str(folder / "copy")
            return [word.replace("{copy}", copy).replace("{name}", folder.name) for word in words]

        # A container does not inherit the wrapper's environment, so `env` sets it inside.
        settings = [f"{name}={value}" for name, value in (_QUIET | self.command.env).items()]
        argv = [*filled(self.sandbox.wrapper), "env", *settings, *self._argv]
        return Launch(argv, _inherited((*_INHERITED, *_FOR_WRAPPER)), filled(self.sandbox.stop))

    def _bare(self, folder: Path) -> Launch:
        copy, tmp = folder / "copy", str(folder / "tmp")
        # An editable install outside the workspace would otherwise import the original.
        sources = os.pathsep.join(str(path) for path in (copy / "src", copy) if path.is_dir())
        env = self._environment(
            **_inherited(("HOME", "USERPROFILE")), TMPDIR=tmp, TEMP=tmp, PYTHONPATH=sources
        )
        inside = re.compile(re.escape(str(self.root)) + r"(?![\w.-])")
        moved = {name: inside.sub(lambda _: str(copy), env[name]) for name in self.command.env}
        program, *rest = (inside.sub(lambda _: str(copy), word) for word in self._argv)
        found = locate(program, (env | moved).get("PATH", os.defpath), copy)
        return Launch([str(found or program), *rest], env | moved)

    @cached_property
    def _tests(self) -> list[str]:
        installed = tuple(f"{folder}/" for folder in self._survey.dependencies)
        own = (path for path in self._survey.files if not path.startswith(installed))
        return [path for path in own if _TEST_FILE.search(path)]

    def _test_stamps(self, copy: Path) -> dict[str, tuple[int, int]]:
        """A program can set a file's modification time back, but not its change time."""
        stamps = {}
        for path in self._tests:
            with suppress(OSError):
                status = (copy / path).lstat()
                stamps[path] = (status.st_ctime_ns, status.st_mtime_ns)
        return stamps

    def _not_started(self, ended: Exit) -> str:
        """What shells, Docker and bubblewrap say when the program itself never ran."""
        reserved = (125, 126, 127) if self.sandbox.kind == "wrapper" else (126, 127)
        if ended.code in reserved or (ended.code and _NOT_STARTED.fullmatch(ended.output)):
            return ended.output.strip()[-400:] or f"it exited with {ended.code}"
        return ""


def _inherited(names: Sequence[str]) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}
