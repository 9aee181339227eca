"""The context: a strategy's view of its branch. Each method hands its work to `effects/`."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from functools import partial
from random import Random
from typing import Any, Self, TypeVar

from mullwork.core.effects import (
    allowance,
    check_run,
    judge,
    model_call,
    positions,
    strategy_run,
    tool_call,
    track_records,
    turns,
)
from mullwork.core.effects.attempt_log import VoteGroup
from mullwork.core.effects.branch import Branch, BranchConfig, RunState
from mullwork.core.effects.parallel import MAX_AT_ONCE, Pool, map_branches, open_pool
from mullwork.core.effects.turns import Turn
from mullwork.core.ledger import Amount
from mullwork.core.types import ids
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.budget import Budget
from mullwork.core.types.check import Measurement
from mullwork.core.types.job import Setup, StrategyLike
from mullwork.core.types.messages import Message, ToolCall, ToolResult, system, user
from mullwork.core.types.model import Embedder, Reply, repairs_code
from mullwork.core.types.task import Task
from mullwork.core.types.tool import Tool
from mullwork.core.types.track_record import ModelSet, Observation

T = TypeVar("T")
R = TypeVar("R")
Question = str | Task | Sequence[Message] | None
"""A text is sent with the system message alone. None stands for the branch's `messages`."""
Using = Setup | str | StrategyLike | type[StrategyLike] | None
"""A strategy's name, instance or class, or a `Setup`. None stands for `react`."""


class Context:
    """All that a strategy does goes through this, and so is budgeted, journaled and cancellable."""

    def __init__(self, shared: RunState, frame: BranchConfig, branch_id: str) -> None:
        self._branch = Branch(shared, frame, branch_id)

    @classmethod
    def of(cls, branch: Branch) -> Self:
        """For the engine: the context of a branch that already exists."""
        ctx = cls.__new__(cls)
        ctx._branch = branch  # noqa: SLF001 (a second constructor)
        return ctx

    # What the strategy is given

    @property
    def id(self) -> str:
        """The branch's path, such as "0.2.1"."""
        return self._branch.id

    @property
    def task(self) -> Task:
        return self._branch.config.task

    @property
    def messages(self) -> list[Message]:
        """This branch's conversation, which the strategy may change."""
        return self._branch.messages

    @messages.setter
    def messages(self, messages: list[Message]) -> None:
        self._branch.messages = messages

    @property
    def data(self) -> dict[str, Any]:
        """The strategy's own part of the result. All its branches share it."""
        return self._branch.config.strategy.data

    @data.setter
    def data(self, data: dict[str, Any]) -> None:
        self._branch.config.strategy.data = data

    @property
    def state(self) -> dict[str, Any]:
        """JSON that the strategy keeps across follow-ups. It is empty in a first turn."""
        return self._branch.config.strategy.state

    @state.setter
    def state(self, state: dict[str, Any]) -> None:
        self._branch.config.strategy.state = state

    @property
    def tool_call_count(self) -> int:
        """How many tool calls the strategy has made, failed ones too, and not its inner ones'."""
        return self._branch.config.strategy.tool_call_count

    @property
    def tools(self) -> list[Tool]:
        """The tools that this branch may use: in a parallel branch or a retry, the safe ones."""
        return self._branch.offer_tools()

    @property
    def has_check(self) -> bool:
        return bool(self._branch.config.suite)

    @property
    def has_hard_check(self) -> bool:
        """Whether something other than a model's opinion can fail an answer."""
        return bool(self._branch.config.suite.checkers)

    @property
    def has_copy(self) -> bool:
        """Whether the branch has a working copy, in which its `shell` and `edit_file` act."""
        return self._branch.config.copy is not None

    @property
    def needs_diff(self) -> bool:
        """Whether an answer is the working copy's diff, and the text given only a report."""
        return self._branch.config.suite.needs_diff

    @property
    def repairs_pay(self) -> bool:
        """Whether to show the model its failed answer, rather than have it start again.

        False only if the check runs code, and the model's `repairs_code` is false.
        """
        return (
            not self._branch.config.suite.runs_code or repairs_code(self._branch.model) is not False
        )

    @property
    def answer_schema(self) -> dict[str, Any] | None:
        """The JSON Schema that the check sets for the answer, to pass to `ask`."""
        return self._branch.config.suite.json_schema

    @property
    def wants_json(self) -> bool:
        """Whether the check needs the answer to be JSON, with a schema or without."""
        return self._branch.config.suite.wants_json

    @property
    def calls_given(self) -> bool:
        """Whether the caller set `budget.calls` for this task, so a search may use them all."""
        return self._branch.run.calls_given and not self._branch.config.in_subtask

    @property
    def model_name(self) -> str:
        """The name of the model that it inherits."""
        return self._branch.config.model or self._branch.model.name

    @property
    def context_tokens(self) -> int:
        """The size of the model's window."""
        return self._branch.model.context_tokens

    @property
    def random(self) -> Random:
        """Seeded for this branch, so that a resumed run draws the same numbers."""
        return self._branch.random

    @property
    def best(self) -> Attempt | None:
        """The best attempt that this strategy has made. Read it once its branches have joined."""
        return self._branch.best

    async def remaining(self) -> Budget:
        """What is left of the budget for this branch's work."""
        return await allowance.remaining(self._branch)

    async def max_prompt_tokens(self) -> float:
        """The longest prompt that leaves room for an answer, in the window and in the budget."""
        return await allowance.max_prompt_tokens(self._branch)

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
        return await model_call.ask(
            self._branch,
            self._turns(question),
            model=model,
            tools=tools,
            schema=schema,
            label=label,
        )

    async def ask_for(
        self, question: Question, read: Callable[[str], T], *, tries: int = 2, **how: Any
    ) -> T | None:
        """Ask until `read` accepts the reply; the model is shown its ValueError. Else None."""
        messages = self._turns(question)
        return await model_call.ask_for(self._branch, messages, read, tries=tries, **how)

    async def think(
        self,
        label: str,
        question: Question,
        read: Callable[[str], T],
        summarize: Callable[[T | None], str | None],
        *,
        under: str | None = None,
        **how: Any,
    ) -> T | None:
        """`ask_for`, with a line in the trace: `label`, and what `summarize` says of the result."""
        with self.branch(label) as thinker:
            result = await thinker.ask_for(question, read, **how)
            if summary := summarize(result):
                place = {} if under is None else {"under": under}
                thinker.mark(thinker.id, summary=summary, **place)
        return result

    async def with_embeddings(
        self, label: str, work: Callable[[Embedder, dict[str, Any]], Awaitable[T]]
    ) -> T | None:
        """Journal the JSON that `work` derives from an embedder and a cache that outlives the run.

        None if no embedder is configured.
        """
        derived: T | None = await model_call.with_embeddings(self._branch, label, work)
        return derived

    # The track record. These serve `tree_search`, and are not public

    async def model_set(self, names: Sequence[str] = ()) -> ModelSet | None:
        """The models to choose among, and their record at this kind of job. Call it first, once.

        With no `names` they are the inherited model, or if none was named the default set.
        None if this resumes a search that was begun, in store format 1, without a record.
        """
        return await track_records.model_set(self._branch, names)

    async def take_turn(
        self,
        model: str | None,
        work: Callable[[], Awaitable[Attempt]],
        *,
        has_stand_in: bool,
        share: Amount | None = None,
    ) -> Turn:
        """Meter `work`, which makes one attempt by `model` and is all that this branch does.

        If the model `has_stand_in`, its being down gives a note and does not end the run. So does
        its spending all of `share`.
        """
        return await turns.take_turn(self._branch, model, work, has_stand_in, share)

    async def add_to_record(self, kind: str, seen: Observation) -> Observation:
        """Count this branch's turn, once however often the run is resumed."""
        return await track_records.add_to_record(self._branch, kind, seen)

    # Tools

    async def call_tool(self, call: ToolCall) -> str:
        """The tool's result, or its error, as text. Raises UnknownTool. Leaves `messages` alone."""
        tool_call.find_tool(self._branch, call.name)
        self._branch.config.strategy.tool_call_count += 1
        return (await tool_call.call_tool(self._branch, call)).text

    async def call_tools(self, calls: Sequence[ToolCall]) -> list[ToolResult]:
        """A result for every call, in order, even for one to an unknown tool."""
        self._branch.config.strategy.tool_call_count += len(calls)
        return await tool_call.call_tools(self._branch, calls)

    async def once(self, label: str, work: Callable[[], Awaitable[T]]) -> T:
        """Journal the JSON that `work` returns, so that a resumed run sees the same."""
        response: T = await self._branch.once("effect", label, None, work)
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
        """Run a strategy for a candidate answer, which is checked and competes for `best`.

        It gets tools with side effects unless an earlier attempt called one, or it is `read_only`.
        It has its own fork of the working copy.
        `marks` are as for `mark`.
        """
        return await strategy_run.attempt(
            self._branch, _setup(using), self._task(task), label, read_only, marks
        )

    async def subtask(
        self,
        using: Using = None,
        task: Task | str | None = None,
        *,
        label: str = "subtask",
        **marks: Any,
    ) -> Attempt:
        """Run a strategy on a part of the work. The run's check does not apply to its answer.

        Its edits stay in this branch's working copy.
        """
        return await strategy_run.subtask(
            self._branch, _setup(using), self._task(task), label, marks
        )

    async def submit(self, answer: str, *, label: str = "", **marks: Any) -> Attempt:
        """Enter a text as a candidate answer, and check it. A `label` gives it a line and marks."""
        if not label:
            return await check_run.submit(self._branch, answer)
        with self._branch.open(label) as branch:
            attempt = await check_run.submit(branch, answer)
            branch.mark(branch.id, attempt=attempt.id, **marks)
        return attempt.model_copy(update={"branch": branch.id})

    def prefer(self, attempt: Attempt) -> None:
        """Name the answer to return if the run is cut short, unless another checks out better."""
        self._branch.config.log.preferred = attempt

    def reject(self, attempt: Attempt, why: str) -> Attempt:
        """Fail an attempt for a fault that the check cannot see. `why` ends its `detail`."""
        return self._branch.config.log.reject(attempt, why)

    async def critique(
        self, attempt: Attempt, *, model: str | None = None, label: str = ""
    ) -> Attempt:
        """The attempt with a model's critique, or unchanged if none could be read.

        A `label` gives the critique a line in the trace.
        """
        return await judge.critique(self._branch, attempt, model, label)

    async def rate(self, attempt: Attempt, *, model: str | None = None, label: str = "") -> Attempt:
        """The attempt with a model's rating, which is None if none could be read.

        A `label` gives the rating a line in the trace.
        """
        return await judge.rate(self._branch, attempt, model, label)

    async def rate_step(
        self, branch: str, question: str, *, model: str | None = None
    ) -> float | None:
        """Rate the unfinished work in `branch` from 0 to 1. It has no bearing on the verdict.

        `question` must ask for a last line of "Score: " and a number from 0 to 10.
        """
        return await judge.rate_step(self._branch, branch, question, model)

    def count_votes(
        self, attempts: Iterable[Attempt], choices: Sequence[str] = ()
    ) -> list[VoteGroup]:
        """Group attempts by their normalised final answer, the largest group first."""
        return self._branch.config.log.count_votes(attempts, choices)

    async def group_by_meaning(
        self, attempts: Iterable[Attempt], *, model: str | None = None
    ) -> None:
        """Have a model say which answers take the same position, for later counts of votes.

        A lead that rests on its word is `judged`, and not `agreed`.
        """
        await positions.group_by_meaning(self._branch, attempts, model)

    def elect(
        self, attempts: Iterable[Attempt], choices: Sequence[str] = (), *, recount: bool = False
    ) -> Attempt | None:
        """An attempt with the leading answer, marked as agreed on if the votes show that.

        A `recount` takes the place of this strategy's last one.
        """
        config = self._branch.config
        attempt_id = f"{config.strategy.id}.{ids.RECOUNT}" if recount else self._branch.next_id()
        return config.log.elect(attempt_id, attempts, choices)

    async def measure(self, command: str, attempt: Attempt | None = None) -> Measurement:
        """The figures that a command prints with the attempt's edits, or with none."""
        return await check_run.measure(self._branch, command, attempt)

    # Branches

    @contextmanager
    def branch(self, label: str, *, final: bool = False, **marks: Any) -> Iterator["Context"]:
        """A named branch, for `with`. A `final` one writes the answer and may spend the reserve."""
        tier = self._branch.reserve_tier if final else self._branch.config.tier
        with self._branch.open(label, tier=tier) as branch:
            if marks:
                branch.mark(branch.id, **marks)
            yield Context.of(branch)

    def apart(self, name: str) -> "Context":
        """For `tree_search`: a branch with no line, whose ids are not those of an older search."""
        return Context.of(self._branch.child(name))

    async def map(
        self,
        work: Callable[["Context", T], Awaitable[R]],
        items: Iterable[T],
        *,
        at_once: int = MAX_AT_ONCE,
    ) -> list[R]:
        """Run `work` on every item in parallel branches. The results are in the items' order."""
        return await map_branches(
            self._branch, lambda branch, item: work(Context.of(branch), item), items, at_once
        )

    @asynccontextmanager
    async def as_completed(
        self, work: Callable[["Context", T], Awaitable[R]], items: Iterable[T]
    ) -> AsyncIterator[Pool[R]]:
        """Like `map`, but gives results as they come. Leaving the block cancels the rest."""
        async with self.pool() as pool:
            for item in items:
                pool.start(partial(lambda item, branch: work(branch, item), item))
            yield pool

    def pool(self) -> AbstractAsyncContextManager[Pool[Any]]:
        """Like `as_completed`, for work that is decided on as results come."""
        return open_pool(self._branch, Context.of)

    # Telling the caller

    def say(self, text: str) -> None:
        """Stream a message to the caller."""
        self._branch.record("message", text)

    def note(self, text: str) -> None:
        """Add to the result's `notes`."""
        self._branch.record("note", text)

    def mark(self, branch: str, **facts: Any) -> None:
        """Say more of a branch in the trace: its `summary`, `score`, `why` or `fate`, the branch
        that it is drawn `under`, the one that it `revises`, or those that it comes `after`."""
        self._branch.mark(branch, **facts)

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


def _setup(using: Using) -> Setup:
    return using if isinstance(using, Setup) else Setup(using)
