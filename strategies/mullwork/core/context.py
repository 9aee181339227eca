"""The context: every effect of a strategy goes through it.

It does the budget, the journal, progress and cancellation once for all strategies. The modules
beside this one do the work, and use the underscored members; strategies use the rest.
"""

import copy
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    asynccontextmanager,
    contextmanager,
)
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from random import Random
from typing import Any, TypeVar

from mullwork.core import asking, calling, checking, lifecycle, measuring, opinions, tally
from mullwork.core.contest import Contest
from mullwork.core.effects.once import once
from mullwork.core.frame import Frame, Shared
from mullwork.core.journal import Entry
from mullwork.core.ledger import Tier
from mullwork.core.pool import MOST_AT_ONCE, Pool, open_pool
from mullwork.core.strategy import Category, Strategy
from mullwork.core.text import one_line
from mullwork.core.types.attempt import Attempt, best_of
from mullwork.core.types.budget import Budget
from mullwork.core.types.check import Measurement, Suite
from mullwork.core.types.errors import GaveUp, ModelError
from mullwork.core.types.job import Setup
from mullwork.core.types.messages import Message, ToolCall, assistant, system, user
from mullwork.core.types.model import Embedder, Reply, Request, repairs_code
from mullwork.core.types.task import Task
from mullwork.core.types.tool import Tool, ToolResult

T = TypeVar("T")
R = TypeVar("R")
Question = str | Task | Sequence[Message] | None
Using = Setup | str | Strategy | type[Strategy] | None


@dataclass
class _Place:
    """What the views of one branch have in common."""

    messages: list[Message] | None = None
    count: int = 0
    attempts: int = 0
    asked: bool = False
    acted: set[str] = field(default_factory=set)
    """The branches that let an attempt have side effects. One set for a whole strategy."""
    tools_run: dict[str, ToolResult] = field(default_factory=dict)


class Context:
    def __init__(self, shared: Shared, frame: Frame, branch_id: str) -> None:
        self.id = branch_id
        """The branch's path."""
        self.data: dict[str, Any] = {}
        """The strategy's own part of the result."""
        self._shared = shared
        self._frame = frame
        self._place = _Place()
        self._inner_data: dict[str, Any] = {}

    # What the strategy is given

    @property
    def task(self) -> Task:
        return self._frame.task

    @property
    def messages(self) -> list[Message]:
        """This branch's conversation, which the strategy may change."""
        if self._place.messages is None:
            self._place.messages = self.task.conversation()
        return self._place.messages

    @messages.setter
    def messages(self, messages: list[Message]) -> None:
        self._place.messages = messages

    @property
    def tools(self) -> list[Tool]:
        """The tools that this branch may use: in a parallel branch or a retry, the safe ones."""
        repeated = self._frame.repeated
        return [tool for tool in self._frame.tools if tool.safe_to_repeat or not repeated]

    @property
    def has_check(self) -> bool:
        return bool(self._frame.suite)

    @property
    def has_hard_check(self) -> bool:
        """Whether something other than a model's opinion can fail an answer."""
        return bool(self._frame.suite.checkers)

    @property
    def repairs_pay(self) -> bool:
        """False if the check runs code, and the model does better to start again than mend it."""
        runs_code = any(each.name in ("python", "command") for each in self._frame.suite.checkers)
        return not runs_code or repairs_code(self._shared.model(self._frame.model))

    @property
    def answer_schema(self) -> dict[str, Any] | None:
        return self._frame.suite.json_schema

    @property
    def calls_given(self) -> bool:
        """Whether the caller chose how many calls this task may take."""
        job = self._shared.job
        return job.budget.calls is not None and not job.each and self._frame.competes

    @property
    def context_tokens(self) -> int:
        """How many tokens the model can read at once."""
        return self._shared.model(self._frame.model).context_tokens

    @cached_property
    def random(self) -> Random:
        """Seeded for this branch, so that a resumed run draws the same numbers."""
        return Random(f"{self._shared.seed}/{self.id}")

    @property
    def best(self) -> Attempt | None:
        """The best attempt that this strategy has made. Read it once its branches have joined."""
        best = best_of(self._frame.contest.under(self._frame.scope))
        return best and best._copied()

    async def remaining(self) -> Budget:
        """What is left of the budget for this branch's work."""
        return await measuring.remaining(self)

    # Models

    async def ask(
        self,
        question: Question = None,
        *,
        model: str | None = None,
        tools: Sequence[Tool] = (),
        schema: dict[str, Any] | None = None,
        label: str = "",
    ) -> Reply:
        """One model call, by default on `messages`. Raises ModelError for an unusable reply."""
        request = Request(
            messages=tuple(self._turns(question)),
            tools=tuple(tool.spec for tool in tools),
            json_schema=schema,
        )
        return await asking.ask(self, request, model, label)

    async def ask_for(
        self, question: Question, read: Callable[[str], T], *, tries: int = 2, **how: Any
    ) -> T | None:
        """Ask until `read` accepts the reply; the model is shown its ValueError. Else None."""
        turns = self._turns(question)
        for _ in range(tries):
            try:
                text = (await self.ask(turns, **how)).text
            except (ModelError, GaveUp):
                return None
            try:
                return read(text)
            except ValueError as error:
                turns = [*turns, assistant(text), user(str(error))]
        return None

    async def with_embeddings(
        self, label: str, work: Callable[[Embedder, dict[str, Any]], Awaitable[T]]
    ) -> T | None:
        """Journal the JSON that `work` derives from an embedder and a cache that outlives the run.

        None if no embedder is configured.
        """
        derived: T | None = await measuring.with_embeddings(self, label, work)
        return derived

    # Tools

    async def call_tool(self, call: ToolCall) -> str:
        """The tool's result, or its error, as text. Raises UnknownTool. Leaves `messages` alone."""
        calling.find_tool(self, call.name)
        return (await calling.call_tool(self, call)).text

    async def call_tools(self, calls: Sequence[ToolCall]) -> list[ToolResult]:
        """A result for every call, in order, even for one to an unknown tool."""
        return await calling.call_tools(self, calls)

    async def once(self, label: str, work: Callable[[], Awaitable[T]]) -> T:
        """Journal the JSON that `work` returns, so that a resumed run sees the same."""
        response: T = await once(self, "effect", label, None, work)
        return response

    # Answers

    async def attempt(
        self,
        using: Using = None,
        task: Task | str | None = None,
        *,
        label: str = "",
        read_only: bool = False,
        **marks: Any,
    ) -> Attempt:
        """Run a strategy for a candidate answer, which is checked and competes for best.

        Only a strategy's first attempt may use tools with side effects, and not if `read_only`.
        `marks` are as for `mark`.
        """
        repeated = self._frame.repeated or read_only or bool(self._place.acted)
        if not repeated:
            self._place.acted.add(self.id)
        self._place.attempts += 1
        label = label or f"attempt {self._place.attempts}"
        with self._open(label, task=self._task(task), repeated=repeated) as branch:
            return await branch._perform(using, marks)

    async def subtask(
        self,
        using: Using = None,
        task: Task | str | None = None,
        *,
        label: str = "subtask",
        **marks: Any,
    ) -> Attempt:
        """Run a strategy on a part of the work. The run's check does not apply to its answer."""
        alone = self._task(task)
        files = tuple(file.model_copy(update={"editable": False}) for file in alone.files)
        alone = alone.but(requirements="", files=files)
        with self._open(
            label,
            task=alone,
            given=alone,
            contest=Contest(self._shared.journal, f"{self.id}.{self._place.count}"),
            checks=(),
            holdouts=(),
            suite=Suite(),
            competes=False,
        ) as branch:
            return await branch._perform(using, marks)

    async def submit(self, answer: str) -> Attempt:
        """Enter a text as a candidate answer, and check it."""
        return await checking.submit(self, answer)

    def prefer(self, attempt: Attempt) -> None:
        """Name the answer to return if the run is cut short, unless another checks out better."""
        self._frame.contest.preferred = attempt

    async def critique(self, attempt: Attempt, *, model: str | None = None) -> Attempt:
        """The attempt with a model's critique, or as it was if none could be read."""
        return await opinions.critique(self, attempt, model)

    async def rate(self, attempt: Attempt, *, model: str | None = None) -> Attempt:
        """The attempt with a model's rating, which is None if none could be read."""
        return await opinions.rate(self, attempt, model)

    def count_votes(
        self, attempts: Iterable[Attempt], choices: Sequence[str] = ()
    ) -> list[tally.Camp]:
        """Group attempts by their normalised final answer, the largest group first."""
        return tally.count_votes(self._frame.contest, attempts, choices)

    def elect(
        self, attempts: Iterable[Attempt], choices: Sequence[str] = (), *, recount: bool = False
    ) -> Attempt | None:
        """An attempt with the leading answer, marked as agreed on if the votes show that.

        A `recount` takes the place of this strategy's last one.
        """
        attempt_id = f"{self._frame.scope}.v" if recount else self._next_id()
        return tally.elect(self._frame.contest, attempt_id, attempts, choices)

    async def measure(self, command: str, attempt: Attempt | None = None) -> Measurement:
        """The figures that a command prints with the attempt's edits, or with none."""
        return await measuring.measure(self, command, attempt)

    # Branches

    def branch(self, label: str, *, final: bool = False) -> AbstractContextManager["Context"]:
        """A named branch, for `with`. A `final` one writes the answer and may spend the reserve."""
        return (self._reserved() if final else self)._open(label)

    async def map(
        self,
        work: Callable[["Context", T], Awaitable[R]],
        items: Iterable[T],
        *,
        at_once: int = MOST_AT_ONCE,
    ) -> list[R]:
        """Run `work` on every item in parallel branches. The results are in the items' order."""
        results: dict[int, R] = {}

        async def keep(index: int, item: T, branch: Context) -> None:
            results[index] = await work(branch, item)

        async with open_pool(self, at_once, journaled=False) as pool:
            for index, item in enumerate(items):
                pool.start(partial(keep, index, item))
            async for _ in pool:
                pass
        return [results[index] for index in sorted(results)]

    @asynccontextmanager
    async def as_completed(
        self, work: Callable[["Context", T], Awaitable[R]], items: Iterable[T]
    ) -> AsyncIterator[Pool[R]]:
        """Like `map`, but gives results as they come. Leaving the block cancels the rest."""

        async def on(item: T, branch: Context) -> R:
            return await work(branch, item)

        async with open_pool(self) as pool:
            for item in items:
                pool.start(partial(on, item))
            yield pool

    def pool(self) -> AbstractAsyncContextManager[Pool[Any]]:
        """Like `as_completed`, for work that is decided on as results come."""
        return open_pool(self)

    # Telling the caller

    def say(self, text: str) -> None:
        """Stream a message to the caller."""
        self._shared.journal.record(self._next_id(), "message", text)

    def note(self, text: str) -> None:
        """Add to the result's `notes`."""
        self._shared.journal.record(self._next_id(), "note", text)

    def mark(self, branch: str, **facts: Any) -> None:
        """Say more of a branch in the trace: its `summary`, `score` or `fate`, the branch that
        it is drawn `under`, the one that it `revises`, or those that it comes `after`."""
        self._shared.journal.record(self._next_id(), "mark", {"target": branch, **facts})

    # For the modules beside this one

    @property
    def _asked(self) -> bool:
        return self._place.asked

    @_asked.setter
    def _asked(self, asked: bool) -> None:
        self._place.asked = asked

    @property
    def _tools_run(self) -> dict[str, ToolResult]:
        return self._place.tools_run

    def _next_id(self) -> str:
        self._place.count += 1
        return f"{self.id}.{self._place.count - 1}"

    def _child(self, name: str | None = None, **changes: Any) -> "Context":
        branch_id = f"{self.id}.{name}" if name else self._next_id()
        child = Context(self._shared, replace(self._frame, **changes), branch_id)
        child.data = self.data
        child._place.tools_run, child._place.acted = self._place.tools_run, self._place.acted
        if "task" not in changes and self._place.messages is not None:
            child.messages = list(self.messages)
        return child

    def _strategy_child(self, frame: Frame, category: Category) -> "Context":
        scope = self._next_id()
        child = Context(self._shared, replace(frame, scope=scope), scope)
        if category == "rag":
            child.messages = frame.task.but(messages=(), files=()).conversation()
        return child

    def _reserved(self) -> "Context":
        """The same branch, allowed to spend what was kept back for the answer."""
        view = copy.copy(self)
        if self._frame.competes:
            view._frame = replace(self._frame, tier=max(self._frame.tier, Tier.WRAP_UP))
        return view

    @contextmanager
    def _open(self, label: str, name: str | None = None, /, **changes: Any) -> Iterator["Context"]:
        branch = self._child(name, label=label, **changes)
        journal = self._shared.journal
        entry = journal.find(branch.id)
        if entry and entry.finished and entry.label == label:
            yield branch
            return
        began = entry.started if entry else journal.now()
        entry = Entry(id=branch.id, kind="branch", label=label, state="started", started=began)
        journal.add(entry)
        try:
            yield branch
        except BaseException:
            journal.end(entry, "dropped")
            raise
        journal.end(entry, "done")

    async def _perform(self, using: Using, marks: dict[str, Any]) -> Attempt:
        if marks:
            self.mark(self.id, **marks)
        setup = using if isinstance(using, Setup) else Setup(using)
        try:
            attempt = await lifecycle.perform(self, setup)
        except ModelError as error:
            failed = Attempt(id=self._next_id(), label=self._frame.label, error=str(error))
            attempt = self._frame.contest.enter(failed)
            if type(error) in asking.ANSWERABLE.values():
                self._frame.breaker.request_failed(str(error), weight=1)
        self._describe(attempt)
        return attempt._copied(branch=self.id)

    def _describe(self, attempt: Attempt) -> None:
        plain = attempt.verdict == "unchecked" and not (attempt.error or attempt.check_due)
        summary = one_line(attempt.answer) if plain else attempt.summary
        self.mark(self.id, summary=summary, attempt=attempt.id)

    def _task(self, task: Task | str | None) -> Task:
        if isinstance(task, str):
            return self.task.but(text=task, follow_ups=())
        return task or self.task

    def _turns(self, question: Question) -> list[Message]:
        if isinstance(question, str):
            return [*([system(self.task.system)] if self.task.system else []), user(question)]
        if isinstance(question, Task):
            return question.conversation()
        return list(self.messages if question is None else question)
