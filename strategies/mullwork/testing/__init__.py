"""Fake models, for testing a strategy with no real one."""

from mullwork.testing.endpoint import FakeEndpoint, Received
from mullwork.testing.loopback import HttpReply, Reset, Stall
from mullwork.testing.model import FakeModel

__all__ = ["FakeEndpoint", "FakeModel", "HttpReply", "Received", "Reset", "Stall"]
