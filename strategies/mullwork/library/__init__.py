"""Running a strategy from Python, with no server."""

from mullwork.library.engine import Engine
from mullwork.library.exporting import export
from mullwork.library.single_run import run, run_sync, stream

__all__ = ["Engine", "export", "run", "run_sync", "stream"]
