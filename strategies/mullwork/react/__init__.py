"""Reason and act: ask, run the tools that the model calls, and repeat."""

from mullwork.react.strategy import ReAct

__all__ = ["ReAct"]
