"""The contract that every strategy, built in or not, implements."""

import copy
from collections import deque
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, WithJsonSchema

from mullwork.core.context import Context
from mullwork.core.prompts import Prompt
from mullwork.core.truncation import fit_conversation
from mullwork.core.types import Record
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.job import Setup
from mullwork.core.types.messages import Message, ToolResult, user
from mullwork.core.types.validation import validate

Category = Literal["agent", "agent-mixed", "rag", "workflow"]
Answer = str | Attempt | None
"""What a strategy returns. None stands for its best attempt."""
StrategyName = Annotated[Any, WithJsonSchema({"type": "string"})]
"""An option that names a strategy. In Python it may be a class or an instance too."""

SHELL_ROUNDS = 75
STOPPED = "(It was stopped before it had finished.)"
_ANSWER_NOW = Prompt(__file__, "answer_now.j2")


class NoOptions(Record):
    pass


class Strategy:
    """A strategy that owns its loop. Its docstring tells a calling model when to use it."""

    name: ClassVar[str]
    category: ClassVar[Category] = "workflow"
    Options: ClassVar[type[BaseModel]] = NoOptions
    cost: ClassVar[str] = ""
    """How many model calls it takes, for its resource."""
    example: ClassVar[Mapping[str, Any]] = {}
    """The arguments of a typical call, for its resource."""

    options: Any
    _arguments: list[object]
    _presets: Mapping[str, Any] = {}

    def __new__(cls, *args: object, **kwargs: object) -> Self:
        strategy = super().__new__(cls)
        strategy._arguments = [*args, *kwargs.values()]
        return strategy

    def __init__(self, **options: Any) -> None:
        self._presets = options

    def for_run(self, options: Mapping[str, Any]) -> Self:
        """A copy with `options` set. The constructor's arguments stay shared."""
        fresh = copy.copy(self)
        shared = {id(value) for value in self._arguments}
        vars(fresh).update({name: _copied(value, shared) for name, value in vars(self).items()})
        fresh.options = validate(self.Options, {**self._presets, **options}, self.name)
        return fresh

    async def run(self, ctx: Context) -> Answer:
        raise NotImplementedError(f"{type(self).__name__} must define `async def run(self, ctx)`.")

    def parts(self) -> Iterable[Setup]:
        """The strategies, models, tools and checks that its options name.

        They are validated before the first model call, so that a mistake costs nothing.
        """
        return ()

    def needs_model(self) -> bool:
        """Whether it cannot run without the model that it inherits."""
        return True

    def gives_answer(self) -> bool:
        """False if it returns something else, such as a plan to review. No check then runs."""
        return True

    def stale_options(self, given: Collection[str]) -> Collection[str]:
        """The options that a follow-up does not inherit, if it gives these arguments."""
        return ()

    def improves(self) -> str | None:
        """The command whose figure it sets out to improve, if the check may pass already."""
        return None

    def keeps_back(self, ctx: Context) -> bool:
        """Whether to reserve part of the budget for `on_limited`. True if that is overridden."""
        return type(self).on_limited is not Strategy.on_limited

    async def on_limited(self, ctx: Context) -> Answer:
        """The budget or the round limit is reached. This may spend the reserve on an answer."""
        return None

    async def on_exception(self, ctx: Context, exc: Exception) -> Answer:
        """Something failed, other than by cancellation. Return an answer to recover."""
        return None

    async def on_post_process(self, ctx: Context) -> None:
        """The strategy succeeded. Add to `ctx.messages` to have the answer written afresh."""


class StepStrategy(Strategy):
    """A strategy whose loop the engine owns, with its limit and rollback."""

    category: ClassVar[Category] = "agent"
    max_iterations: int = 10
    """Used unless the options have a field of this name."""

    def max_rounds(self, ctx: Context) -> int:
        """The default is higher with a working copy."""
        is_default = self.max_iterations == StepStrategy.max_iterations
        own = SHELL_ROUNDS if ctx.has_copy and is_default else self.max_iterations
        return getattr(self.options, "max_iterations", own)

    async def single_execute(self, ctx: Context) -> bool:
        """Do one round on `ctx.messages`, and return true to go on.

        If the last message is then the assistant's, it is the answer; else the model is asked.
        """
        raise NotImplementedError(
            f"{type(self).__name__} must define `async def single_execute(self, ctx)`."
        )

    def append_result(self, ctx: Context, result: ToolResult) -> None:
        """Put a tool call and its result into the conversation. A rollback uses this too."""
        ctx.messages += [Message(role="assistant", tool_calls=(result.call,)), result.message]

    def append_stop_message(self, ctx: Context) -> None:
        ctx.messages.append(user(_ANSWER_NOW.render()))

    async def on_limited(self, ctx: Context) -> Answer:
        if ctx.needs_diff:  # The answer is in the files, so there is no need to ask for one.
            return STOPPED
        await fit_conversation(ctx)
        self.append_stop_message(ctx)
        return (await ctx.ask(schema=ctx.answer_schema)).text


def _copied(value: Any, shared: set[int]) -> Any:
    """Copy the containers that a strategy made for itself, however they nest."""
    if id(value) in shared:
        return value
    if isinstance(value, dict):
        copied = copy.copy(value)
        for key, item in value.items():
            copied[key] = _copied(item, shared)
        return copied
    if isinstance(value, list):
        return [_copied(item, shared) for item in value]
    return copy.copy(value) if isinstance(value, set | bytearray | deque) else value
