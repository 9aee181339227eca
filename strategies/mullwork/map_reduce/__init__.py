"""Work through all of long files in parts, and merge the answers."""

from mullwork.map_reduce.strategy import MapReduce

__all__ = ["MapReduce"]
