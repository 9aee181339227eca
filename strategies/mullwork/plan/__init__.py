"""Split a task into steps, run them as their inputs are ready, and write the answer."""

from mullwork.plan.strategy import Plan

__all__ = ["Plan"]
