"""`check.command`: the operator's own commands, run on a scratch copy with an answer's edits."""

from mullwork.checks.command.checker import CommandChecker
from mullwork.checks.command.commands import Commands
from mullwork.checks.command.settings import Command, Sandbox

__all__ = ["Command", "CommandChecker", "Commands", "Sandbox"]
