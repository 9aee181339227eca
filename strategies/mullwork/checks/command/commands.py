"""A workspace's commands: which there are, and running one as a check or a measurement."""

import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mullwork.checks.command.checker import CommandChecker
from mullwork.checks.command.figures import NoFigure, in_one_unit, read_figure
from mullwork.checks.command.output import could_not_run, tail
from mullwork.checks.command.protected import is_benchmark, named_in, scripts_of, split_edits
from mullwork.checks.command.runner import CommandRunner
from mullwork.core.types.check import Candidate, Check, Measurement
from mullwork.core.types.errors import Refused, unknown_name
from mullwork.core.types.task import FILE_PLACEHOLDER, Task
from mullwork.sandbox import Command, RunSlots, Sandbox, SandboxSession
from mullwork.sandbox.readable import locate
from mullwork.sandbox.shells import Shells
from mullwork.sandbox.start import LazyStart
from mullwork.workspace import Workspace
from mullwork.workspace.edits import changes_in

MAX_ARGS = 100
MAX_ARG_LENGTH = 1_000


class Commands:
    """A workspace's commands. Keep one for each workspace, since it limits how many run at once."""

    def __init__(
        self,
        workspace: Workspace,
        commands: Mapping[str, Command],
        sandbox: Sandbox,
        scratch: Path | None = None,
    ) -> None:
        self._root = workspace.root
        self._commands = dict(commands)
        self._sandbox = sandbox
        self._scratch = (scratch or Path(tempfile.gettempdir())).resolve()
        self._slots = RunSlots(sandbox.parallel or min(8, os.cpu_count() or 1))
        self.copies = Shells(self._root, self._commands, sandbox, self._scratch, self._slots)

    @property
    def names(self) -> list[str]:
        return sorted(self._commands)

    def require(self, name: str) -> Command:
        """Raise Refused unless there is such a command and a sandbox to run it in."""
        if name not in self._commands:
            advice = "" if self._commands else " `mullwork init` adds one to the config."
            raise Refused(unknown_name("command", name, self._commands) + advice)
        self._sandbox.require_installed()
        return self._commands[name]

    def checker(self, check: Check, task: Task, shared: dict[Any, Any]) -> CommandChecker:
        """The checkers that are given the same `shared` run each baseline once between them."""
        names = self.names_in(check)
        runners = [self.runner(name, task, shared) for name in names]
        args, share = check.args, task.share
        _require_few(args)
        if share:
            args = share.expand(args)
        elif any(FILE_PLACEHOLDER in arg for arg in args):
            raise Refused(
                f"{FILE_PLACEHOLDER} in check.args stands for a file of `each`. Give `each`."
            )
        _require_allowed(names[0], runners[0].command, args)
        if not task.is_editing:
            raise Refused(
                "check.command needs `edit`, the files that an answer may change, or else `shell` "
                "in `tools`."
            )
        is_partial = bool(share and not share.is_whole and args == check.args)
        return CommandChecker(runners, tuple(args), check.expect, task, is_partial)

    def names_in(self, check: Check) -> list[str]:
        names = check.command or []
        if isinstance(names, str):  # A host may send a list as JSON text.
            listed = re.findall(r'[^\s,"[\]]+', names)
            names = [names] if names in self._commands or not listed else listed
        return list(dict.fromkeys(names))

    def runner(self, name: str, task: Task, shared: dict[Any, Any]) -> CommandRunner:
        session = self._session(self._root, self.require(name), task, LazyStart.in_run(shared))
        return CommandRunner(name, session, self._slots, shared)

    async def measure(
        self, name: str, task: Task, candidate: Candidate, shared: dict[Any, Any] | None = None
    ) -> Measurement:
        """The figure printed by each of several runs, with nothing else running."""
        start = LazyStart.in_run(shared or {})
        session = self._session(self._root, self.require(name), task, start)
        changes = changes_in(candidate, task.files)
        own = [*scripts_of(session.command.run, self._root), *filter(is_benchmark, changes)]
        protected = split_edits(changes, named_in(task), own).protected
        figures = []
        try:
            async with self._slots.hold(exclusive=True):
                for _ in range(session.command.repeats):
                    ended = await session.run(protected)
                    if ended.error:
                        return Measurement(error=could_not_run(name, ended))
                    if not ended.succeeded:
                        raise NoFigure(ended.ending)
                    figures.append(read_figure(ended.output))
            values, unit = in_one_unit(figures)
        except NoFigure as why:
            return Measurement(error=f"{name} {why}. {tail(ended.output, 400)}".strip())
        return Measurement(values=tuple(values), unit=unit)

    async def probe(self) -> str:
        """Say what commands run in, or raise Refused with how to fix it. None of them is run."""
        self._sandbox.require_installed()
        kind = self._sandbox.used
        if kind != "none":
            with tempfile.TemporaryDirectory() as empty:
                trial = Command(run=("true",), timeout=60)
                ended = await self._session(Path(empty).resolve(), trial, Task(text="")).run({})
            if not ended.succeeded:
                raise Refused(
                    f"The sandbox ({kind}) does not start: {ended.error or ended.ending}. "
                    "Check [sandbox] in the config."
                )
        if kind != "wrapper":
            self._require_programs()
        return (
            "no sandbox: commands run with your own rights" if kind == "none" else f"{kind} works"
        )

    def _require_programs(self) -> None:
        for name, command in self._commands.items():
            path = command.env.get("PATH", os.environ.get("PATH", os.defpath))
            program = locate(os.path.expanduser(command.run[0]), path, self._root)  # noqa: PTH111
            if not program or not shutil.which(program):
                raise Refused(
                    f"The command {name!r} runs {command.run[0]}, which is not there or is not a "
                    "program. Install it, or correct `run` in the config."
                )

    def _session(
        self, root: Path, command: Command, task: Task, start: LazyStart | None = None
    ) -> SandboxSession:
        return SandboxSession(root, command, task.files, self._sandbox, self._scratch, start)


def _require_few(args: Sequence[str]) -> None:
    if len(args) > MAX_ARGS or any(len(arg) > MAX_ARG_LENGTH for arg in args):
        raise Refused(f"`args` takes at most {MAX_ARGS} of {MAX_ARG_LENGTH:,} characters each.")


def _require_allowed(name: str, command: Command, args: Sequence[str]) -> None:
    for arg in args:
        if command.allow_args is None:
            raise Refused(f"The command {name!r} takes no `args`: its config has no allow_args.")
        if "\0" in arg or not re.fullmatch(command.allow_args, arg):
            raise Refused(
                f"The command {name!r} does not allow the argument {arg!r}. "
                f"Each of `args` must match {command.allow_args} in full."
            )
