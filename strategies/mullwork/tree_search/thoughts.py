"""Step-wise reasoning as a search problem: the prompts behind `tot` and `lats`."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial

from mullwork.core.context import Context
from mullwork.core.opinions import score_in
from mullwork.core.prompts import Prompt
from mullwork.core.text import clip, one_line
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.ids import position
from mullwork.core.types.job import Setup
from mullwork.tree_search.problem import Outcome, Problem

_PROPOSE = Prompt(__file__, "propose.j2")
_RATE = Prompt(__file__, "rate.j2")
_CONCLUDE = Prompt(__file__, "conclude.j2")
_REFLECT = Prompt(__file__, "reflect.j2")
_ANSWER = re.compile(
    r"(?:^|(?<=[.!] ))[ *#]{0,9}(?:final )?answer\**:\**\s*", re.IGNORECASE | re.MULTILINE
)
_CONVINCING = 0.9
"""With no check, a rating this high ends the search."""
_MOST_LESSONS = 3


@dataclass(frozen=True)
class Thought:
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
    def __init__(self, branches: int, judge: str | None, *, rates_steps: bool = True) -> None:
        self._branches = branches
        self._judge = judge
        self._rates_steps = rates_steps
        self._ratings: dict[Thought, float | None] = {}
        self._finished: dict[Thought, int] = {}
        self._lessons: list[str] = []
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
        question = _PROPOSE.render(task=ctx.task, steps=state.steps, lessons=self._lessons)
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
        question = ctx.task.about(_RATE.render(task=ctx.task, steps=state.steps)).but(system=None)
        with ctx.branch("rating") as judge:
            score = await judge.ask_for(question, score_in, model=self._judge)
            words = "unscored" if score is None else f"{score * 10:g} of 10"
            judge.mark(judge.id, under=state.branch, summary=words, score=score)
        ctx.mark(state.branch, score=score)
        self._ratings[state] = score
        return score

    async def finish(self, ctx: Context, state: Thought) -> Outcome:
        attempt = await self.answer_from(ctx, state)
        if not (attempt.error or attempt.check_due):
            with ctx.branch("rating") as judge:
                rated = await judge.rate(attempt, model=self._judge)
                words = "unscored" if rated.score is None else rated.summary
                judge.mark(judge.id, under=attempt.branch, summary=words, score=rated.score)
            ctx.mark(attempt.branch, score=rated.score)
            attempt = rated
        self._failure = None if attempt.error else (state, attempt)
        return Outcome(attempt.passed or (attempt.rating or 0) >= _CONVINCING, attempt.score)

    async def answer_from(
        self, ctx: Context, state: Thought, using: Setup | None = None
    ) -> Attempt:
        label = f"answer from step {state.name}" if state.name else "direct answer"
        earlier = self._finished[state] = self._finished.get(state, -1) + 1
        if state.answer and not earlier:
            with ctx.branch(label) as branch:
                attempt = (await branch.submit(state.answer)).model_copy(
                    update={"branch": branch.id}
                )
                branch.mark(branch.id, attempt=attempt.id, under=state.branch)
        else:
            so_far = _CONCLUDE.render(steps=state.steps, lessons=self._lessons)
            task = (ctx.task.adding(so_far) if so_far else ctx.task).varied(earlier)
            attempt = await ctx.attempt(
                using, task, label=label, read_only=True, under=state.branch
            )
        return attempt

    async def learn(self, ctx: Context) -> None:
        if self._failure is None:
            return
        (state, attempt), self._failure = self._failure, None
        question = _REFLECT.render(task=ctx.task, steps=state.steps, attempt=attempt)
        with ctx.branch("reflection") as thinker:
            if lesson := await thinker.ask_for(ctx.task.about(question), str.strip):
                self._lessons = [*self._lessons, clip(lesson, 600)][-_MOST_LESSONS:]
                thinker.mark(thinker.id, under=state.branch, summary=one_line(lesson))

    def most_promising(self) -> Thought:
        """The best rated path not yet turned into an answer, and of equals the longest."""

        def promise(state: Thought) -> tuple[float, int]:
            rating = self._ratings[state]
            return -1 if rating is None else rating, len(state.steps)

        untried = sorted(self._ratings.keys() - self._finished, key=lambda s: position(s.branch))
        return max(untried, key=promise, default=Thought())
