"""Reasoning strategies that run against a check and a budget.

These, and the names in `mullwork.testing`, are all the public names.
"""

from mullwork.core.attempt import Attempt
from mullwork.core.budget import Budget
from mullwork.core.check import Check, CheckResult
from mullwork.core.context import Context
from mullwork.core.errors import (
    BudgetExhausted,
    ModelError,
    MullworkError,
    Refused,
    ToolError,
    UnknownTool,
)
from mullwork.core.messages import Message, ToolCall, assistant, system, user
from mullwork.core.model import Model, Reply, Request
from mullwork.core.result import Result
from mullwork.core.strategy import Answer, Setup, StepStrategy, Strategy, ToolResult
from mullwork.core.task import Task
from mullwork.core.tool import Tool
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
