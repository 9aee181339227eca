"""Deciding whether a job is done in a working copy, and reading the files that it names."""

from anyio import to_thread

from mullwork.core.registry import Runtime
from mullwork.core.types.check import Check
from mullwork.core.types.errors import Refused
from mullwork.core.types.job import Job
from mullwork.core.types.task import Scope
from mullwork.workspace import Inputs, Workspace, with_inputs

MAX_PASTED_BYTES = 32_000
"""Above this, an attempt that reads all the editable files costs more than a look around."""
NO_WORKSPACE = (
    "`files`, `edit`, `each`, `rows` and `shell` need a workspace, and none is set. Set "
    "MULLWORK_WORKSPACE to the folder that may be read, in the server's environment, or run "
    "`mullwork init` in that folder and start the server there. Or put the text in `task`."
)


async def in_workspace(
    job: Job, runtime: Runtime, workspace: Workspace | None, inputs: Inputs
) -> Job:
    """The job with its files, and with a scope if the model is to have a shell."""
    parts = list(runtime.strategies.resolve_all(job.setup))
    top = parts[0][1]
    checks = [check for _, setup in parts for check in (*setup.checks, *setup.holdouts)]
    asked = any("shell" in (setup.tools or ()) for _, setup in parts)
    # The operator may have a tool of that name.
    asked = asked and any(tool.local for tool in await runtime.tools.select(["shell"]))
    if workspace is None:
        if any(inputs) or asked:
            raise Refused(NO_WORKSPACE)
        return job
    edit, each = inputs.edit, inputs.each
    if inputs.rows and (each or edit or asked or any(check.command for check in checks)):
        raise Refused(
            "`rows` gives a table and changes no file, so it cannot go with `each`, `edit`, "
            "`shell` or check.command. Use `files` for what every row needs."
        )
    commands, has_python = runtime.commands, any(check.python for check in checks)
    suits = commands and top.tools is None and any(check.command for check in checks)
    if suits and edit:
        can = runtime.copies is not None and runtime.copies.allows_shell and not has_python
        suits = can and await to_thread.run_sync(workspace.size_of, edit, each) > MAX_PASTED_BYTES
    if not (asked or suits):
        return await with_inputs(job, workspace, inputs) if any(inputs) else job
    if has_python:
        raise Refused(
            "check.python cannot check a working copy. Use check.command alone, or name the files "
            "in `edit` and leave `shell` out of `tools`."
        )
    seen: list[Check] = [c for _, setup in parts for c in setup.checks if c.command]
    names = [name for check in seen for name in commands.names_in(check)] if commands else []
    names += [name for strategy, _ in parts if (name := strategy.improves())]
    patterns, named = await to_thread.run_sync(workspace.patterns, edit)
    scope = Scope(
        patterns=patterns,
        named=named,
        commands=tuple(dict.fromkeys(names)),
        args=tuple(seen[0].args) if seen else (),
    )
    job = job.model_copy(update={"task": job.task.but(scope=scope)})
    return await with_inputs(job, workspace, inputs._replace(edit=()))
