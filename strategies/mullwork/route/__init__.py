"""Send a task to the specialist that fits it."""

from mullwork.route.strategy import Route, Specialist

__all__ = ["Route", "Specialist"]
