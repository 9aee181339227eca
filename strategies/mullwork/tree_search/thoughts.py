"""Step-wise reasoning as a search problem: the prompts behind `tot` and `lats`.

A step is never taken for the answer. Each answer is written by a request of its own, which has the
path, the task's wording and the check's requirements.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from mullwork.core.context import Context
from mullwork.core.prompts import Prompt
from mullwork.core.text import clip, one_line
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.ids import position
from mullwork.core.types.job import Setup
from mullwork.tree_search.algorithms.problem import Problem, Rollout, best_first_order
from mullwork.tree_search.replies import read_choice, read_ratings, read_steps, says_done

_PATH = Prompt(__file__, "path.j2")
_PROPOSE = Prompt(__file__, "propose.j2")
_RATE = Prompt(__file__, "rate.j2")
_CONCLUDE = Prompt(__file__, "conclude.j2")
_REFLECT = Prompt(__file__, "reflect.j2")
_COMPARE = Prompt(__file__, "compare.j2")
_CONVINCING = 0.9
"""With no check, a rating this high ends the search."""
_DOUBTFUL = 0.5
"""With no check, a rating below this is a failure to reflect on."""
_MAX_REFLECTIONS = 3


@dataclass(frozen=True)
class Thought:
    """A path of reasoning steps."""

    steps: tuple[str, ...] = ()
    branch: str = field(default="", compare=False)
    """The line of its last step in the trace."""
    name: str = field(default="", compare=False)
    """Its place in the tree, such as "2.1"."""
    is_complete: bool = False
    """The model found no step left to take."""


class Thoughts(Problem[Thought]):
    """A model proposes steps and rates them. The check, or else a rating, tests each answer."""

    def __init__(self, branches: int, judge: str | None) -> None:
        self._branches = branches
        self._judge = judge
        self._ratings: dict[Thought, float | None] = {}
        self._finished: dict[Thought, int] = {}
        self._answers: list[tuple[Thought, Attempt]] = []
        self._reflections: list[str] = []
        self._failure: tuple[Thought, Attempt] | None = None

    def is_final(self, state: Thought) -> bool:
        return state.is_complete

    def explain(self, ctx: Context, state: Thought, fate: str) -> None:
        ctx.mark(state.branch, fate=fate)

    async def expand(self, ctx: Context, state: Thought) -> Sequence[Thought]:
        """One request proposes all the next steps, and one rates them. The best comes first."""
        # In a branch of its own, a step that may be dropped leaves no side effect and no edit.
        [reply] = await ctx.map(self._propose, [state])
        if reply.error:
            return []
        if state.steps and says_done(reply.answer):
            ctx.mark(reply.branch, summary="no step is left")
            return [replace(state, is_complete=True)]
        steps = read_steps(reply.answer, self._branches)
        ctx.mark(reply.branch, summary=f"{len(steps)} proposed")
        children = [self._child(ctx, state, at, step) for at, step in enumerate(steps, 1)]
        if children and self._branches > 1:
            await self._rate(ctx, state, children, reply.branch)
        return sorted(children, key=lambda child: best_first_order(self._ratings[child]))

    async def _propose(self, ctx: Context, state: Thought) -> Attempt:
        number = len(state.steps) + 1
        ask = _PROPOSE.render(number=number, count=self._branches, lessons=self._reflections)
        task = ctx.task.about(_on_path(ctx, state, ask))
        return await ctx.subtask(task=task, label=f"options for step {number}", under=state.branch)

    def _child(self, ctx: Context, parent: Thought, place: int, step: str) -> Thought:
        name = f"{parent.name}.{place}".lstrip(".")
        shown = {"summary": one_line(step), "answer": step}
        with ctx.branch(f"option {name}", final=False, under=parent.branch, **shown) as line:
            child = Thought((*parent.steps, step), line.id, name)
        self._ratings[child] = None
        return child

    async def _rate(
        self, ctx: Context, parent: Thought, children: Sequence[Thought], under: str
    ) -> None:
        ask = _RATE.render(options=[child.steps[-1] for child in children])
        question = ctx.task.about(_on_path(ctx, parent, ask)).but(system=None)
        read = partial(read_ratings, count=len(children))
        scores = await ctx.think("ratings", question, read, _shown, under=under, model=self._judge)
        for child, score in zip(children, scores or (), strict=False):
            self._ratings[child] = score
            ctx.mark(child.branch, score=score)

    async def evaluate(self, ctx: Context, state: Thought) -> float | None:
        return self._ratings.get(replace(state, is_complete=False))

    async def finish(self, ctx: Context, state: Thought) -> Rollout:
        attempt = await self.answer_from(ctx, state)
        if not (attempt.error or attempt.check_due):
            attempt = await ctx.rate(attempt, model=self._judge, label="rating")
        is_wrong = attempt.fell_short or (attempt.rating is not None and attempt.rating < _DOUBTFUL)
        self._failure = (state, attempt) if is_wrong and not attempt.error else None
        if has_only_a_rubric(ctx):
            enough = len(self._answers) >= self._branches
            return Rollout(enough and any(a.passed for _, a in self._answers), attempt.score)
        return Rollout(attempt.passed or (attempt.rating or 0) >= _CONVINCING, attempt.score)

    async def answer_from(
        self, ctx: Context, state: Thought, using: Setup | None = None
    ) -> Attempt:
        state = replace(state, is_complete=False)
        label = f"answer from option {state.name}" if state.name else "direct answer"
        earlier = self._finished[state] = self._finished.get(state, -1) + 1
        so_far = _CONCLUDE.render(steps=state.steps, lessons=self._reflections)
        task = (ctx.task.adding(so_far) if so_far else ctx.task).varied(earlier)
        attempt = await ctx.attempt(using, task, label=label, read_only=True, under=state.branch)
        self._answers.append((state, attempt))
        return attempt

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

    async def fill_the_field(self, ctx: Context) -> None:
        """Write answers from the finished paths in turn, until there is one for each branch."""
        paths = [state for state, _ in self._in_order()] or [self.most_promising()]
        wanted = range(self._branches - len(self._answers))
        await ctx.map(self.answer_from, [paths[at % len(paths)] for at in wanted])

    async def compare(self, ctx: Context) -> Attempt | None:
        """The judge's choice among the answers that fared best on the rubric."""
        answers = [attempt for _, attempt in self._in_order() if not attempt.error]
        top = max((each.standing for each in answers), default=0)
        rivals = list({each.answer: each for each in answers if each.standing == top}.values())
        if len(rivals) < 2:
            return None
        ask = _COMPARE.render(answers=[each.answer for each in rivals])
        question = ctx.task.about(_on_path(ctx, Thought(), ask)).but(system=None)
        best = await ctx.think(
            f"compare {len(rivals)} answers",
            question,
            partial(read_choice, count=len(rivals)),
            lambda at: "no readable choice" if at is None else f"chose the {rivals[at].label}",
            model=self._judge,
        )
        if best is None:
            ctx.note("The judge named no best answer, so this is the first of its equals.")
            return None
        ctx.mark(rivals[best].branch, fate=f"the best of {len(rivals)}")
        ctx.prefer(rivals[best])
        return rivals[best]

    def _in_order(self) -> list[tuple[Thought, Attempt]]:
        """Parallel branches may end in any order, and a resumed run must see the same one."""
        return sorted(self._answers, key=lambda pair: position(pair[1].branch))


def has_only_a_rubric(ctx: Context) -> bool:
    """Then a pass says only that an answer will do, and not that it is the best."""
    return ctx.has_check and not ctx.has_hard_check


def _on_path(ctx: Context, state: Thought, question: str) -> str:
    """What requests share comes first, so that the provider's prompt cache hits."""
    standard = ctx.task.requirements if has_only_a_rubric(ctx) else ""
    return f"{_PATH.render(task=ctx.task, standard=standard, steps=state.steps)}\n\n{question}"


def _shown(scores: list[float | None] | None) -> str:
    if scores is None:
        return "unscored"
    return ", ".join("unscored" if each is None else f"{each * 10:g}" for each in scores)


def _summary(reflection: str | None) -> str:
    return one_line(reflection or "")
