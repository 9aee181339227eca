"""A workspace's commands, and the check that turns a run of one into a score and feedback."""

import math
import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import anyio

from mullwork.checks.command.cheating import false_pass, tampering, tripped, with_tripwires
from mullwork.checks.command.output import read_counts, tail, useful_part
from mullwork.core.prompts import fenced
from mullwork.core.types.check import Baseline, Candidate, CheckResult, Measurement, Outcome
from mullwork.core.types.errors import Refused, unknown_name
from mullwork.core.types.task import Task
from mullwork.sandbox import Command, CommandResult, RunSlots, Sandbox, SandboxSession
from mullwork.sandbox.bubblewrap import locate
from mullwork.workspace import Workspace

MAX_ARGS = 100
MAX_ARG_LENGTH = 1_000
_NUMBER = re.compile(
    r"(?<![\w.])-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?=\.\d))(?:\.\d+)?(?:[eE][-+]?\d+)?"
)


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
        self._scratch = scratch
        self._slots = RunSlots(sandbox.parallel or min(8, os.cpu_count() or 1))

    @property
    def names(self) -> list[str]:
        return sorted(self._commands)

    def require(self, name: str) -> Command:
        """Raise Refused unless there is such a command and a sandbox to run it in."""
        if name not in self._commands:
            advice = "" if self._commands else " `mullwork init` adds one to the config."
            raise Refused(unknown_name("command", name, self._commands) + advice)
        self._require_sandbox()
        return self._commands[name]

    def checker(self, name: str, args: Sequence[str], task: Task) -> "CommandChecker":
        command = self.require(name)
        _require_allowed(name, command, args)
        if not any(file.editable for file in task.files):
            raise Refused("check.command needs `edit`: name the files that an answer may change.")
        return CommandChecker(name, self._session(self._root, command, args, task), self._slots)

    async def measure(self, name: str, task: Task, edits: Mapping[str, str]) -> Measurement:
        """The last number printed by each of several runs, with nothing else running."""
        session = self._session(self._root, self.require(name), (), task)
        values = []
        async with self._slots.hold(exclusive=True):
            for _ in range(session.command.repeats):
                ended = await session.run(edits)
                if ended.error:
                    return Measurement(error=_could_not_run(name, ended))
                value = _last_number(ended.output) if ended.succeeded else None
                if value is None:
                    what = "printed no number" if ended.succeeded else ended.ending
                    return Measurement(error=f"{name} {what}. {tail(ended.output, 400)}".strip())
                values.append(value)
        return Measurement(values=tuple(values))

    async def probe(self) -> str:
        """Say what commands run in, or raise Refused with how to fix it. None of them is run."""
        self._require_sandbox()
        kind = self._sandbox.kind
        if kind != "none":
            with tempfile.TemporaryDirectory() as empty:
                trial = Command(run=("true",), timeout=60)
                ended = await self._session(Path(empty).resolve(), trial, (), Task(text="")).run({})
            if not ended.succeeded:
                raise Refused(
                    f"The sandbox ({kind}) does not start: {ended.error or ended.ending}. "
                    "Bubblewrap needs unprivileged user namespaces; else check [sandbox]."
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

    def _require_sandbox(self) -> None:
        sandbox = self._sandbox
        if sandbox.kind == "bubblewrap" and not shutil.which("bwrap"):
            raise Refused(
                "Commands need a sandbox, and bubblewrap (bwrap) is not installed. Install it, "
                'or under [sandbox] in the config set kind = "wrapper" (for Docker) or, to run '
                'model-written code with your own rights, kind = "none".'
            )
        if sandbox.kind == "wrapper" and not shutil.which(sandbox.wrapper[0]):
            raise Refused(f"The sandbox's wrapper, {sandbox.wrapper[0]}, is not installed.")

    def _session(
        self, root: Path, command: Command, args: Sequence[str], task: Task
    ) -> SandboxSession:
        scratch = (self._scratch or Path(tempfile.gettempdir())).resolve()
        return SandboxSession(root, command, args, task.files, self._sandbox, scratch)


def _require_allowed(name: str, command: Command, args: Sequence[str]) -> None:
    if len(args) > MAX_ARGS or any(len(arg) > MAX_ARG_LENGTH for arg in args):
        raise Refused(f"`args` takes at most {MAX_ARGS} of {MAX_ARG_LENGTH:,} characters each.")
    for arg in args:
        if command.allow_args is None:
            raise Refused(f"The command {name!r} takes no `args`: its config has no allow_args.")
        if "\0" in arg or not re.fullmatch(command.allow_args, arg):
            raise Refused(
                f"The command {name!r} does not allow the argument {arg!r}. "
                f"Each of `args` must match {command.allow_args} in full."
            )


def _last_number(output: str) -> float | None:
    numbers = _NUMBER.findall(output)
    value = float(numbers[-1].replace(",", "")) if numbers else math.nan
    return value if math.isfinite(value) else None


class CommandChecker:
    """Passes a candidate if the command exits with 0 on its edits, and the tests really ran."""

    name = "command"

    def __init__(self, command: str, session: SandboxSession, slots: RunSlots) -> None:
        self._command = command
        self._session = session
        self._slots = slots
        self._unedited: CommandResult | None = None
        self._lock = anyio.Lock()

    async def baseline(self) -> Baseline:
        """Run the command before any edit. Raises Refused if it cannot run at all."""
        ended = await self._before_edits()
        if ended.error:
            raise Refused(_could_not_run(self._command, ended))
        limit = f"\nThe command {ended.limit}." if ended.limit else ""
        return Baseline(ended.succeeded, (useful_part(ended.output) + limit).strip())

    async def run(self, candidate: Candidate) -> CheckResult:
        if candidate.failure:
            return candidate.failure
        ended = await self._run(candidate.edits)
        if ended.error:
            return self._inconclusive(ended)
        if not ended.succeeded:
            return self._failure(ended)
        return await self._confirm(ended, candidate.edits)

    async def _run(self, edits: Mapping[str, str]) -> CommandResult:
        async with self._slots.hold():
            return await self._session.run(edits)

    async def _before_edits(self) -> CommandResult:
        async with self._lock:
            if self._unedited is None or self._unedited.error:
                self._unedited = await self._run({})
            return self._unedited

    async def _confirm(self, ended: CommandResult, edits: Mapping[str, str]) -> CheckResult:
        """Exit status 0 is a pass only if the tests really ran."""
        files, before = self._session.files, await self._before_edits()
        if before.error:
            return self._inconclusive(before)
        doubt = false_pass(ended, before, self._session.command.run)
        doubt = doubt or tampering(ended, files, edits)
        if not doubt and (wired := with_tripwires(files, edits)) != edits:
            again = await self._run(wired)
            if again.error:
                return self._inconclusive(again)
            doubt = "an exit that the edit adds ended the tests" if tripped(again) else None
        if doubt:
            feedback = f"That does not count: {doubt}. Fix the code so that the tests run and pass."
            return _result("failed", 0, f"{self._command} exited 0, but {doubt}", feedback, ended)
        counts = read_counts(ended.output)
        count = f" {counts.passed} of {counts.ran} tests" if counts else ""
        return _result("passed", 1, f"{self._command} passed{count}", "", ended)

    def _failure(self, ended: CommandResult) -> CheckResult:
        counts = None if ended.limit else read_counts(ended.output)
        what, score = ended.ending, 0.0
        if counts and counts.ran:
            before = read_counts(self._unedited.output) if self._unedited else None
            # Losing tests must not raise the score, and a failure never scores in full.
            score = min(0.99, counts.passed / max(counts.ran, before.ran if before else 0))
            what = f"failed {counts.failed} of {counts.ran} tests" if counts.failed else what
        output = useful_part(ended.output)
        feedback = f"With your edit, the command {what}." + (f"\n{fenced(output)}" * bool(output))
        return _result("failed", score, f"{self._command} {what}", feedback, ended)

    def _inconclusive(self, ended: CommandResult) -> CheckResult:
        reason = _could_not_run(self._command, ended)
        return _result("inconclusive", 0, reason, reason, ended)


def _could_not_run(name: str, ended: CommandResult) -> str:
    if "namespace" in ended.error or "uid map" in ended.error or "RTM_NEWADDR" in ended.error:
        advice = "Allow unprivileged user namespaces, or set a wrapper under [sandbox]."
    else:
        advice = "Check its `run` in the config; a program outside the sandbox needs `readable`."
    return f"The command {name!r} could not run ({ended.error}). {advice}"


def _result(
    outcome: Outcome, score: float, summary: str, feedback: str, ended: CommandResult
) -> CheckResult:
    return CheckResult(
        outcome=outcome,
        score=score,
        summary=summary,
        feedback=feedback,
        error_type=None if outcome == "passed" else "command",
        data={"output": tail(ended.output)},
    )
