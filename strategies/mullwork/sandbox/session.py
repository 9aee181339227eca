"""One command, set up for one task: each run gets a fresh copy inside the sandbox."""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Protocol

from anyio import to_thread

from mullwork.core.text import replace_folder
from mullwork.core.types.snapshot import Changes
from mullwork.core.types.task import File
from mullwork.sandbox import nono
from mullwork.sandbox.bubblewrap import bubblewrap_arguments
from mullwork.sandbox.build_cache import BuildCache
from mullwork.sandbox.copy_plan import CopyPlan
from mullwork.sandbox.process import CommandResult, Invocation, inherited_env, run_watched
from mullwork.sandbox.python_sources import (
    editable_sources,
    shadowed_sources,
    site_folders,
    with_imports,
)
from mullwork.sandbox.readable import locate, readable_paths
from mullwork.sandbox.scratch import fill, scratch_folder, sweep, write_ignore_file
from mullwork.sandbox.settings import Command, Sandbox
from mullwork.sandbox.start import LazyStart, Start
from mullwork.sandbox.toolchains import CACHE_INSIDE, link_gradle_downloads, toolchain_env

_INHERITED = ("PATH", "LANG", "LC_ALL", "TZ", "JAVA_HOME", "SYSTEMROOT", "COMSPEC", "PATHEXT")
_FOR_WRAPPER = ("HOME", "USERPROFILE", "XDG_RUNTIME_DIR", "DOCKER_HOST", "DOCKER_CONTEXT")
_QUIET = {"CI": "1", "NO_COLOR": "1", "PYTHONDONTWRITEBYTECODE": "1"}
_TEST_FILE = re.compile(
    r"(^|/)(tests?/|__tests__/|test_|conftest|[^/]*[._-](test|spec)\.)"
    r".*(?<=\.)(py|[cm]?[jt]sx?|go|rs|rb|sh|java|php|c|cpp)$"
)
_NOT_STARTED = re.compile(r"(bwrap: .*|\S*python[\d.]*: No module named (pytest|tox|nox|mypy))\s*")


@dataclass(frozen=True)
class ScratchCopy:
    """A filled copy, before or after its command runs. Afterwards nothing in it can be trusted."""

    path: Path
    files: Sequence[str]
    """The workspace files that it began with, apart from installed packages."""
    private: Path
    """A folder, not yet made, that the command can reach and that tools pass over."""
    private_inside: str
    """Its path as the command sees it. Under a wrapper, it is relative to the copy."""
    env: dict[str, str]
    """The command's environment, which may be changed before it runs."""
    has_shell: bool


class Recorder(Protocol):
    """Learns more of a run than its output. Both methods are called in a thread."""

    def install(self, copy: ScratchCopy) -> Sequence[str]:
        """Returns the words that go before the command."""

    def collect(self, copy: ScratchCopy) -> None: ...


@dataclass
class SandboxSession:
    """Plans the copy once, then runs the command on a new copy for each set of edits."""

    root: Path
    command: Command
    files: Sequence[File]
    sandbox: Sandbox
    scratch: Path
    lazy_start: LazyStart | None = None

    async def start(self) -> Start | None:
        if self.lazy_start is None:
            return None
        return await self.lazy_start.get(self.root, self.scratch, self.sandbox.used == "bubblewrap")

    async def run(
        self, changes: Changes, args: Sequence[str] = (), recorder: Recorder | None = None
    ) -> CommandResult:
        try:
            async with scratch_folder(self.scratch) as folder:
                copy = await to_thread.run_sync(self.fill, folder, changes, await self.start())
                await to_thread.run_sync(write_ignore_file, copy.path, self.plan.ignored)
                prefix = await to_thread.run_sync(recorder.install, copy) if recorder else ()
                argv = [*self._argv, *args]
                call = await to_thread.run_sync(self.invocation, folder, copy, prefix, argv)
                before = await to_thread.run_sync(self._test_stamps, copy)
                ended = await run_watched(call, self.command, copy.path, folder)
                after = await to_thread.run_sync(self._test_stamps, copy)
                if recorder:
                    await to_thread.run_sync(recorder.collect, copy)
                if not changes:
                    keep = partial(self._cache.keep, folder / "cache", finished=not ended.limit)
                    await to_thread.run_sync(keep)
        except OSError as error:
            return CommandResult(error=f"the scratch copy in {self.scratch} failed: {error}")
        return replace(
            ended,
            # The same failure should read the same, whichever copy it came from.
            output=ended.output.replace(str(copy.path), str(self.root)),
            error=ended.error or self._not_started(ended),
            changed_tests=frozenset(path for path in before if before[path] != after.get(path)),
        )

    def fill(self, folder: Path, changes: Changes, start: Start | None) -> ScratchCopy:
        """Fill the empty `folder` with the workspace: as at `start`, or else as it is."""
        sweep(self.scratch)
        for name in ("home", "tmp", "shm", "cache", "blank"):
            (folder / name).mkdir()
        kind, copy, private = self.sandbox.used, folder / "copy", folder / "tmp" / ".mullwork"
        source = (start.path, start.plan) if start else None
        fill(copy, self.plan, source, self.files, changes, in_place=kind == "bubblewrap")
        if kind == "bubblewrap":
            inside = "/tmp/.mullwork"
            env = self._environment(
                HOME=str(Path.home()), TMPDIR="/tmp", **toolchain_env(CACHE_INSIDE)
            )
            env = with_imports(env, self._shadowed)
            self._cache.restore(folder / "cache")
            link_gradle_downloads(folder / "cache")
        elif kind == "nono":
            inside, env = str(private), self._environment_in_nono(folder)
            self._cache.restore(folder / "cache")
            nono.link_home(folder / "home", self._readable)
        elif kind == "wrapper":
            # Only the copy is mounted, and linters and test runners pass over this folder.
            inside = "node_modules/.cache/mullwork"
            private, env = copy / inside, _QUIET | self.command.env
        else:
            home = inherited_env(("HOME", "USERPROFILE"))
            inside, env = str(private), self._environment_outside(folder, home)
        has_shell = kind == "wrapper" or (os.name == "posix" and bool(shutil.which("sh")))
        own = {*self.plan.own_files, *(start.plan.own_files if start else ())}
        return ScratchCopy(copy, sorted(own), private, inside, env, has_shell)

    def invocation(
        self, folder: Path, copy: ScratchCopy, prefix: Sequence[str], argv: Sequence[str]
    ) -> Invocation:
        if self.sandbox.used == "bubblewrap":
            arguments = bubblewrap_arguments(folder, self.plan, self._readable)
            bwrap = shutil.which("bwrap") or "bwrap"
            return Invocation([bwrap, *arguments, *prefix, *argv], copy.env)
        if self.sandbox.used == "wrapper":
            return self._in_wrapper(folder, copy, [*prefix, *argv])
        program, *rest = (replace_folder(word, self.root, copy.path) for word in argv)
        found = locate(program, copy.env.get("PATH", os.defpath), copy.path)
        if self.sandbox.used == "nono":
            prefix = [*nono.launcher_arguments(folder, self.root, self._readable), *prefix]
        return Invocation([*prefix, str(found or program), *rest], copy.env)

    @property
    def mounted(self) -> list[str]:
        """The workspace's paths that a command sees, and that are not in its copy."""
        readable = self._readable if self.sandbox.used == "bubblewrap" else ()
        inside = (path for path in readable if self.root in path.parents)
        return [*self.plan.shared, *(path.relative_to(self.root).as_posix() for path in inside)]

    @property
    def program_folder(self) -> str:
        """With a closing separator, for PATH. Empty if the program is found by PATH itself."""
        folder = os.path.dirname(self._argv[0])  # noqa: PTH120
        if folder and self.sandbox.used != "wrapper":
            folder = os.path.normpath(self.root / folder)
        return folder and f"{folder}:"

    @cached_property
    def plan(self) -> CopyPlan:
        can_share = self.sandbox.used == "bubblewrap"
        wanted = [*self.command.writable, *(file.path for file in self.files if file.editable)]
        if not can_share:
            wanted += self.command.readable
        return CopyPlan(self.root, wanted, self.scratch, can_share)

    @cached_property
    def _cache(self) -> BuildCache:
        return BuildCache(self.root, self.sandbox.cache_mb)

    @cached_property
    def _readable(self) -> set[Path]:
        path = self._environment().get("PATH", os.defpath)
        environments = [self.root / folder for folder in self.plan.dependencies]
        extra = {os.path.normpath(self.root / Path(p).expanduser()) for p in self.command.readable}
        return readable_paths(self._argv[0], path, self.root, environments) | set(map(Path, extra))

    @cached_property
    def _editable(self) -> list[Path]:
        return editable_sources(site_folders(self._readable), self.root)

    @cached_property
    def _shadowed(self) -> list[Path]:
        inside = (self.root / folder / "lib" for folder in self.plan.dependencies)
        sites = site_folders([*self._readable, *inside])
        return shadowed_sources(sites, self.root, self.plan.listed_files)

    @property
    def _argv(self) -> list[str]:
        program, *rest = self.command.run
        if program.startswith("~/") and self.sandbox.used != "wrapper":
            program = str(Path(program).expanduser())
        return [program, *rest]

    def _environment(self, **own: str) -> dict[str, str]:
        return inherited_env(_INHERITED) | _QUIET | own | self.command.env

    def _environment_in_nono(self, folder: Path) -> dict[str, str]:
        own = toolchain_env(folder / "cache") | {"HOME": str(folder / "home")}
        # Java takes neither folder from the environment.
        own["MAVEN_OPTS"] += f" -Duser.home={folder / 'home'} -Djava.io.tmpdir={folder / 'tmp'}"
        return self._environment_outside(folder, own)

    def _environment_outside(self, folder: Path, own: dict[str, str]) -> dict[str, str]:
        """For a copy that is not at the workspace's path."""
        copy, tmp = folder / "copy", str(folder / "tmp")
        env = self._environment(**own, TMPDIR=tmp, TEMP=tmp)
        moved = env.keys() & {"PATH", *self.command.env}
        env |= {name: replace_folder(env[name], self.root, copy) for name in moved}
        # An editable install outside the workspace would otherwise import the original.
        sources = [*self._editable, *self._shadowed, self.root / "src", self.root]
        folders = (copy / path.relative_to(self.root) for path in sources)
        return with_imports(env, [folder for folder in folders if folder.is_dir()])

    def _in_wrapper(self, folder: Path, copy: ScratchCopy, argv: Sequence[str]) -> Invocation:
        def filled(words: Sequence[str]) -> list[str]:
            path = str(copy.path)
            return [word.replace("{copy}", path).replace("{name}", folder.name) for word in words]

        # A container does not inherit the wrapper's environment, so `env` sets it inside.
        settings = [f"{name}={value}" for name, value in copy.env.items()]
        argv = [*filled(self.sandbox.wrapper), "env", *settings, *argv]
        env = inherited_env((*_INHERITED, *_FOR_WRAPPER))
        return Invocation(argv, env, filled(self.sandbox.stop))

    def _test_stamps(self, copy: ScratchCopy) -> dict[str, tuple[int, int]]:
        """A program can set a file's modification time back, but not its change time."""
        stamps = {}
        for path in filter(_TEST_FILE.search, copy.files):
            with suppress(OSError):
                status = (copy.path / path).lstat()
                stamps[path] = (status.st_ctime_ns, status.st_mtime_ns)
        return stamps

    def _not_started(self, ended: CommandResult) -> str:
        """The error, if a shell, Docker or bubblewrap says that the program itself never ran."""
        reserved = (125, 126, 127) if self.sandbox.used == "wrapper" else (126, 127)
        if ended.code in reserved or (ended.code and _NOT_STARTED.fullmatch(ended.output)):
            return ended.output.strip()[-400:] or f"it exited with {ended.code}"
        return ""
