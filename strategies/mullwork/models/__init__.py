"""Models behind OpenAI-compatible endpoints, and the embedded ones."""

from mullwork.models.probe import Finding, probe
from mullwork.models.profile import Prices, Profile
from mullwork.models.registry import Models

__all__ = ["Finding", "Models", "Prices", "Profile", "probe"]
