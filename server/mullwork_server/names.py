"""The names that belong to the server, which plug-ins and recipes may not take."""

from mullwork.core.types.errors import Refused
from mullwork_server.calls.common import Common

RUN_TOOLS = ("get_run", "cancel_run", "resume_run")
COMMON_ARGUMENTS = frozenset(Common.model_fields)


def spelt_alike(name: str) -> str:
    """The form in which names are compared: - and _ are one."""
    return name.replace("-", "_")


def require_not_reserved(name: str) -> None:
    if spelt_alike(name) in RUN_TOOLS:
        raise Refused(f"The name {name!r} belongs to one of the server's own tools.")
