"""The errors that cross module lines. Each message says what happened and what to do next."""

from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from difflib import get_close_matches

import anyio
from anyio.abc import TaskGroup

from mullwork.core.types.model import Spend


class MullworkError(Exception):
    """The base of every error that is safe to show to a caller."""


class Refused(MullworkError):
    """The arguments or the config cannot work as given."""


class AlreadyPasses(Refused):
    """The command that was to be made to pass does so before any edit."""


class ModelError(MullworkError):
    """A request gave no usable reply. Another request may, so only this branch fails."""

    spend: Spend | None = None
    """Set if the request was answered all the same, and so has to be paid for."""


class FatalModelError(MullworkError):
    """Every request would fail in this way (bad key, no credit, unknown model): the run ends."""


class ToolsUnsupported(ModelError):
    """The endpoint refuses native tool calls."""


class ContextOverflow(ModelError):
    """The prompt is longer than the model's window."""


class CutOff(ModelError):
    """The reply reached the cap on its length."""


class ToolError(MullworkError):
    """A tool failed. The model is shown the message."""


class UnknownTool(ToolError):
    """A call named a tool that is not on offer."""


class Suspend(BaseException):
    """The branch cannot go on until the run is resumed. Its parallel branches may finish first."""


class AwaitingApproval(Suspend):
    """A tool call waits for a person. Like a cancellation, it passes `except Exception`."""


class BudgetExhausted(MullworkError, Suspend):
    """The next effect does not fit in the budget."""

    def __init__(self, part: str) -> None:
        super().__init__(f"the {part} budget ran out")
        self.part = part


class GaveUp(MullworkError):
    """So many requests in a row gave nothing usable that more would only cost money."""


class JournalError(MullworkError):
    """The journal could not be stored, so the run must not go on spending."""


@asynccontextmanager
async def background_tasks(*let_finish_on: type[BaseException]) -> AsyncIterator[TaskGroup]:
    """A task group that raises the block's own exception as it is, not in an ExceptionGroup.

    Leaving the block cancels the tasks, unless it raised one of `let_finish_on`.
    """
    failure: BaseException | None = None
    async with anyio.create_task_group() as group:
        try:
            yield group
        except anyio.get_cancelled_exc_class():
            raise
        except BaseException as error:
            failure = error
        if not isinstance(failure, let_finish_on):
            group.cancel_scope.cancel()
    if failure is not None:
        raise failure


@contextmanager
def ungrouped() -> Iterator[None]:
    """A strategy's own task group wraps these errors. Raise the one that matters most."""
    try:
        yield
    except BaseExceptionGroup as group:
        errors = list(leaves_of(group))
        waits = [error for error in errors if isinstance(error, AwaitingApproval)]
        if waits and all(isinstance(error, Exception | Suspend) for error in errors):
            raise waits[0] from None  # The others are raised again when the run is resumed.
        if not all(isinstance(error, MullworkError) for error in errors):
            raise
        raise min(errors, key=_mildness) from None


def leaves_of(error: BaseException) -> Iterator[BaseException]:
    """The error, or those inside it if task groups have wrapped them."""
    if isinstance(error, BaseExceptionGroup):
        for inner in error.exceptions:
            yield from leaves_of(inner)
    else:
        yield error


def _mildness(error: BaseException) -> tuple[bool, bool]:
    return isinstance(error, ModelError | ToolError), isinstance(error, BudgetExhausted)


def unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    """Word the refusal of a name, with the nearest right one and all that are on offer."""
    names = sorted(known)
    nearest = get_close_matches(name[:100], names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"Unknown {kind} {name[:100]!r}.{hint} On offer: {', '.join(names) or 'none'}."
