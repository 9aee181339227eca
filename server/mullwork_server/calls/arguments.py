"""From the arguments of a call to its job, with what `from_run` carries over from earlier runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mullwork.core.types.errors import Refused
from mullwork.core.types.job import Job
from mullwork.core.types.messages import Message
from mullwork.core.types.task import Task
from mullwork.core.types.validation import validate
from mullwork.follow_up import Arguments, EarlierRun, carried, following, merged, refuse_if_too_long
from mullwork.workspace import Inputs
from mullwork_server.calls.coercion import ArgumentCoercer, fields_of, is_open
from mullwork_server.calls.common_arguments import CommonArguments
from mullwork_server.calls.workspace_use import uses_workspace, workspace_warning
from mullwork_server.recipes import flattened, layers_of, presets_of
from mullwork_server.runs.settings import Caller

if TYPE_CHECKING:
    from mullwork_server.runs.service import Runs
    from mullwork_server.services import Services

_APPLIED_HERE = ("messages", "files", "edit", "each", "rows", "budget", "wait")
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
    fields, coercer = fields_of(CommonArguments) | fields_of(options), ArgumentCoercer(registry)
    given = coercer.arguments(arguments, fields, open_ended=is_open(options))
    earlier: list[EarlierRun] = []
    own = set(given)
    if isinstance(given.get("from_run"), str) and given["from_run"].strip():
        given["from_run"] = given["from_run"].strip()
        _require_task(given, tool)
        earlier = await history(runs, caller, given["from_run"])
        given = carried_over(services, earlier[-1], tool, given)
    presets = presets_of(services, tool)
    applied = {name: value for name, value in presets.items() if name in _APPLIED_HERE}
    whole = merged(coercer.arguments(applied, fields), given)
    _require_task(whole, tool)
    names = (whole.keys() & CommonArguments.model_fields.keys()) - fields_of(options).keys()
    shared = {name: whole.pop(name) for name in CommonArguments.model_fields if name in names}
    common = validate(CommonArguments, {"wait": services.config.runs.wait} | shared, tool)
    job = await _with_files(services, _job(tool, common, whole), common)
    if earlier:
        job = following(earlier, await runs.state_of(given["from_run"], caller), job, own)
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
    refusal = "" if workspace else workspace_warning(services)
    inputs = Inputs(common.files, common.edit, common.each, common.rows)
    if refusal and (any(inputs) or uses_workspace(services, job)):
        raise Refused(refusal)
    return await in_workspace(job, services.runtime, workspace, inputs)


async def history(runs: "Runs", caller: Caller, run_id: str) -> list[EarlierRun]:
    """The run and those that it followed up, oldest first. Any that has expired ends the list."""
    chain = [await _earlier(runs, caller, run_id)]
    if chain[0].result.status == "running":
        raise Refused(f"Run {run_id} is still running. Wait for it with get_run, then follow up.")
    if chain[0].result.status == "waiting":
        raise Refused(f"Run {run_id} is waiting for approval. Resume or cancel it, then follow up.")
    while True:
        refuse_if_too_long(chain)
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
    return carried(registry, tool, kept, given)
