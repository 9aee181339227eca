"""The strategies that come with Mullwork."""

from mullwork.core.registry import Registry
from mullwork.map_reduce import MapReduce
from mullwork.plan import Plan
from mullwork.rag import Rag
from mullwork.react import ReAct
from mullwork.retry import Retry
from mullwork.route import Route
from mullwork.self_correct import SelfCorrect
from mullwork.tree_search import TreeSearch
from mullwork.vote import Vote

BUILT_IN = (Plan, TreeSearch, SelfCorrect, Route, ReAct, Vote, Rag, MapReduce, Retry)


def built_in_registry() -> Registry:
    return Registry(BUILT_IN)
