"""Search for an answer among attempts, repairs or reasoning steps."""

from mullwork.tree_search.strategy import TreeSearch

__all__ = ["TreeSearch"]
