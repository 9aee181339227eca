"""Fake models, for testing a strategy with no real one."""

from mullwork.testing.endpoint import FakeEndpoint, HttpReply, Received, Reset, Stall
from mullwork.testing.model import FakeModel

__all__ = ["FakeEndpoint", "FakeModel", "HttpReply", "Received", "Reset", "Stall"]
