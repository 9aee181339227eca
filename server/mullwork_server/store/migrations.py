"""The store's format. Its version is the number of migrations that have been applied."""

from mullwork.core.types.errors import JournalError
from mullwork_server.store.database import Transaction

# Append only: stores in use have applied these. Each new format needs a fixture in tests/store.
MIGRATIONS: list[tuple[str, str]] = [
    (
        "runs and their journals",
        """
        CREATE TABLE mullwork_runs (
            id TEXT PRIMARY KEY,
            caller TEXT NOT NULL,
            fingerprint TEXT NOT NULL,
            status TEXT NOT NULL,
            owner TEXT,
            fence BIGINT NOT NULL,
            cancel INTEGER NOT NULL DEFAULT 0,
            holders INTEGER NOT NULL DEFAULT 1,
            takeovers INTEGER NOT NULL DEFAULT 0,
            edits INTEGER NOT NULL,
            most_usd DOUBLE PRECISION,
            most_tokens BIGINT,
            charged_usd DOUBLE PRECISION NOT NULL DEFAULT 0,
            charged_tokens BIGINT NOT NULL DEFAULT 0,
            created DOUBLE PRECISION NOT NULL,
            changed DOUBLE PRECISION NOT NULL,
            summary TEXT NOT NULL
        );
        CREATE INDEX mullwork_runs_by_caller ON mullwork_runs (caller, created);
        CREATE INDEX mullwork_runs_by_status ON mullwork_runs (status, fingerprint);
        CREATE TABLE mullwork_calls (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            workspace TEXT NOT NULL,
            arguments TEXT NOT NULL,
            job TEXT NOT NULL
        );
        CREATE TABLE mullwork_results (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            result TEXT NOT NULL
        );
        CREATE TABLE mullwork_entries (
            run_id TEXT NOT NULL REFERENCES mullwork_runs ON DELETE CASCADE,
            key TEXT NOT NULL,
            place BIGINT NOT NULL,
            entry TEXT NOT NULL,
            PRIMARY KEY (run_id, key)
        );
        CREATE TABLE mullwork_progress (
            run_id TEXT NOT NULL REFERENCES mullwork_runs ON DELETE CASCADE,
            place BIGINT NOT NULL,
            said INTEGER NOT NULL,
            line TEXT NOT NULL,
            PRIMARY KEY (run_id, place)
        );
        CREATE TABLE mullwork_spending (
            caller TEXT NOT NULL,
            at DOUBLE PRECISION NOT NULL,
            usd DOUBLE PRECISION NOT NULL,
            tokens BIGINT NOT NULL
        );
        CREATE INDEX mullwork_spending_by_caller ON mullwork_spending (caller, at);
        CREATE TABLE mullwork_workers (id TEXT PRIMARY KEY, lease_ends DOUBLE PRECISION NOT NULL)
        """,
    ),
    (
        "the models' track records",
        """
        CREATE TABLE mullwork_track_records (
            caller TEXT NOT NULL,
            kind TEXT NOT NULL,
            record TEXT NOT NULL,
            PRIMARY KEY (caller, kind)
        )
        """,
    ),
]


def format_of(tx: Transaction) -> int:
    """The store's format. One that is newer than this code is refused."""
    found: int = tx.execute("SELECT COALESCE(MAX(number), 0) FROM mullwork_format")[0][0]
    if found > len(MIGRATIONS):
        raise JournalError(
            f"The store of runs has format {found}, and this Mullwork reads formats up to "
            f"{len(MIGRATIONS)}. It was left untouched. Upgrade Mullwork."
        )
    return found


def is_current(tx: Transaction) -> bool:
    return format_of(tx) == len(MIGRATIONS)


def migrate(tx: Transaction) -> None:
    tx.take_global_lock()
    tx.execute(
        "CREATE TABLE IF NOT EXISTS mullwork_format "
        "(number INTEGER PRIMARY KEY, name TEXT NOT NULL)"
    )
    applied = format_of(tx)
    for number, (name, script) in enumerate(MIGRATIONS[applied:], applied + 1):
        for statement in script.split(";"):
            tx.execute(statement)
        tx.execute("INSERT INTO mullwork_format VALUES (?, ?)", number, name)
