import json
from contextlib import AsyncExitStack

import pytest

from mullwork.models import Models, Profile
from mullwork.models.http import retries
from mullwork.testing import FakeEndpoint, HttpReply
from mullwork.testing.loopback import LoopbackServer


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
async def routes():
    """Start a server of these routes. Returns a model, and the bodies sent to each route."""
    async with AsyncExitStack() as stack:

        def start(handlers, **settings):
            sent = {path: [] for path in handlers}

            def answer(path, headers, content):
                if path not in handlers:
                    return HttpReply(404, body="404 page not found")
                sent[path].append(body := json.loads(content or "{}"))
                reply = handlers[path](body)
                return reply if isinstance(reply, HttpReply) else HttpReply(body=reply)

            server = LoopbackServer(answer)
            stack.callback(server.stop)
            url = f"http://127.0.0.1:{server.server_address[1]}/v1"
            profile = Profile(**{"model": "m", "base_url": url, **settings})
            models = Models({"main": profile}, environ={})
            stack.push_async_callback(models.aclose)
            return models.get(), sent

        yield start


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr(retries, "MAX_BACKOFF_SECONDS", 0.002)
