"""Running an inner strategy, for an attempt at the task or for a subtask."""

from typing import Any

from mullwork.core.effects.attempt_log import AttemptLog
from mullwork.core.effects.branch import Branch
from mullwork.core.effects.model_call import RECOVERABLE
from mullwork.core.text import one_line
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.check import Suite
from mullwork.core.types.errors import ModelError
from mullwork.core.types.ids import position
from mullwork.core.types.job import Setup
from mullwork.core.types.messages import ToolCall
from mullwork.core.types.task import Task, ToolUse


async def attempt(
    parent: Branch, setup: Setup, task: Task, label: str, read_only: bool, marks: dict[str, Any]
) -> Attempt:
    strategy = parent.config.strategy
    repeated = parent.config.repeated or read_only or strategy.has_acted
    strategy.has_acted |= not repeated
    parent.attempts += 1
    task = task.knowing(strategy.side_effects)
    label, copy = label or f"attempt {parent.attempts}", parent.config.forked(task.start)
    with parent.open(label, task=task.but(start=None), repeated=repeated, copy=copy) as branch:
        result = await _run(branch, setup, marks)
    results = _tool_results(branch)
    if not repeated:
        safe = {tool.spec.name for tool in parent.config.tools if tool.safe_to_repeat}
        strategy.side_effects = tuple(each for each in results if each.call.name not in safe)
    return result.model_copy(update={"tool_results": task.knowing(results).tool_results})


async def subtask(
    parent: Branch, setup: Setup, task: Task, label: str, marks: dict[str, Any]
) -> Attempt:
    files = tuple(file.model_copy(update={"editable": False}) for file in task.files)
    scope = task.scope and task.scope.model_copy(update={"patterns": ()})
    task = task.but(requirements="", files=files, scope=scope)
    log = AttemptLog(parent.run.journal, "")
    with parent.open(
        label,
        task=task,
        original_task=task,
        log=log,
        checks=(),
        holdouts=(),
        suite=Suite(),
        in_subtask=True,
    ) as branch:
        log.name = branch.id
        return await _run(branch, setup, marks)


def show_attempt(branch: Branch, attempt: Attempt) -> None:
    """Give the branch's line in the trace this attempt's answer and evidence."""
    plain = attempt.verdict == "unchecked" and not (attempt.error or attempt.check_due)
    summary = one_line(attempt.answer) if plain else attempt.summary
    branch.mark(branch.id, summary=summary, attempt=attempt.id)


def _tool_results(branch: Branch) -> list[ToolUse]:
    """Of the calls at any depth below it, in program order. A working copy's own are left out."""
    local = {tool.spec.name for tool in branch.config.tools if tool.local}
    calls = (e for e in branch.run.journal.entries if e.kind == "tool" and e.label not in local)
    made = (entry for entry in calls if entry.finished and entry.id.startswith(f"{branch.id}."))
    return [
        ToolUse(ToolCall(name=e.label, arguments=e.request["arguments"]), e.response["text"])
        for e in sorted(made, key=lambda entry: position(entry.id))
    ]


async def _run(branch: Branch, setup: Setup, marks: dict[str, Any]) -> Attempt:
    if marks:
        branch.mark(branch.id, **marks)
    config = branch.config
    try:
        result = await branch.run.run_strategy(branch, setup)
    except ModelError as error:
        result = config.log.add(Attempt(id=branch.next_id(), label=config.label, error=str(error)))
        if type(error) in RECOVERABLE.values():
            config.breaker.request_failed(str(error), weight=1)
    show_attempt(branch, result)
    config.log.branches[result.id] = branch.id
    return result.model_copy(deep=True, update={"branch": branch.id})
