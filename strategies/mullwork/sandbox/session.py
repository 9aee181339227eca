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

from mullwork.core.types.task import File
from mullwork.sandbox.bubblewrap import bubblewrap_arguments, locate, readable_paths
from mullwork.sandbox.copy_plan import CopyPlan
from mullwork.sandbox.process import CommandResult, Invocation, inherited_env, run_watched
from mullwork.sandbox.scratch import fill, scratch_folder, sweep
from mullwork.sandbox.settings import Command, Sandbox

_INHERITED = ("PATH", "LANG", "LC_ALL", "TZ", "JAVA_HOME", "SYSTEMROOT", "COMSPEC", "PATHEXT")
_FOR_WRAPPER = ("HOME", "USERPROFILE", "XDG_RUNTIME_DIR", "DOCKER_HOST", "DOCKER_CONTEXT")
_QUIET = {"CI": "1", "NO_COLOR": "1", "PYTHONDONTWRITEBYTECODE": "1"}
_TEST_FILE = re.compile(
    r"(^|/)(tests?/|__tests__/|test_|conftest|[^/]*[._-](test|spec)\.)"
    r".*(?<=\.)(py|[cm]?[jt]sx?|go|rs|rb|sh|java|php|c|cpp)$"
)
_NOT_STARTED = re.compile(r"(bwrap: .*|\S*python[\d.]*: No module named (pytest|tox|nox|mypy))\s*")


@dataclass
class SandboxSession:
    """Plans the copy once, then runs the command on a new copy for each set of edits."""

    root: Path
    command: Command
    args: Sequence[str]
    files: Sequence[File]
    sandbox: Sandbox
    scratch: Path

    async def run(self, edits: Mapping[str, str]) -> CommandResult:
        try:
            async with scratch_folder(self.scratch) as folder:
                copy = folder / "copy"
                invocation = await to_thread.run_sync(self._prepare, folder, edits)
                before = await to_thread.run_sync(self._test_stamps, copy)
                ended = await run_watched(invocation, self.command, copy, folder)
                after = await to_thread.run_sync(self._test_stamps, copy)
        except OSError as error:
            return CommandResult(error=f"the scratch copy in {self.scratch} failed: {error}")
        return replace(
            ended,
            # The same failure should read the same, whichever copy it came from.
            output=ended.output.replace(str(copy), str(self.root)),
            error=ended.error or self._not_started(ended),
            changed_tests=frozenset(path for path in before if before[path] != after.get(path)),
        )

    def _prepare(self, folder: Path, edits: Mapping[str, str]) -> Invocation:
        """Fill `folder` for one candidate."""
        sweep(self.scratch)
        for name in ("home", "tmp", "shm", "blank"):
            (folder / name).mkdir()
        kind = self.sandbox.kind
        fill(folder / "copy", self._plan, self.files, edits, in_place=kind == "bubblewrap")
        if kind == "bubblewrap":
            return self._in_bubblewrap(folder)
        return self._in_wrapper(folder) if kind == "wrapper" else self._without_sandbox(folder)

    @cached_property
    def _plan(self) -> CopyPlan:
        can_share = self.sandbox.kind == "bubblewrap"
        wanted = [*self.command.writable, *(file.path for file in self.files if file.editable)]
        if not can_share:
            wanted += self.command.readable
        return CopyPlan(self.root, wanted, self.scratch, can_share)

    @cached_property
    def _readable(self) -> set[Path]:
        path = self._environment().get("PATH", os.defpath)
        environments = [self.root / folder for folder in self._plan.dependencies]
        extra = {os.path.normpath(self.root / Path(p).expanduser()) for p in self.command.readable}
        return readable_paths(self._argv[0], path, self.root, environments) | set(map(Path, extra))

    @property
    def _argv(self) -> list[str]:
        program, *rest = self.command.run
        if program.startswith("~/") and self.sandbox.kind != "wrapper":
            program = str(Path(program).expanduser())
        return [program, *rest, *self.args]

    def _environment(self, **own: str) -> dict[str, str]:
        return inherited_env(_INHERITED) | _QUIET | own | self.command.env

    def _in_bubblewrap(self, folder: Path) -> Invocation:
        arguments = bubblewrap_arguments(folder, self._plan, self._readable)
        env = self._environment(HOME=str(Path.home()), TMPDIR="/tmp")
        return Invocation([shutil.which("bwrap") or "bwrap", *arguments, *self._argv], env)

    def _in_wrapper(self, folder: Path) -> Invocation:
        def filled(words: Sequence[str]) -> list[str]:
            copy = str(folder / "copy")
            return [word.replace("{copy}", copy).replace("{name}", folder.name) for word in words]

        # A container does not inherit the wrapper's environment, so `env` sets it inside.
        settings = [f"{name}={value}" for name, value in (_QUIET | self.command.env).items()]
        argv = [*filled(self.sandbox.wrapper), "env", *settings, *self._argv]
        env = inherited_env((*_INHERITED, *_FOR_WRAPPER))
        return Invocation(argv, env, filled(self.sandbox.stop))

    def _without_sandbox(self, folder: Path) -> Invocation:
        copy, tmp = folder / "copy", str(folder / "tmp")
        # An editable install outside the workspace would otherwise import the original.
        sources = os.pathsep.join(str(path) for path in (copy / "src", copy) if path.is_dir())
        env = self._environment(
            **inherited_env(("HOME", "USERPROFILE")), TMPDIR=tmp, TEMP=tmp, PYTHONPATH=sources
        )
        inside = re.compile(re.escape(str(self.root)) + r"(?![\w.-])")
        moved = {name: inside.sub(lambda _: str(copy), env[name]) for name in self.command.env}
        program, *rest = (inside.sub(lambda _: str(copy), word) for word in self._argv)
        found = locate(program, (env | moved).get("PATH", os.defpath), copy)
        return Invocation([str(found or program), *rest], env | moved)

    @cached_property
    def _tests(self) -> list[str]:
        installed = tuple(f"{folder}/" for folder in self._plan.dependencies)
        own = (path for path in self._plan.files if not path.startswith(installed))
        return [path for path in own if _TEST_FILE.search(path)]

    def _test_stamps(self, copy: Path) -> dict[str, tuple[int, int]]:
        """A program can set a file's modification time back, but not its change time."""
        stamps = {}
        for path in self._tests:
            with suppress(OSError):
                status = (copy / path).lstat()
                stamps[path] = (status.st_ctime_ns, status.st_mtime_ns)
        return stamps

    def _not_started(self, ended: CommandResult) -> str:
        """The error, if a shell, Docker or bubblewrap says that the program itself never ran."""
        reserved = (125, 126, 127) if self.sandbox.kind == "wrapper" else (126, 127)
        if ended.code in reserved or (ended.code and _NOT_STARTED.fullmatch(ended.output)):
            return ended.output.strip()[-400:] or f"it exited with {ended.code}"
        return ""
