"""`check.command`: the operator's own commands, run in the sandbox with an answer's edits."""

from mullwork.checks.command.checker import CommandChecker
from mullwork.checks.command.commands import Commands

__all__ = ["CommandChecker", "Commands"]
