import httpx2
import pytest

from obedient import Obedient
from serving import PATIENCE


@pytest.fixture(scope="module")
def endpoint():
    with Obedient() as endpoint:
        yield endpoint


@pytest.fixture
async def web():
    headers = {"Accept": "application/json, text/event-stream"}
    async with httpx2.AsyncClient(headers=headers, timeout=PATIENCE, trust_env=False) as client:
        yield client
