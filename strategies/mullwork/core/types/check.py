"""What a right answer must pass, and what the engine needs of the code that checks it."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Protocol

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema, WithJsonSchema

from mullwork.core.types import Record
from mullwork.core.types.messages import ToolResult
from mullwork.core.types.snapshot import Changes
from mullwork.core.types.task import Task

Outcome = Literal["passed", "failed", "inconclusive"]
Expectation = Literal["fix", "keep", "reproduce"]
"""What a command must show: a failing test now passes, nothing broke, or a new test is fixed."""


class CheckResult(Record):
    """What a check found. A check function may return one."""

    outcome: Outcome
    score: float = Field(ge=0, le=1)
    summary: str = ""
    """One line for the trace, such as "failed 1 of 3 asserts"."""
    feedback: str = ""
    """The exact failure, for the model."""
    error_type: str | None = None
    data: dict[str, Any] = {}
    """Joins the result's `data` if this answer is the one returned."""
    disputes: dict[str, str] = {}
    """For each failing assert that compared two values: the value that came, and the one wanted."""
    is_final: bool = Field(False, exclude_if=lambda value: not value)
    """It is inconclusive, and would be for a right answer too, so trying again is of no use."""


CheckFunction = Callable[[str], bool | str | CheckResult | Awaitable[bool | str | CheckResult]]
"""A caller's own check: True passes; False, a complaint or an AssertionError fails."""


_Names = Annotated[str | list[str], WithJsonSchema({"type": "string"})]
"""A list is accepted but not offered, since some hosts reject a schema with two types."""


def _without_default(schema: dict[str, Any]) -> None:
    """Every tool repeats the check's schema, and the tool list must stay short."""
    del schema["default"]


class Check(Record):
    """Every field given must pass."""

    json_schema: dict[str, Any] | None = None
    required_fields: list[str] = []
    grounded: list[str] = Field([], description="JSON keys copied from the input")
    format: Literal["json", "xml", "csv", "yaml", "toml"] | None = None
    regex: str | None = Field(None, description="RE2 search")
    min_length: int | None = Field(None, ge=0)
    max_length: int | None = Field(None, ge=1)
    python: str | None = Field(
        None, description="Asserts on the answer's code; `answer` is its text"
    )
    command: _Names | None = Field(None, description="Names, comma-separated")
    args: list[str] = Field([], description="For command")
    expect: Expectation = Field("fix", json_schema_extra=_without_default)
    rubric: str | None = Field(None, description="Model-judged")
    function: SkipJsonSchema[CheckFunction | None] = Field(None, exclude=True)
    """For the library alone: it cannot be sent or stored."""


@dataclass(frozen=True)
class Candidate:
    """A reply in the form in which it is checked and returned."""

    answer: str
    edits: Mapping[str, str] = field(default_factory=dict)
    """The new text of each changed file, when `answer` is a diff."""
    failure: CheckResult | None = None
    """Set if the reply does not have that form, so that no check need run."""
    changes: Changes = field(default_factory=dict)
    """For a working copy's diff, which may also remove files and hold any bytes."""
    left_out: Sequence[str] = ()
    """The files that were changed in the copy, and that its diff may not hold."""
    tool_results: Sequence[ToolResult] = ()
    """All that were made for its task so far, in order. Only `grounded` is given them."""


class Checker(Protocol):
    """One field of a check that needs no model."""

    @property
    def name(self) -> str:
        """The field, as `checked_by` gives it."""

    async def run(self, candidate: Candidate) -> CheckResult: ...


@dataclass(frozen=True)
class Baseline:
    """How a command check fares before any edit."""

    passed: bool
    output: str
    """What the model is shown of it."""
    must_fail: bool = True
    """Whether the check is of no use if it passes already."""


@dataclass(frozen=True)
class Suite:
    """Checks, ready to run on answers to one task."""

    checkers: Sequence[Checker] = ()
    """Cheapest first. The context stops at the first failure."""
    rubrics: Sequence[str] = ()
    """The context judges these itself, since that spends budget."""
    requirements: str = ""
    """What the model is told before it answers."""
    json_schema: dict[str, Any] | None = None
    """The shape to ask the endpoint for."""
    wants_json: bool = False
    prepare: Callable[[str], Candidate] = Candidate
    """Turn a reply into a candidate. Preparing a candidate's own answer changes nothing."""
    baseline: Callable[[], Awaitable[Baseline]] | None = None
    needs_diff: bool = False
    """Whether the answer must be a working copy's diff."""

    @property
    def runs_code(self) -> bool:
        return any(checker.name in ("python", "command") for checker in self.checkers)

    def __bool__(self) -> bool:
        return bool(self.checkers or self.rubrics)


class Measurement(Record):
    """The numbers that a command printed over repeated runs, or why there are none."""

    values: tuple[float, ...] = ()
    error: str | None = None
    unit: str | None = None
    """As printed, such as "ms" or "ops/s". Empty for a bare number, and None if not recorded."""


class CheckSource(Protocol):
    """Builds a suite, or raises Refused. Checks in `also_shape` only set the answer's form.

    The suites of one run are given the same `shared`, so that they do slow work once. Under the
    key `AsyncExitStack` it holds one that is closed when the run ends.
    """

    async def build(
        self,
        checks: Sequence[Check],
        task: Task,
        *,
        also_shape: Sequence[Check] = (),
        shared: dict[Any, Any] | None = None,
    ) -> Suite: ...


class CommandSource(Protocol):
    """Runs the commands that print a figure."""

    def require(self, name: str) -> object: ...

    def names_in(self, check: Check) -> list[str]: ...

    async def measure(
        self, name: str, task: Task, candidate: Candidate, shared: dict[Any, Any] | None = None
    ) -> Measurement: ...


def combine(results: Sequence[CheckResult], total: int) -> CheckResult:
    """Join the results of `total` checks. Those that did not get to run score 0."""
    order = ("failed", "inconclusive", "passed")
    worst = min(results, key=lambda result: order.index(result.outcome))
    alike = [result for result in results if result.outcome == worst.outcome]
    return worst.model_copy(
        update={
            "score": sum(result.score for result in results) / total,
            "summary": "; ".join(result.summary for result in alike if result.summary),
            "is_final": all(result.is_final for result in alike),
            "data": {key: value for result in results for key, value in result.data.items()},
        }
    )
