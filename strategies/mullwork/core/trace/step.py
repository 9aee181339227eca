"""A step of a trace, and what a strategy may say of one."""

from typing import Any, Literal

from pydantic import Field, ValidationError

from mullwork.core.journal import Entry, State
from mullwork.core.types import Record
from mullwork.core.types.model import Spend

TRACE_FORMAT = 1


def _if_set() -> Any:
    """A field that most steps lack, and that is then left out of the JSON."""
    return Field(None, exclude_if=lambda value: value is None)


class Planned(Record):
    """Work that is yet to begin. If it does, it is a sibling branch with this label."""

    label: str
    instruction: str = ""
    after: list[str] = []
    """The labels of the planned work that it needs."""


class Mark(Record):
    """What `ctx.mark` may say of the branch `target`."""

    target: str
    summary: str = ""
    answer: str | None = None
    score: float | None = None
    why: str | None = None
    fate: str | None = None
    revises: str | None = None
    after: list[str] = []
    outcome: str | None = None
    feedback: str = ""
    under: str | None = None
    attempt: str | None = None
    won: bool = False
    planned: list[Planned] = []
    dropped: list[str] = []
    """The labels of planned work that will not be done after all."""


def read_mark(entry: Entry) -> tuple[dict[str, Any], list[str]]:
    """A mark's valid facts, and the names of the rest. A plug-in's slip must not spoil a run."""
    try:
        Mark.model_validate(entry.response)
    except ValidationError as error:
        wrong = [str(problem["loc"][0]) for problem in error.errors()]
        return {key: fact for key, fact in entry.response.items() if key not in wrong}, wrong
    return entry.response, []


class Step(Record):
    """One node of the trace."""

    id: str
    parent: str | None = None
    kind: str
    """branch, rating, model, tool, check, effect, attempt, message, planned or approval."""
    label: str = ""
    state: State | Literal["pending"] = "done"
    started: float = 0
    ended: float | None = None
    summary: str = ""
    outcome: str | None = None
    """passed, failed or inconclusive."""
    score: float | None = None
    why: str | None = _if_set()
    """Why a search chose this model and this move."""
    fate: str | None = None
    """Why a search kept or left this branch."""
    revises: str | None = None
    after: list[str] = []
    instruction: str | None = _if_set()
    """All that a plan said of this step."""
    planned_by: str | None = _if_set()
    dropped_by: str | None = _if_set()
    error: str | None = _if_set()
    """The line of a failed command's output that says what went wrong."""
    fatal: bool | None = _if_set()
    """A request failed in a way that another try cannot fix, such as a bad key."""
    model: str | None = None
    prompt: list[dict[str, Any]] = []
    arguments: dict[str, Any] | None = None
    reply: str = ""
    reasoning: str = ""
    answer: str | None = None
    feedback: str = ""
    spend: Spend | None = None
    won: bool = False
    """It is on the path to the answer that was returned."""
