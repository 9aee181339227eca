"""Reasoning strategies that run against a check and a budget.

These names are public, as are those in `mullwork.testing`. docs/library.md describes them.
"""

from mullwork.bridge import McpServer
from mullwork.core.context import Context
from mullwork.core.effects.attempt_log import VoteGroup
from mullwork.core.effects.parallel import Pool
from mullwork.core.prompts import Prompt
from mullwork.core.result import Result
from mullwork.core.strategy import (
    SHELL_ROUNDS,
    STOPPED,
    Answer,
    StepStrategy,
    Strategy,
    StrategyName,
)
from mullwork.core.text import clip, one_line
from mullwork.core.truncation import fit_conversation, to_fit
from mullwork.core.types import Record
from mullwork.core.types.attempt import UNREAD, Attempt, best_of, fresh_task, repair_task
from mullwork.core.types.budget import Budget
from mullwork.core.types.check import Check, CheckResult, Measurement
from mullwork.core.types.errors import (
    BudgetExhausted,
    ContextOverflow,
    CutOff,
    ModelError,
    MullworkError,
    Refused,
    ToolError,
    ToolsUnsupported,
    UnknownTool,
)
from mullwork.core.types.ids import position
from mullwork.core.types.job import Setup
from mullwork.core.types.messages import Message, ToolCall, ToolResult, assistant, system, user
from mullwork.core.types.model import Embedder, Model, Reply, Request, estimate_tokens
from mullwork.core.types.snapshot import Checkpoint
from mullwork.core.types.task import File, Task
from mullwork.core.types.tool import Tool
from mullwork.library import Engine, export, run, run_sync, stream
from mullwork.library.events import (
    AttemptEvent,
    BranchEvent,
    Event,
    MarkEvent,
    MessageEvent,
    ReplyEvent,
    ResultEvent,
    ToolCallEvent,
    ToolResultEvent,
)
from mullwork.library.streaming import Stream
from mullwork.map_reduce import MapReduce
from mullwork.models import Profile
from mullwork.parsing import final_answer, find_json, read_score
from mullwork.parsing.tool_calls import calls_in_text
from mullwork.parsing.units import convert_unit, faster_goal
from mullwork.plan import Plan
from mullwork.rag import Rag
from mullwork.react import ReAct
from mullwork.retry import Retry
from mullwork.route import Route
from mullwork.self_correct import SelfCorrect
from mullwork.tools import as_tool
from mullwork.tree_search import TreeSearch
from mullwork.vote import Vote
from mullwork.workspace.retrieval import Passage, retrieve

__all__ = [
    "SHELL_ROUNDS",
    "STOPPED",
    "UNREAD",
    "Answer",
    "Attempt",
    "AttemptEvent",
    "BranchEvent",
    "Budget",
    "BudgetExhausted",
    "Check",
    "CheckResult",
    "Checkpoint",
    "Context",
    "ContextOverflow",
    "CutOff",
    "Embedder",
    "Engine",
    "Event",
    "File",
    "MapReduce",
    "MarkEvent",
    "McpServer",
    "Measurement",
    "Message",
    "MessageEvent",
    "Model",
    "ModelError",
    "MullworkError",
    "Passage",
    "Plan",
    "Pool",
    "Profile",
    "Prompt",
    "Rag",
    "ReAct",
    "Record",
    "Refused",
    "Reply",
    "ReplyEvent",
    "Request",
    "Result",
    "ResultEvent",
    "Retry",
    "Route",
    "SelfCorrect",
    "Setup",
    "StepStrategy",
    "Strategy",
    "StrategyName",
    "Stream",
    "Task",
    "Tool",
    "ToolCall",
    "ToolCallEvent",
    "ToolError",
    "ToolResult",
    "ToolResultEvent",
    "ToolsUnsupported",
    "TreeSearch",
    "UnknownTool",
    "Vote",
    "VoteGroup",
    "as_tool",
    "assistant",
    "best_of",
    "calls_in_text",
    "clip",
    "convert_unit",
    "estimate_tokens",
    "export",
    "faster_goal",
    "final_answer",
    "find_json",
    "fit_conversation",
    "fresh_task",
    "one_line",
    "position",
    "read_score",
    "repair_task",
    "retrieve",
    "run",
    "run_sync",
    "stream",
    "system",
    "to_fit",
    "user",
]
