"""What `from_run` carries over from earlier runs, for the server and the library alike."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mullwork.core.registry import Registry
from mullwork.core.result import Result
from mullwork.core.types.check import Check
from mullwork.core.types.errors import Refused
from mullwork.core.types.job import Job, States
from mullwork.core.types.messages import Message, assistant, user

Arguments = dict[str, Any]
CHECKS = ("check", "holdout")
MAX_FOLLOW_UPS = 100
MAX_CARRIED_CHARS = 4_000_000
_NO_ANSWER = "(No answer was given.)"
_MAYBE_UNAPPLIED = (
    "Your earlier diff is in these files only if it has been applied. Look, and if it is not "
    "there, make those changes again too."
)
_FROM_THE_WORKSPACE = (
    "This run began from the workspace as it is, and not from the earlier patch. If that was not "
    "applied, the model was asked to repeat its changes."
)
_INHERITED = (
    "This follow-up inherited the earlier run's `{name}` ({fields}), and the verdict rests on it. "
    "If it does not fit the new task, give another `{name}`, or {{}} for none."
)


@dataclass(frozen=True)
class EarlierRun:
    """A run that `from_run` follows up."""

    tool: str
    arguments: Arguments
    result: Result

    @cached_property
    def _by_file(self) -> dict[str, str]:
        return {row["file"]: row["answer"] for row in rows_of(self.result.data)}

    def turns(self, path: str | None) -> list[Message]:
        """Its task and answer, for one file or for all. A verdict could give the holdout away."""
        answer = self.result.answer
        if self._by_file and path is None:
            answer = "\n\n".join(f"{file}:\n{own}" for file, own in self._by_file.items() if own)
        elif self._by_file and path is not None:
            answer = self._by_file.get(path, "")
        return [user(self.arguments["task"]), assistant(answer or _NO_ANSWER)]


def rows_of(data: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The rows of a batch, or none. A plug-in's own `items` are not taken for them."""
    rows = data.get("items")
    if "counts" not in data or not isinstance(rows, list):
        return []
    are_files = all(isinstance(row, dict) and {"file", "answer"} <= row.keys() for row in rows)
    return rows if are_files else []


def refuse_if_too_long(earlier: Sequence[EarlierRun]) -> None:
    size = sum(len(run.arguments["task"]) + len(run.result.answer) for run in earlier)
    if len(earlier) > MAX_FOLLOW_UPS or size > MAX_CARRIED_CHARS:
        raise Refused(
            f"`from_run` would carry over more than {MAX_FOLLOW_UPS} runs or "
            f"{MAX_CARRIED_CHARS:,} characters. Start afresh, without it."
        )


def merged(under: Arguments, over: Arguments) -> Arguments:
    """`over` wins. A budget is merged by its parts, so that raising one lifts no other limit."""
    both = under | over
    if isinstance(under.get("budget"), dict) and isinstance(over.get("budget"), dict):
        both["budget"] = under["budget"] | over["budget"]
    return both


def carried(registry: Registry, tool: str, kept: Arguments, given: Arguments) -> Arguments:
    """The earlier call's arguments under the new ones. `options` stay with their `strategy`."""
    stale = {"wait", "from_run"}
    if "strategy" in given and given["strategy"] != kept.get("strategy"):
        stale.add("options")
    if given.keys() & {"each", "rows"}:
        stale |= {"each", "rows"}
    kept = {name: value for name, value in kept.items() if name not in stale}
    return merged(_without_stale(registry, tool, kept, given), given)


def _without_stale(
    registry: Registry, strategy: str | None, options: Arguments, given: Arguments
) -> Arguments:
    """Leave out the options that held only for the earlier task, an inner strategy's too."""
    stale = registry.behind(strategy).stale_options(given)
    kept = {name: value for name, value in options.items() if name not in stale}
    if kept.get("strategy") in registry.names and isinstance(kept.get("options"), dict):
        kept["options"] = _without_stale(registry, kept["strategy"], kept["options"], {})
    return kept


def following(
    earlier: Sequence[EarlierRun], state: States, job: Job, given: Collection[str]
) -> Job:
    """The job as the next turn after `earlier`. `given` names the new call's own arguments."""
    notes = [*job.notes, *(_inherited(job, name) for name in CHECKS if name not in given)]
    data = earlier[-1].result.data
    if job.task.scope and ("patch_path" in data or data.get("changed_files")):
        job = job.model_copy(update={"task": job.task.adding(_MAYBE_UNAPPLIED)})
        notes.append(_FROM_THE_WORKSPACE)
    job = job.model_copy(update={"notes": tuple(filter(None, notes)), "state": state})
    return _with_turns(earlier, job)


def _inherited(job: Job, name: str) -> str:
    check = getattr(job, name) or Check()
    fields = [field for field, value in check if value != getattr(Check(), field)]
    return _INHERITED.format(name=name, fields=", ".join(fields)) if fields else ""


def _with_turns(earlier: Sequence[EarlierRun], job: Job) -> Job:
    """The job with earlier runs as earlier turns. Under `each`, a file sees only its own."""

    def turns(path: str | None) -> tuple[Message, ...]:
        return tuple(turn for run in earlier for turn in run.turns(path))

    if not (job.each and any(rows_of(run.result.data) for run in earlier)):
        messages = job.task.messages + turns(None)
        return job.model_copy(update={"task": job.task.but(messages=messages)})
    items = [item.model_copy(update={"messages": turns(item.path)}) for item in job.each]
    return job.model_copy(update={"each": tuple(items)})
