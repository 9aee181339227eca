"""Getting a result for each test out of a command, with no change to the project's config."""

from mullwork.checks.command.reporters.recorder import TestRecorder

__all__ = ["TestRecorder"]
