"""Finding a run by what a person would type."""

from mullwork.core.types.errors import Refused
from mullwork_server.runs.service import Runs, UnknownRun
from mullwork_server.runs.settings import Caller

_WHOLE_ID = 24
_MOST_SEARCHED = 1_000
_MOST_NAMED = 5


async def run_id_for(runs: Runs, typed: str) -> str:
    """Takes an id, the start of a recent one, or `last`."""
    typed = typed.strip().lower()
    unknown = Refused(f"No stored run matches {typed[:100]!r}. `mullwork runs` lists them.")
    if len(typed) >= _WHOLE_ID:
        try:
            await runs.call_of(typed, Caller())
        except UnknownRun:
            raise unknown from None
        return typed
    recent = await runs.recent(Caller(), 1 if typed == "last" else _MOST_SEARCHED)
    found = [run.run_id for run in recent if typed == "last" or run.run_id.startswith(typed)]
    if not (found and typed):
        raise unknown
    if len(found) > 1:
        named = ", ".join(found[:_MOST_NAMED])
        raise Refused(f"{len(found)} runs begin with {typed!r}, such as {named}. Give more of it.")
    return found[0]
