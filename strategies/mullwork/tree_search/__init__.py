"""Tree search. The algorithms know no prompts: they work on the functions that they are given."""

from mullwork.tree_search.strategy import TreeSearch

__all__ = ["TreeSearch"]
