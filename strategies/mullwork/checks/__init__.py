"""The checks that need no model."""

from mullwork.checks.suites import Checks

__all__ = ["Checks"]
