import os

import pytest
from hypothesis import settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=100
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path_factory):
    """Keep the developer's endpoint, config and stored runs out of every test."""
    for name in list(os.environ):
        if name.startswith(("MULLWORK_", "OPENAI_")) and not name.startswith("MULLWORK_TEST_"):
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    (home / "config.toml").touch()
    monkeypatch.setenv("MULLWORK_HOME", str(home))
    monkeypatch.setenv("MULLWORK_CONFIG", str(home / "config.toml"))
    monkeypatch.setattr("mullwork.sandbox.build_cache.store_path", lambda: home / "builds")
