"""Finding a job's mistakes before any model call."""

from collections.abc import Sequence

from mullwork.core.frame import Shared
from mullwork.core.lifecycle import MOST_DEPTH, TOO_DEEP
from mullwork.core.measuring import NO_COMMANDS
from mullwork.core.types.check import Check
from mullwork.core.types.errors import Refused
from mullwork.core.types.job import Setup
from mullwork.core.types.task import Task


async def vet(
    shared: Shared,
    setup: Setup,
    task: Task,
    model: str | None = None,
    checks: Sequence[Check] = (),
    depth: int = 1,
) -> None:
    """Raise Refused if this setup, or one that it names, could not run."""
    if depth > MOST_DEPTH:
        raise Refused(TOO_DEEP)
    runtime, registry = shared.runtime, shared.runtime.strategies
    strategy, setup = (registry.resolve_inner if depth > 1 else registry.resolve)(setup)
    model, checks = setup.model or model, (*checks, *setup.checks)
    if setup.checks:
        await runtime.checks.build(checks, task)
    if setup.tools:
        await runtime.tools.select(setup.tools)
    if command := strategy.improves():
        await _vet_improving(shared, command, task, checks)
    if strategy.needs_model():
        shared.model(model)
    for part in strategy.parts():
        await vet(shared, part, task, model, checks, depth + 1)


async def _vet_improving(shared: Shared, command: str, task: Task, checks: Sequence[Check]) -> None:
    if shared.runtime.commands is None:
        raise Refused(NO_COMMANDS)
    shared.runtime.commands.require(command)
    if not any(file.editable for file in task.files):
        raise Refused("`optimize` needs `edit`: the files that may be changed.")
    if not await shared.runtime.checks.build(checks, task):
        raise Refused("`optimize` needs a `check`, or the fastest answer would be a wrong one.")
    shared.improving = True
