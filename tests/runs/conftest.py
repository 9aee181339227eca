import pytest

from stored_runs import BOTH_STORES, Model, database


@pytest.fixture
def model(monkeypatch):
    with Model().serving(monkeypatch) as model:
        yield model


@pytest.fixture(params=BOTH_STORES)
def either_store(request, monkeypatch):
    with database(request.param, monkeypatch) as kind:
        yield kind


@pytest.fixture
def postgres(monkeypatch):
    with database("postgres", monkeypatch):
        yield
