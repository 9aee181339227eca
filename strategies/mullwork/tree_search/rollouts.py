"""`lats` with a working copy: a rollout acts to the end, and a later one forks from its steps."""

from dataclasses import dataclass
from itertools import pairwise

from mullwork.core.context import Context
from mullwork.core.prompts import Prompt
from mullwork.core.text import clip, one_line
from mullwork.core.types.attempt import Attempt, repair_task
from mullwork.core.types.snapshot import Checkpoint
from mullwork.core.types.task import Task
from mullwork.tree_search.algorithms.trajectories import Node, back_up, select

_REFLECT = Prompt(__file__, "reflect.j2")
_LESSONS = Prompt(__file__, "lessons.j2")
_MAX_LESSONS = 3
_MAX_DIFF_CHARS = 6_000


@dataclass(frozen=True)
class _Place:
    """A checkpoint, and the rollout that reached it. The root has neither."""

    point: Checkpoint | None = None
    attempt: Attempt | None = None


async def search(
    ctx: Context, simulations: int, width: int, weight: float, judge: str | None
) -> None:
    root, lessons = Node(_Place()), list[str]()
    for number in range(simulations):
        node = select(root, width, weight)
        under = node.state.attempt.branch if node.state.attempt else None
        label = f"rollout {number + 1}" + (f", from step {len(node.path) - 1}" if under else "")
        attempt = await ctx.attempt(task=_task_at(ctx, node, lessons), label=label, under=under)
        if not (attempt.error or attempt.check_due):
            attempt = await ctx.rate(attempt, model=judge, label="rating")
        if attempt.accepted:
            return
        back_up(node, _steps(attempt), attempt.score or 0)
        if number + 1 < simulations and not attempt.error:
            lessons += await _reflect(ctx, attempt)


def _task_at(ctx: Context, node: Node[_Place], lessons: list[str]) -> Task:
    place = node.state
    if node.is_end and place.attempt:  # Its observation is what the check said.
        task = repair_task(ctx.task, place.attempt)
    else:
        task = ctx.task.resumed(place.point) if place.point else ctx.task
    if lessons:
        task = task.adding(_LESSONS.render(lessons=lessons[-_MAX_LESSONS:]))
    return task.varied(len(node.children))


def _steps(attempt: Attempt) -> list[tuple[_Place, bool]]:
    return [
        (_Place(after, attempt), before.snapshot.changes != after.snapshot.changes)
        for before, after in pairwise(attempt.checkpoints)
    ]


async def _reflect(ctx: Context, attempt: Attempt) -> list[str]:
    shown = attempt.model_copy(update={"answer": clip(attempt.answer, _MAX_DIFF_CHARS)})
    question = _REFLECT.render(task=ctx.task, steps=(), attempt=shown)
    lesson = await ctx.think(
        "reflection", question, str.strip, lambda text: one_line(text or ""), under=attempt.branch
    )
    return [clip(lesson, 600)] if lesson else []
