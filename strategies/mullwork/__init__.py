"""Reasoning strategies that run against a check and a budget.

These, and the names in `mullwork.testing`, are all the public names.
"""

from mullwork.core.context import Context
from mullwork.core.result import Result
from mullwork.core.strategy import Answer, StepStrategy, Strategy
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.budget import Budget
from mullwork.core.types.check import Check, CheckResult
from mullwork.core.types.errors import (
    BudgetExhausted,
    ModelError,
    MullworkError,
    Refused,
    ToolError,
    UnknownTool,
)
from mullwork.core.types.job import Setup
from mullwork.core.types.messages import Message, ToolCall, assistant, system, user
from mullwork.core.types.model import Model, Reply, Request
from mullwork.core.types.task import Task
from mullwork.core.types.tool import Tool, ToolResult
from mullwork.library import Engine, run, run_sync
from mullwork.models import Profile
from mullwork.plan import Plan
from mullwork.rag import Rag
from mullwork.react import ReAct
from mullwork.retry import Retry
from mullwork.route import Route
from mullwork.self_correct import SelfCorrect
from mullwork.tools import as_tool
from mullwork.tree_search import TreeSearch
from mullwork.vote import Vote

__all__ = [
    "Answer",
    "Attempt",
    "Budget",
    "BudgetExhausted",
    "Check",
    "CheckResult",
    "Context",
    "Engine",
    "Message",
    "Model",
    "ModelError",
    "MullworkError",
    "Plan",
    "Profile",
    "Rag",
    "ReAct",
    "Refused",
    "Reply",
    "Request",
    "Result",
    "Retry",
    "Route",
    "SelfCorrect",
    "Setup",
    "StepStrategy",
    "Strategy",
    "Task",
    "Tool",
    "ToolCall",
    "ToolError",
    "ToolResult",
    "TreeSearch",
    "UnknownTool",
    "Vote",
    "as_tool",
    "assistant",
    "run",
    "run_sync",
    "system",
    "user",
]
