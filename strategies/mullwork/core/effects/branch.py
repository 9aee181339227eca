"""A branch: one sequential line of a run's work, and the state that its effects need."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from random import Random
from typing import Any

import anyio.lowlevel

from mullwork.core.effects.attempt_log import AttemptLog
from mullwork.core.effects.circuit_breaker import CircuitBreaker
from mullwork.core.effects.environment import Environment
from mullwork.core.effects.fair_shares import ItemShare
from mullwork.core.effects.replay import EarlierWork
from mullwork.core.effects.turn_log import TurnLog
from mullwork.core.journal import Entry, Journal, Kind, digest
from mullwork.core.ledger import Ledger, Tier
from mullwork.core.text import one_line
from mullwork.core.types import ids
from mullwork.core.types.attempt import Attempt, best_of
from mullwork.core.types.check import Candidate, Check, CommandSource, Suite
from mullwork.core.types.errors import Refused
from mullwork.core.types.job import Setup
from mullwork.core.types.messages import Message, ToolCall, ToolResult
from mullwork.core.types.model import Model, ModelSource
from mullwork.core.types.snapshot import Checkpoint, Snapshot
from mullwork.core.types.task import Task, ToolUse
from mullwork.core.types.tool import Tool
from mullwork.core.types.track_record import InMemory, TrackRecords

_WITHHELD = (
    "These tools were withheld from retries and parallel branches, so that no side effect is "
    "repeated: {tools}. If that is safe for one, mark it as read-only or set `allow_repeats`."
)


@dataclass
class RunState:
    """What all the branches of a run share."""

    seed: str
    journal: Journal
    ledger: Ledger
    earlier: EarlierWork
    models: ModelSource
    commands: CommandSource | None
    cache: dict[str, Any]
    run_strategy: Callable[["Branch", Setup], Awaitable[Attempt]]
    """Runs a strategy on a branch's task. It comes from the runner, which is a layer above."""
    require_price: bool
    """Whether the caller or the operator set a `usd` limit."""
    calls_given: bool
    """Whether the caller chose how many calls the task may take."""
    records: TrackRecords = field(default_factory=InMemory)
    default_models: Sequence[str] = ()
    at_once: int = 1
    """How many of its tasks run at the same time."""
    isolated: bool = False
    """As on the job."""
    baselines: dict[Any, Any] = field(default_factory=dict)
    """What its checks have learnt of the unedited workspace."""
    diffs: dict[str, Candidate] = field(default_factory=dict)
    """The working copies' candidates so far, by their answer."""
    accepts: dict[str, bool] = field(default_factory=dict)
    """False for a model that has never answered and refuses every request, as for a bad key."""

    def model(self, name: str | None) -> Model:
        model = self.models.get(name)
        if self.require_price and model.price(1, 1) is None:
            raise Refused(
                f"There is a usd limit, but no price is known for the model {model.name!r}. "
                "Set `prices` in its profile, or limit `tokens` or `calls` instead."
            )
        return model

    def require_commands(self) -> CommandSource:
        if self.commands is None:
            raise Refused(
                "No commands are configured. Run `mullwork init` in the repository to add one."
            )
        return self.commands


@dataclass
class StrategyState:
    """What the branches of one strategy share. An inner strategy has its own."""

    id: str = ids.ROOT
    """The branch in which the strategy began."""
    data: dict[str, Any] = field(default_factory=dict)
    has_acted: bool = False
    """Whether one of its attempts has had side effects, or is running and may have them."""
    side_effects: tuple[ToolUse, ...] = ()
    """The calls of that attempt which later ones cannot make, and so are told of."""
    tool_results: dict[str, ToolResult] = field(default_factory=dict)
    """Those of the current round, by entry id. A rollback puts them back."""
    tool_call_count: int = 0
    checkpoints: list[Checkpoint] = field(default_factory=list)
    place: str = ""
    """The key of its `state`: the file of `each`, and the names of the strategies down to it."""
    state: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class BranchConfig:
    """What a branch inherits from its parent, unless it is opened with changes."""

    task: Task
    original_task: Task
    """The task before any strategy added to it. Checks read this one."""
    log: AttemptLog
    model: str | None = None
    tools: Sequence[Tool] = ()
    checks: Sequence[Check] = ()
    holdouts: Sequence[Check] = ()
    suite: Suite = field(default_factory=Suite)
    breaker: CircuitBreaker = field(default_factory=CircuitBreaker)
    strategy: StrategyState = field(default_factory=StrategyState)
    label: str = ""
    """The name of the nearest named branch, for the attempts made in it."""
    in_subtask: bool = False
    """A subtask's answer is no candidate, and it may not spend the reserve."""
    repeated: bool = False
    """True in parallel branches and retries, which would repeat a side effect."""
    tier: Tier = Tier.WORK
    depth: int = 0
    """How many strategies enclose it."""
    copy: Environment | None = None
    turn: TurnLog | None = None
    root: str = ids.ROOT
    """The branch of the run's task, or in a batch of its item."""
    share: ItemShare | None = None

    def forked(self, start: Snapshot | None = None) -> Environment | None:
        return self.copy and self.copy.fork(start)


def tool_result(call: ToolCall, response: dict[str, Any]) -> ToolResult:
    """From the response that a tool call's entry has."""
    return ToolResult(
        call=call,
        text=response["text"],
        failed=response["failed"],
        changed=tuple(response.get("changed", {}).get("files", ())),
        images=response.get("images", ()),
        quoted=response.get("quoted"),
    )


class Branch:
    """Its effects and children are numbered in order, so a replay gives each the same id.

    Stored runs depend on that: adding or removing a call of `next_id` renumbers all that follow.
    """

    def __init__(self, run: RunState, config: BranchConfig, branch_id: str) -> None:
        self.run = run
        self.config = config
        self.id = branch_id
        self.attempts = 0
        """How many it has begun."""
        self.has_asked = False
        """Whether a model has replied in it."""
        self.inner_data: dict[str, Any] = {}
        """The `data` of the last strategy that it ran."""
        self._count = 0

    @cached_property
    def messages(self) -> list[Message]:
        return self.config.task.conversation()

    @cached_property
    def random(self) -> Random:
        return Random(f"{self.run.seed}/{self.id}")

    @property
    def model(self) -> Model:
        return self.run.model(self.config.model)

    @property
    def tools(self) -> list[Tool]:
        repeated = self.config.repeated
        return [tool for tool in self.config.tools if tool.safe_to_repeat or not repeated]

    def offer_tools(self) -> list[Tool]:
        """Its tools, for a strategy. If some are withheld, the result's `notes` say so."""
        unsafe = [tool.spec.name for tool in self.config.tools if not tool.safe_to_repeat]
        if unsafe and self.config.repeated:
            note = _WITHHELD.format(tools=one_line(", ".join(unsafe), 300))
            self.run.journal.record(ids.WITHHELD.format(tools=digest(unsafe)), "note", note)
        return self.tools

    def tool_results_under(self, branch_id: str) -> list[ToolUse]:
        """Of the calls at any depth, in program order. A working copy's own are left out."""
        local = {tool.spec.name for tool in self.config.tools if tool.local}
        made = (each for each in self._tool_results(branch_id) if each.call.name not in local)
        return [ToolUse(each.call, each.text) for each in made]

    def tool_results_of_task(self) -> list[ToolResult]:
        return self._tool_results(self.config.root)

    def _tool_results(self, branch_id: str) -> list[ToolResult]:
        made = (e for e in self.run.journal.under(branch_id) if e.kind == "tool" and e.finished)
        return [
            tool_result(
                ToolCall(name=entry.label, arguments=entry.request["arguments"]), entry.response
            )
            for entry in sorted(made, key=lambda entry: ids.position(entry.id))
        ]

    @property
    def best(self) -> Attempt | None:
        """A copy of its strategy's best attempt."""
        log = self.config.log
        best = best_of(log.under(self.config.strategy.id))
        return best and best.model_copy(
            deep=True, update={"branch": log.branches.get(best.id, best.branch)}
        )

    @property
    def reserve_tier(self) -> Tier:
        """The tier for work that writes or checks the answer, and so may spend the reserve."""
        tier = self.config.tier
        return tier if self.config.in_subtask else max(tier, Tier.WRAP_UP)

    def checkpoint(self) -> Checkpoint | None:
        """Its conversation and files as they stand, if it has a working copy."""
        task, copy = self.config.task, self.config.copy
        if copy is None:
            return None
        earlier = sum(turn.role != "system" for turn in task.messages)
        turns = [turn for turn in self.messages if turn.role != "system"][earlier + 1 :]
        return Checkpoint(task.text, tuple(turns), copy.snapshot)

    @contextmanager
    def using_reserve(self) -> Iterator[None]:
        config, self.config = self.config, replace(self.config, tier=self.reserve_tier)
        try:
            yield
        finally:
            self.config = config

    # Children

    def next_id(self) -> str:
        self._count += 1
        return f"{self.id}.{self._count - 1}"

    def child(self, name: str | None = None, **changes: Any) -> "Branch":
        """A branch with no line in the trace. One with a `name` takes no number."""
        branch_id = f"{self.id}.{name}" if name else self.next_id()
        child = Branch(self.run, replace(self.config, **changes), branch_id)
        if "task" not in changes and "messages" in vars(self):
            child.messages = list(self.messages)
        return child

    @contextmanager
    def open(self, label: str, name: str | None = None, /, **changes: Any) -> Iterator["Branch"]:
        """A child that is journaled, and has a line in the trace."""
        child, journal = self.child(name, label=label, **changes), self.run.journal
        entry = journal.find(child.id)
        if entry and entry.finished and entry.label == label:
            yield child
            return
        began = entry.started if entry else journal.now()
        entry = Entry(id=child.id, kind="branch", label=label, state="started", started=began)
        journal.add(entry)
        try:
            yield child
        except BaseException:
            journal.end(entry, "dropped")
            raise
        journal.end(entry, "done")

    # Journaling

    def record(self, kind: Kind, value: Any) -> None:
        self.run.journal.record(self.next_id(), kind, value)

    def mark(self, target: str, /, **facts: Any) -> None:
        """Add facts to the trace's line for the branch `target`."""
        self.record("mark", {"target": target, **facts})

    def next_entry(self, kind: Kind, label: str, request: object) -> tuple[Entry, Entry | None]:
        """A new entry for the next effect, and the one from before a resume, if there is one."""
        entry_id, hashed = self.next_id(), digest([kind, request])
        earlier = self.run.journal.find(entry_id, hashed)
        entry = Entry(
            id=entry_id,
            kind=kind,
            digest=hashed,
            repeat=earlier.repeat + 1 if earlier else 0,
            label=label,
            state="started",
            started=self.run.journal.now(),
        )
        return entry, earlier

    async def perform(self, entry: Entry, work: Callable[[], Awaitable[Any]]) -> Any:
        """Run `work`, which returns JSON, before the deadline. Store the entry before and after."""
        journal = self.run.journal
        with self.run.ledger.in_time(self.config.tier):
            journal.add(entry)
            await journal.save()
            try:
                await anyio.lowlevel.checkpoint_if_cancelled()
                response = await work()
            except BaseException:
                journal.end(entry, "dropped")
                raise
            journal.end(entry, "done", response)
        await journal.save()
        return response

    async def once(
        self, kind: Kind, label: str, request: object, work: Callable[[], Awaitable[Any]]
    ) -> Any:
        """Replay an effect, or else perform it. It must be harmless to repeat if cut short."""
        entry, earlier = self.next_entry(kind, label, [label, request])
        if earlier and earlier.finished:
            return earlier.response
        return await self.perform(entry, work)
