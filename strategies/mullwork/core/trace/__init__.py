"""The journal as a tree of steps, for people and for the viewer."""

from mullwork.core.trace.from_journal import only_items, steps_of
from mullwork.core.trace.lines import depth_first, describe, outline, progress_of
from mullwork.core.trace.step import TRACE_FORMAT, Mark, Step, read_mark

__all__ = [
    "TRACE_FORMAT",
    "Mark",
    "Step",
    "depth_first",
    "describe",
    "only_items",
    "outline",
    "progress_of",
    "read_mark",
    "steps_of",
]
