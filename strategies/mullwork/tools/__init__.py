"""Tools that run in this process: typed Python functions, and the built-in ones."""

from mullwork.tools.functions import as_tool
from mullwork.tools.local import LocalTools

__all__ = ["LocalTools", "as_tool"]
