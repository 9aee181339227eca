"""Models behind OpenAI-compatible endpoints, and the embedded ones."""

from mullwork.models.directory import Models
from mullwork.models.probe import Finding, probe
from mullwork.models.profile import Prices, Profile

__all__ = ["Finding", "Models", "Prices", "Profile", "probe"]
