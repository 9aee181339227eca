"""Showing a model its failed answer, as every strategy that repairs does."""

from mullwork.core.attempt import Attempt
from mullwork.core.prompts import Prompt
from mullwork.core.task import Task

_REPAIR = Prompt(__file__, "repair.j2")


def repair_task(task: Task, failed: Attempt, advice: str = "") -> Task:
    """The task, then this one answer and what is wrong with it."""
    edits = any(file.editable for file in task.files)
    feedback = _REPAIR.render(attempt=failed, advice=advice, edits=edits)
    return task.followed_by(failed.reply, feedback)


def same_answer(one: Attempt, other: Attempt) -> bool:
    """Indentation counts, since it can be the whole mend."""
    return _lines(one) == _lines(other)


def _lines(attempt: Attempt) -> list[str]:
    return [line.rstrip() for line in attempt.answer.strip().splitlines() if line.strip()]
