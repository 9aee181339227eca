"""From the arguments of a call to the job that it asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mullwork.core.types.errors import Refused
from mullwork.core.types.job import Job
from mullwork.core.types.messages import Message
from mullwork.core.types.task import Task
from mullwork.core.types.validation import validate
from mullwork_server.calls.coercion import Reading, fields_of, is_open, strategy_behind
from mullwork_server.calls.common import Common
from mullwork_server.calls.follow_up import Earlier, carried_over, history, rows_of
from mullwork_server.calls.recipes import Arguments, merged, presets_of
from mullwork_server.runs.settings import Caller

if TYPE_CHECKING:
    from mullwork_server.runs.service import Runs
    from mullwork_server.services import Services

NO_WORKSPACE = (
    "`files`, `edit` and `each` need a workspace, and none is set. Set MULLWORK_WORKSPACE to the "
    "folder that may be read, in the server's environment, or run `mullwork init` in that folder "
    "and start the server there. Or put the text in `task`."
)
_APPLIED_HERE = ("messages", "files", "edit", "each", "budget", "wait")
"""The registry applies a recipe's other presets, as it does for an inner strategy."""


@dataclass(frozen=True)
class Call:
    job: Job
    wait: float
    arguments: Arguments
    """To be stored with the run, for a later `from_run`."""


async def call_from(
    services: "Services", runs: "Runs", caller: Caller, tool: str, arguments: Mapping[str, Any]
) -> Call:
    """Takes any strategy or recipe, listed or not. Raises Refused."""
    registry = services.runtime.strategies
    tool = registry.spelling(tool)
    options = strategy_behind(registry, tool).Options
    fields, reading = fields_of(options) | fields_of(Common), Reading(registry)
    given = reading.arguments(arguments, fields, open_ended=is_open(options))
    earlier: list[Earlier] = []
    if isinstance(given.get("from_run"), str) and given["from_run"].strip():
        given["from_run"] = given["from_run"].strip()
        _require_task(given, tool)
        earlier = await history(runs, caller, given["from_run"])
        given = carried_over(services, earlier[-1], tool, given)
    presets = presets_of(services, tool)
    applied = {name: value for name, value in presets.items() if name in _APPLIED_HERE}
    whole = merged(reading.arguments(applied, fields), given)
    _require_task(whole, tool)
    shared = {name: whole.pop(name) for name in Common.model_fields if name in whole}
    common = validate(Common, shared, tool)
    job = _job(tool, common, whole)
    job = _after(earlier, await _with_files(services, job, common))
    stored = {name: value for name, value in given.items() if name != "wait"}
    return Call(job, common.wait, stored)


def _require_task(arguments: Arguments, tool: str) -> None:
    if "task" not in arguments:
        raise Refused(f"{tool}: `task` is required. Say what to do.")


def _job(tool: str, common: Common, options: Arguments) -> Job:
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


async def _with_files(services: "Services", job: Job, common: Common) -> Job:
    if not (common.files or common.edit or common.each):
        return job
    if services.workspace is None:
        raise Refused(NO_WORKSPACE)
    from mullwork.workspace import with_files

    return await with_files(job, services.workspace, common.files, common.edit, common.each)


def _after(earlier: Sequence[Earlier], job: Job) -> Job:
    """The job with earlier runs as earlier turns. Under `each`, a file sees only its own."""

    def turns(path: str | None) -> tuple[Message, ...]:
        return tuple(turn for run in earlier for turn in run.turns(path))

    if not earlier:
        return job
    if not (job.each and any(rows_of(run.result.data) for run in earlier)):
        messages = job.task.messages + turns(None)
        return job.model_copy(update={"task": job.task.but(messages=messages)})
    items = [item.model_copy(update={"messages": turns(item.path)}) for item in job.each]
    return job.model_copy(update={"each": tuple(items)})
