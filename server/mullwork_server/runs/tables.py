"""A batch's result, saved as a CSV file or cut to its first rows."""

import hashlib
from pathlib import Path

from mullwork.core.result import Result, as_json_lines
from mullwork.follow_up import rows_of
from mullwork.workspace.tables.writing import as_csv, records_of
from mullwork_server.store.private import write_private


def first_rows(result: Result, count: int) -> Result:
    items = result.data["items"][:count]
    note = (
        f"This has only {count} of the rows, the rejected first. For all of them, run: "
        f"mullwork trace {result.run_id} --html"
    )
    cut = {"answer": as_json_lines(items), "truncated": True, "notes": [*result.notes, note]}
    return result.model_copy(update=cut | {"data": result.data | {"items": items}})


def with_table(result: Result, folder: Path) -> Result:
    """Save the table on this machine, and give its path. It blocks."""
    table = as_csv(records_of(rows_of(result.data)))
    # Named by its content, so that a path given out before a resume still holds what it did then.
    path = folder / result.run_id / f"{hashlib.sha256(table).hexdigest()[:12]}.csv"
    try:
        if not path.exists():
            write_private(path, table)
    except OSError as error:
        note = f"The table could not be saved in {path.parent} ({error.strerror})."
        return result.model_copy(update={"notes": [*result.notes, note]})
    data = {"counts": result.data["counts"], "table_path": str(path)} | result.data
    return result.model_copy(update={"data": data})
