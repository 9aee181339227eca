"""From the arguments of a call to its job, with what `from_run` carries over from earlier runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from mullwork.core.registry import Registry
from mullwork.core.result import Result
from mullwork.core.types.errors import Refused
from mullwork.core.types.job import Job
from mullwork.core.types.messages import Message, assistant, user
from mullwork.core.types.task import Task
from mullwork.core.types.validation import validate
from mullwork_server.calls.coercion import ArgumentCoercer, fields_of, is_open
from mullwork_server.calls.common_arguments import CommonArguments
from mullwork_server.recipes import Arguments, flattened, layers_of, merged, presets_of
from mullwork_server.runs.settings import Caller

if TYPE_CHECKING:
    from mullwork_server.runs.service import Runs
    from mullwork_server.services import Services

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
_APPLIED_HERE = ("messages", "files", "edit", "each", "budget", "wait")
"""The registry applies a recipe's other presets, as it does for an inner strategy."""


@dataclass(frozen=True)
class ParsedCall:
    """A call's job, and how many seconds the call waits for it."""

    job: Job
    wait: float
    arguments: Arguments
    """To be stored with the run, for a later `from_run`."""


async def call_from(
    services: "Services", runs: "Runs", caller: Caller, tool: str, arguments: Mapping[str, Any]
) -> ParsedCall:
    """Takes any strategy or recipe, listed or not. Raises Refused."""
    registry = services.runtime.strategies
    tool = registry.spelling(tool)
    options = registry.behind(tool).Options
    fields, coercer = fields_of(options) | fields_of(CommonArguments), ArgumentCoercer(registry)
    given = coercer.arguments(arguments, fields, open_ended=is_open(options))
    earlier: list[EarlierRun] = []
    if isinstance(given.get("from_run"), str) and given["from_run"].strip():
        given["from_run"] = given["from_run"].strip()
        _require_task(given, tool)
        earlier = await history(runs, caller, given["from_run"])
        given = carried_over(services, earlier[-1], tool, given)
    presets = presets_of(services, tool)
    applied = {name: value for name, value in presets.items() if name in _APPLIED_HERE}
    whole = merged(coercer.arguments(applied, fields), given)
    _require_task(whole, tool)
    shared = {name: whole.pop(name) for name in CommonArguments.model_fields if name in whole}
    common = validate(CommonArguments, shared, tool)
    job = _job(tool, common, whole)
    job = _after(earlier, await _with_files(services, job, common))
    stored = {name: value for name, value in given.items() if name != "wait"}
    return ParsedCall(job, common.wait, stored)


def _require_task(arguments: Arguments, tool: str) -> None:
    if "task" not in arguments:
        raise Refused(f"{tool}: `task` is required. Say what to do.")


def _job(tool: str, common: CommonArguments, options: Arguments) -> Job:
    messages = tuple(Message(role=turn.role, content=turn.content) for turn in common.messages)
    return Job(
        strategy=tool,
        task=Task(text=common.task, system=common.system or None, messages=messages),
        options=options,
        check=common.check,
        holdout=common.holdout,
        budget=common.budget,
        model=common.model or None,
        tools=None if common.tools is None else tuple(common.tools),
    )


async def _with_files(services: "Services", job: Job, common: CommonArguments) -> Job:
    from mullwork.job_files import in_workspace

    workspace = services.workspace
    return await in_workspace(
        job, services.runtime, workspace, common.files, common.edit, common.each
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
    """The rows of an `each` run, or none. A plug-in's own `items` are not taken for them."""
    rows = data.get("items")
    if "counts" not in data or not isinstance(rows, list):
        return []
    are_files = all(isinstance(row, dict) and {"file", "answer"} <= row.keys() for row in rows)
    return rows if are_files else []


async def history(runs: "Runs", caller: Caller, run_id: str) -> list[EarlierRun]:
    """The run and those that it followed up, oldest first. Any that has expired ends the list."""
    chain = [await _earlier(runs, caller, run_id)]
    if chain[0].result.status == "running":
        raise Refused(f"Run {run_id} is still running. Wait for it with get_run, then follow up.")
    size = 0
    while True:
        size += len(chain[-1].arguments["task"]) + len(chain[-1].result.answer)
        if len(chain) > MAX_FOLLOW_UPS or size > MAX_CARRIED_CHARS:
            raise Refused(
                f"`from_run` would carry over more than {MAX_FOLLOW_UPS} runs or "
                f"{MAX_CARRIED_CHARS:,} characters. Start afresh, without it."
            )
        try:
            chain.append(await _earlier(runs, caller, chain[-1].arguments["from_run"]))
        except (KeyError, Refused):
            return chain[::-1]


async def _earlier(runs: "Runs", caller: Caller, run_id: str) -> EarlierRun:
    tool, arguments = await runs.call_of(run_id, caller)
    return EarlierRun(tool, arguments, await runs.wait(run_id, caller, 0))


def carried_over(
    services: "Services", earlier: EarlierRun, tool: str, given: Arguments
) -> Arguments:
    """The earlier call's arguments under the new ones. Options stay with their own strategy."""
    registry = services.runtime.strategies
    kept = earlier.arguments
    if earlier.tool != tool:
        if tool not in registry.recipes:
            kept = flattened([*layers_of(services, earlier.tool), kept], given)
        was = registry.behind(earlier.tool) if earlier.tool in registry.names else None
        if was is not registry.behind(tool):
            kept = {
                name: value for name, value in kept.items() if name in fields_of(CommonArguments)
            }
    stale = {"wait", "from_run"}
    if "strategy" in given and given["strategy"] != kept.get("strategy"):
        stale.add("options")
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


def _after(earlier: Sequence[EarlierRun], job: Job) -> Job:
    """The job with earlier runs as earlier turns. Under `each`, a file sees only its own."""

    def turns(path: str | None) -> tuple[Message, ...]:
        return tuple(turn for run in earlier for turn in run.turns(path))

    if not earlier:
        return job
    if job.task.scope and "patch_path" in earlier[-1].result.data:
        task = job.task.adding(_MAYBE_UNAPPLIED)
        job = job.model_copy(update={"task": task, "notes": (*job.notes, _FROM_THE_WORKSPACE)})
    if not (job.each and any(rows_of(run.result.data) for run in earlier)):
        messages = job.task.messages + turns(None)
        return job.model_copy(update={"task": job.task.but(messages=messages)})
    items = [item.model_copy(update={"messages": turns(item.path)}) for item in job.each]
    return job.model_copy(update={"each": tuple(items)})
