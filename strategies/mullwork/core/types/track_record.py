"""The track record: how each model has fared at one kind of job. It holds counts, and no text."""

from collections.abc import Iterable, Iterator
from typing import Literal, Protocol, Self

from mullwork.core.types import Record

MoveKind = Literal["first", "retry", "repair"]
"""A model's first attempt at a task, another from scratch, or one that sees its failure."""
MAX_FAILURES = 4
"""Attempts that follow this many failures on their task, or more, are counted together."""
HALF_LIFE = 150
"""After this many more tasks, an attempt counts half."""
IDLE_HALF_LIFE = 40
"""While a model gets no turn its record also fades at this rate, so that it is tried again."""


class Tally(Record):
    """Attempts, and what they took in all. Faded counts are not whole."""

    attempts: float = 0
    passes: float = 0
    cut_short: float = 0
    """Not among `attempts`, since the budget stopped them. They tell only of the cost."""
    calls: float = 0
    tokens: float = 0
    usd: float = 0
    seconds: float = 0
    unpriced: float = 0
    """The `work` whose cost in dollars is not known."""
    quoted_tokens: float = 0
    quoted_usd: float = 0
    """Both as `Quote` gave them beforehand, so that tasks of any size can be compared."""

    @property
    def work(self) -> float:
        """In whole attempts. One that was cut short is taken to have got half way."""
        return self.attempts + self.cut_short / 2

    def __add__(self, other: "Tally") -> Self:
        return self.model_copy(update={name: own + getattr(other, name) for name, own in self})

    def __mul__(self, weight: float) -> Self:
        return self.model_copy(update={name: own * weight for name, own in self})


def total(tallies: Iterable[Tally]) -> Tally:
    return sum(tallies, Tally())


class Observation(Record):
    """One attempt that says something of its model."""

    model: str
    move: MoveKind
    failures: int
    """How many attempts at the task had failed before it."""
    tally: Tally


class ModelRecord(Record):
    """One model's part of a track record."""

    last_task: int = 0
    """The track record's count of tasks when the model last had a turn."""
    recent: dict[MoveKind, dict[int, Tally]] = {}
    """By the failures that came before. It is faded as of `last_task`."""
    ever: dict[MoveKind, Tally] = {}
    """Never faded. It is what `stats` shows, and the prior for an attempt's cost."""

    def cells(self) -> Iterator[tuple[MoveKind, int, Tally]]:
        for move, tallies in self.recent.items():
            yield from ((move, failures, tally) for failures, tally in tallies.items())


class TrackRecord(Record):
    """Evidence fades with the tasks that follow and not with the clock, so a replay is exact."""

    tasks: int = 0
    models: dict[str, ModelRecord] = {}

    def of(self, model: str) -> ModelRecord:
        """Its record, faded up to now."""
        record = self.models.get(model, ModelRecord())
        idle = self.tasks - record.last_task
        # Squared, so that a gap of a few tasks costs next to nothing.
        weight = 0.5 ** (idle / HALF_LIFE + (idle / IDLE_HALF_LIFE) ** 2)
        recent = {
            move: {failures: tally * weight for failures, tally in tallies.items()}
            for move, tallies in record.recent.items()
        }
        return record.model_copy(update={"last_task": self.tasks, "recent": recent})

    def only(self, models: Iterable[str]) -> Self:
        kept = {model: self.models[model] for model in models if model in self.models}
        return self.model_copy(update={"models": kept})

    def plus(self, seen: Observation) -> Self:
        now = self.model_copy(
            update={"tasks": self.tasks + (seen.tally.attempts > 0 and not seen.failures)}
        )
        record, move = now.of(seen.model), seen.move
        tallies, failures = record.recent.get(move, {}), min(seen.failures, MAX_FAILURES)
        cell = tallies.get(failures, Tally()) + seen.tally
        changes = {
            "recent": record.recent | {move: tallies | {failures: cell}},
            "ever": record.ever | {move: record.ever.get(move, Tally()) + seen.tally},
        }
        models = self.models | {seen.model: record.model_copy(update=changes)}
        return now.model_copy(update={"models": models})


class Quote(Record):
    """A model that a search may use, and what one usual attempt with no tools would take."""

    name: str | None
    """None for the model that the strategy inherits."""
    key: str
    """Its name in the track record."""
    calls: int = 1
    """With those of any judge."""
    tokens: int
    usd: float | None
    """At its list price."""
    is_guess: bool = False
    """It has no list price, and `usd` stands in for one."""
    min_usd: float = 0
    """With less than this, the request could not be sent."""
    repairs: bool | None = None
    """Whether it should repair its failures, if its profile says so."""

    @property
    def nominal_usd(self) -> float:
        """A model with no list price may be charged for all the same, so it too needs a scale."""
        return self.usd or self.tokens / 1e6

    def observation(self, move: MoveKind, failures: int, tally: Tally) -> Observation:
        quoted = Tally(quoted_tokens=self.tokens, quoted_usd=self.nominal_usd)
        return Observation(
            model=self.key, move=move, failures=failures, tally=tally + quoted * tally.work
        )


class ModelSet(Record):
    """What a search knows of its models when it begins."""

    kind: str
    quotes: tuple[Quote, ...]
    record: TrackRecord
    at_once: int = 1
    """How many tasks draw on the budget at the same time."""


class TrackRecords(Protocol):
    """One caller's track records, by kind of job. Both methods may raise JournalError."""

    async def read(self, kind: str) -> TrackRecord: ...

    async def add(self, kind: str, seen: Observation) -> None: ...


class InMemory:
    """Track records that last as long as this object."""

    def __init__(self) -> None:
        self._records: dict[str, TrackRecord] = {}

    async def read(self, kind: str) -> TrackRecord:
        return self._records.get(kind, TrackRecord())

    async def add(self, kind: str, seen: Observation) -> None:
        self._records[kind] = self._records.get(kind, TrackRecord()).plus(seen)
