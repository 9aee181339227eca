"""Tools that run in this process: typed Python functions, and the built-in ones."""

from mullwork.tools.builtin import LocalTools
from mullwork.tools.functions import as_tool

__all__ = ["LocalTools", "as_tool"]
