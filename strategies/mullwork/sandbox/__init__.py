"""Runs the operator's commands on a scratch copy of the workspace, isolated and within limits."""

from mullwork.sandbox.process import CommandResult, RunSlots
from mullwork.sandbox.session import SandboxSession, ScratchCopy
from mullwork.sandbox.settings import Command, Sandbox

__all__ = ["Command", "CommandResult", "RunSlots", "Sandbox", "SandboxSession", "ScratchCopy"]
