"""What a call is told about the workspace that it uses, or that it lacks."""

from typing import TYPE_CHECKING

from mullwork.core.types.job import Job
from mullwork.tools.builtin import WORKSPACE_TOOLS
from mullwork_server.config.environment import read_env
from mullwork_server.setup.hosts import mullwork_argv, shell_line

if TYPE_CHECKING:
    from mullwork_server.services import Services


def uses_workspace(services: "Services", job: Job) -> bool:
    if job.task.files or job.task.scope or job.each:
        return True
    setups = [setup for _, setup in services.runtime.strategies.resolve_all(job.setup)]
    tools = {name for setup in setups for name in setup.tools or ()} - set(services.bridge.servers)
    checks = (check for setup in setups for check in (*setup.checks, *setup.holdouts))
    return bool(tools & set(WORKSPACE_TOOLS)) or any(check.command for check in checks)


def naming_workspace(services: "Services", job: Job) -> Job:
    if not (services.workspace and uses_workspace(services, job)):
        return job
    notes = (*filter(None, [workspace_warning(services)]), *job.notes)
    return job.model_copy(update={"workspace": str(services.workspace.root), "notes": notes})


def workspace_warning(services: "Services") -> str:
    """Empty unless the session is in a project that is not the workspace."""
    project = services.placement.project
    if project is None:
        return ""
    if services.workspace:
        return (
            f"MULLWORK_WORKSPACE pins the workspace to {services.workspace.root}, but this session "
            f"is in {project}, whose files are not used. To follow the session, unset it."
        )
    env = {"MULLWORK_CONFIG": str(services.config.path)} if read_env("MULLWORK_CONFIG") else {}
    command = shell_line([*mullwork_argv(), "init", "--yes", "--workspace", str(project)], env)
    return (
        f"{project} is not a configured workspace, so files and commands are refused. "
        f"To add it, the user runs this and restarts the server: {command}"
    )
