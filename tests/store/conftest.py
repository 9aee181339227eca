import pytest

from mullwork_server.store import store_for
from stored_runs import BOTH_STORES, Model, database, home


@pytest.fixture
def model(monkeypatch):
    with Model().serving(monkeypatch) as model:
        yield model


@pytest.fixture(params=BOTH_STORES)
async def open_store(request, monkeypatch):
    """Each call opens the same store anew, as another process would."""
    opened = []

    def open_store(lease_seconds=60):
        opened.append(store_for(home() / "runs", lease_seconds))
        return opened[-1]

    with database(request.param, monkeypatch):
        yield open_store
        for store in opened:
            await store.aclose()
