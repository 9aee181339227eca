"""Everything that a run is asked to do. It is stored, so that the run can be resumed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from pydantic import Field

from mullwork.core.text import as_cell
from mullwork.core.types import Record
from mullwork.core.types.budget import Budget
from mullwork.core.types.check import Check
from mullwork.core.types.messages import Message
from mullwork.core.types.task import File, Task

States = dict[str, dict[str, Any]]
"""The `ctx.state` of each strategy, by its place among the others."""


class StrategyLike(Protocol):
    """A `Strategy`, for the layers below it."""

    def for_run(self, options: Mapping[str, Any]) -> Any: ...


@dataclass(frozen=True)
class Setup:
    """A strategy and what it runs with. What is left out is inherited, and checks add up."""

    strategy: str | StrategyLike | type[StrategyLike] | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    model: str | None = None
    system: str | None = None
    tools: Sequence[str] | None = None
    checks: Sequence[Check] = ()
    holdouts: Sequence[Check] = ()
    """Only for a whole run: an inner strategy that has one is refused."""
    name: str = ""
    """Keeps its `ctx.state` apart from that of other setups with the same strategy."""


class Item(Record):
    """One match of `each`, which is a file or why it could not be read, or one row of `rows`."""

    path: str
    """For a row, such as "row 7"."""
    file: File | None = None
    error: str | None = None
    messages: tuple[Message, ...] = ()
    """Earlier turns about this file alone."""
    row: dict[str, Any] | None = Field(None, exclude_if=lambda row: row is None)

    @property
    def content(self) -> File | None:
        """What the model is shown."""
        if self.row is None:
            return self.file
        cells = {name: as_cell(cell) for name, cell in self.row.items()}
        text = "\n".join(f"{name}: {cell}".rstrip() for name, cell in cells.items())
        return File(path=self.path, text=text, kind="row", cells=tuple(cells.values()))


class Job(Record):
    """A call's arguments, with its files read."""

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
    """The items of a batch, from `each` or `rows`."""
    notes: tuple[str, ...] = ()
    """What the caller should know from before the run, such as files that were skipped."""
    isolated: bool = Field(False, exclude_if=lambda value: not value)
    """For a comparison. It neither reads nor changes the track record, its draws depend on its
    task alone, and a model that cannot be used ends it."""
    state: States = Field({}, exclude_if=lambda state: not state)
    """What the strategies kept in the earlier turns of this conversation."""
    workspace: str = Field("", exclude_if=lambda folder: not folder)
    """The folder to name in the result, if the job uses one."""

    @property
    def setup(self) -> Setup:
        checks, holdouts = ([each] if each else [] for each in (self.check, self.holdout))
        system = self.task.system
        return Setup(self.strategy, self.options, self.model, system, self.tools, checks, holdouts)
