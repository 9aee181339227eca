"""Checks that need no model: one kind a file."""

from mullwork.checks.suites import Checks

__all__ = ["Checks"]
