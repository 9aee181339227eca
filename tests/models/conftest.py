from contextlib import AsyncExitStack

import pytest

from mullwork.models import Models, Profile
from mullwork.models.http import retries
from mullwork.testing import FakeEndpoint


@pytest.fixture
async def serve():
    """Start an endpoint, and return it with a model that has the given profile settings."""
    async with AsyncExitStack() as stack:

        def start(respond, environ=None, **settings):
            endpoint = stack.enter_context(FakeEndpoint(respond))
            profile = Profile(**{"model": "m", "base_url": endpoint.url, **settings})
            models = Models({"main": profile}, environ=environ or {})
            stack.push_async_callback(models.aclose)
            return models.get(), endpoint

        yield start


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr(retries, "MAX_BACKOFF_SECONDS", 0.002)
