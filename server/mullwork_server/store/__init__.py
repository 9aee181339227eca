"""Stored runs: one set of tables and queries, on SQLite or PostgreSQL."""

from pathlib import Path

from mullwork.core.types.errors import Refused
from mullwork_server.config.environment import read_env
from mullwork_server.store.database import Store


def store_for(folder: Path, lease_seconds: float) -> Store:
    url = read_env("MULLWORK_DATABASE_URL")
    if not url:
        from mullwork_server.store.sqlite import SqliteStore

        return SqliteStore(folder)
    try:
        from mullwork_server.store.postgres import PostgresStore
    except ImportError as error:
        raise Refused(
            f"MULLWORK_DATABASE_URL is set, but the postgres extra is not installed ({error}). "
            "In Mullwork's checkout, run: pip install '.[postgres]'"
        ) from None
    return PostgresStore(url, lease_seconds)
