"""Step-wise reasoning as a search problem: the prompts behind `tot` and `lats`."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial

from mullwork.core.context import Context
from mullwork.core.prompts import Prompt
from mullwork.core.text import clip, one_line
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.ids import position
from mullwork.core.types.job import Setup
from mullwork.tree_search.algorithms.problem import Problem, Rollout

_PROPOSE = Prompt(__file__, "propose.j2")
_RATE = Prompt(__file__, "rate.j2")
_CONCLUDE = Prompt(__file__, "conclude.j2")
_REFLECT = Prompt(__file__, "reflect.j2")
_ANSWER = re.compile(
    r"(?:^|(?<=[.!] ))[ *#]{0,9}(?:final )?answer\**:\**\s*", re.IGNORECASE | re.MULTILINE
)
_CONVINCING = 0.9
"""With no check, a rating this high ends the search."""
_MAX_REFLECTIONS = 3


@dataclass(frozen=True)
class Thought:
    """A path of reasoning steps."""

    steps: tuple[str, ...] = ()
    branch: str = ""
    """Where its last step was proposed."""
    name: str = ""
    """Its place in the tree, such as "2.1"."""

    @property
    def answer(self) -> str | None:
        parts = _ANSWER.split(self.steps[-1]) if self.steps else []
        return parts[-1].strip() or None if len(parts) > 1 else None


class Thoughts(Problem[Thought]):
    """A model proposes steps and rates them. The check, or else a rating, tests each answer."""

    def __init__(self, branches: int, judge: str | None, *, rates_steps: bool = True) -> None:
        self._branches = branches
        self._judge = judge
        self._rates_steps = rates_steps
        self._ratings: dict[Thought, float | None] = {}
        self._finished: dict[Thought, int] = {}
        self._reflections: list[str] = []
        self._failure: tuple[Thought, Attempt] | None = None

    def is_final(self, state: Thought) -> bool:
        return state.answer is not None

    def key(self, state: Thought) -> Hashable:
        return state.answer or tuple(" ".join(step.split()).rstrip(".") for step in state.steps)

    def explain(self, ctx: Context, state: Thought, fate: str) -> None:
        ctx.mark(state.branch, fate=fate)

    async def expand(self, ctx: Context, state: Thought) -> Sequence[Thought]:
        proposals = await ctx.map(partial(self._propose, state), range(self._branches))
        return [thought for thought in proposals if thought]

    async def _propose(self, state: Thought, ctx: Context, sample: int) -> Thought | None:
        name = f"{state.name}.{sample + 1}".lstrip(".")
        question = _PROPOSE.render(task=ctx.task, steps=state.steps, lessons=self._reflections)
        step = await ctx.subtask(
            task=ctx.task.about(question).varied(sample), label=f"step {name}", under=state.branch
        )
        if step.error:
            return None
        thought = Thought((*state.steps, step.answer.strip()), step.branch, name)
        self._ratings[thought] = None
        return thought

    async def evaluate(self, ctx: Context, state: Thought) -> float | None:
        if not self._rates_steps:
            return None
        question = _RATE.render(task=ctx.task, steps=state.steps)
        score = self._ratings[state] = await ctx.rate_step(
            state.branch, question, model=self._judge
        )
        return score

    async def finish(self, ctx: Context, state: Thought) -> Rollout:
        attempt = await self.answer_from(ctx, state)
        if not (attempt.error or attempt.check_due):
            attempt = await ctx.rate(attempt, model=self._judge, label="rating")
        self._failure = None if attempt.error else (state, attempt)
        return Rollout(attempt.passed or (attempt.rating or 0) >= _CONVINCING, attempt.score)

    async def answer_from(
        self, ctx: Context, state: Thought, using: Setup | None = None
    ) -> Attempt:
        label = f"answer from step {state.name}" if state.name else "direct answer"
        earlier = self._finished[state] = self._finished.get(state, -1) + 1
        if state.answer and not (earlier or ctx.needs_diff):
            return await ctx.submit(state.answer, label=label, under=state.branch)
        so_far = _CONCLUDE.render(steps=state.steps, lessons=self._reflections)
        task = (ctx.task.adding(so_far) if so_far else ctx.task).varied(earlier)
        return await ctx.attempt(using, task, label=label, read_only=True, under=state.branch)

    async def learn(self, ctx: Context) -> None:
        if self._failure is None:
            return
        (state, attempt), self._failure = self._failure, None
        question = _REFLECT.render(task=ctx.task, steps=state.steps, attempt=attempt)
        reflection = await ctx.think(
            "reflection", ctx.task.about(question), str.strip, _summary, under=state.branch
        )
        if reflection:
            self._reflections = [*self._reflections, clip(reflection, 600)][-_MAX_REFLECTIONS:]

    def most_promising(self) -> Thought:
        """The best rated path not yet turned into an answer, and of equals the longest."""

        def promise(state: Thought) -> tuple[float, int]:
            rating = self._ratings[state]
            return -1 if rating is None else rating, len(state.steps)

        untried = sorted(self._ratings.keys() - self._finished, key=lambda s: position(s.branch))
        return max(untried, key=promise, default=Thought())


def _summary(reflection: str | None) -> str:
    return one_line(reflection or "")
