"""Fake models, for testing a strategy with no real one."""

from mullwork.testing.endpoint import FakeEndpoint, HttpReply, Reset, Stall
from mullwork.testing.model import FakeModel
from mullwork.testing.wire import Received

__all__ = ["FakeEndpoint", "FakeModel", "HttpReply", "Received", "Reset", "Stall"]
