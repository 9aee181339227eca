"""Running an inner strategy, for an attempt at the task or for a subtask."""

from typing import Any

from mullwork.core.effects.attempt_log import AttemptLog
from mullwork.core.effects.branch import Branch
from mullwork.core.effects.model_call import RECOVERABLE
from mullwork.core.text import one_line
from mullwork.core.types.attempt import UNREAD, Attempt
from mullwork.core.types.check import Suite
from mullwork.core.types.errors import ModelError
from mullwork.core.types.job import Setup
from mullwork.core.types.task import Task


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
    results = branch.tool_results_under(branch.id)
    if not repeated:
        safe = {tool.spec.name for tool in parent.config.tools if tool.safe_to_repeat}
        strategy.side_effects = tuple(each for each in results if each.call.name not in safe)
        strategy.has_acted = _may_have_acted(branch, safe)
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
        result = await _run(branch, setup, marks)
    if unread := branch.inner_data.get(UNREAD):
        parent.config.strategy.data[UNREAD] = unread
    return result.model_copy(update={"tool_results": tuple(branch.tool_results_under(branch.id))})


def show_attempt(branch: Branch, attempt: Attempt) -> None:
    """Give the branch's line in the trace this attempt's answer and evidence."""
    plain = attempt.verdict == "unchecked" and not (attempt.error or attempt.check_due)
    summary = one_line(attempt.answer) if plain else attempt.summary
    branch.mark(branch.id, summary=summary, attempt=attempt.id)


def _may_have_acted(branch: Branch, safe: set[str]) -> bool:
    """A call that was cut short counts, and so does one that a person refused."""
    inside = branch.run.journal.under(branch.id)
    return any(e.kind in ("tool", "approval") and e.label not in safe for e in inside)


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
