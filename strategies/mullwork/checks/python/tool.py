"""The `python` tool: run code in the Python check's sandbox, and give what it printed."""

import ast
from contextlib import suppress

from mullwork.checks.python.backend import Backend
from mullwork.checks.python.pool import Event
from mullwork.core.types.errors import ToolError


async def run_code(backend: Backend, code: str) -> str:
    """Raises ToolError if the code does not run to its end."""
    events = await backend.pool.run({"script": _printing_last(code)})
    printed = "".join(event.message for event in events if event.kind == "printed").rstrip()
    if why := next(filter(None, (_ending(e, backend.pool.seconds) for e in events)), None):
        raise ToolError(f"{why}\nBefore that it printed:\n{printed}" if printed else why)
    return printed or "(It printed nothing.)"


def _printing_last(code: str) -> str:
    """Models often end with a bare expression, as in a notebook."""
    with suppress(SyntaxError, ValueError, RecursionError, IndexError):
        last = ast.parse(code).body[-1]
        if isinstance(last, ast.Expr) and not last.col_offset:
            lines = code.split("\n")
            lines[last.lineno - 1] = f"_last = {lines[last.lineno - 1]}"
            return "\n".join([*lines, "if _last is not None: print(repr(_last))"])
    return code


def _ending(event: Event, seconds: float) -> str | None:
    match event.kind:
        case "stopped" if event.error != "SystemExit":
            return event.exception
        case "timed_out":
            return f"The code ran past the time limit of {seconds:g} s."
        case "flooded":
            return "The code printed too much."
        case "crashed" | "unavailable":
            return f"The sandbox failed: {event.message}"
    return None
