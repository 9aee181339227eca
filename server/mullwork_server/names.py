"""The names that belong to the server, which plug-ins and recipes may not take."""

from mullwork.core.errors import Refused

RUN_TOOLS = ("get_run", "cancel_run", "resume_run")
COMMON_ARGUMENTS = frozenset(
    {
        *("task", "system", "messages", "files", "edit", "each", "from_run"),
        *("check", "holdout", "budget", "model", "tools", "wait"),
    }
)


def require_not_reserved(name: str) -> None:
    if name.replace("-", "_") in RUN_TOOLS:
        raise Refused(f"The name {name!r} belongs to one of the server's own tools.")
