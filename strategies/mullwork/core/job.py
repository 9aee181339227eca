"""Everything that a run is asked to do. It is stored, so that the run can be resumed."""

from typing import Any

from mullwork.core.budget import Budget
from mullwork.core.check import Check
from mullwork.core.messages import Message
from mullwork.core.record import Record
from mullwork.core.strategy import Setup
from mullwork.core.task import File, Task


class Item(Record):
    """One match of `each`: the file, or why it could not be read."""

    path: str
    file: File | None = None
    error: str | None = None
    messages: tuple[Message, ...] = ()
    """Earlier turns about this file alone."""


class Job(Record):
    strategy: str
    task: Task
    options: dict[str, Any] = {}
    check: Check | None = None
    holdout: Check | None = None
    budget: Budget = Budget()
    """As the caller gave it."""
    top_ups: tuple[Budget, ...] = ()
    """One for each time that the run was resumed with more budget."""
    model: str | None = None
    tools: tuple[str, ...] | None = None
    each: tuple[Item, ...] = ()
    notes: tuple[str, ...] = ()
    """What the caller should know from before the run, such as files that were skipped."""

    @property
    def setup(self) -> Setup:
        checks, holdouts = ([each] if each else [] for each in (self.check, self.holdout))
        system = self.task.system
        return Setup(self.strategy, self.options, self.model, system, self.tools, checks, holdouts)
