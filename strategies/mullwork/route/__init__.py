"""Send a task to the specialist that fits it."""

from mullwork.route.specialist import Specialist
from mullwork.route.strategy import Route

__all__ = ["Route", "Specialist"]
