"""Saving a batch's result as a table."""

import codecs
from pathlib import Path

from mullwork.core.result import Result
from mullwork.core.text import expand_user
from mullwork.core.types.errors import MullworkError, Refused
from mullwork.follow_up import rows_of
from mullwork.workspace.tables.writing import as_csv, as_jsonl, as_xlsx, records_of

_WRITERS = {".csv": as_csv, ".xlsx": as_xlsx, ".jsonl": as_jsonl}


def export(result: Result, path: str | Path, *, overwrite: bool = False) -> Path:
    """Write a run with `rows` or `each` as CSV, xlsx or JSONL, by the suffix. Raises Refused."""
    path, items = expand_user(path), rows_of(result.data)
    if (write := _WRITERS.get(path.suffix.lower())) is None:
        raise Refused(f"{path.name} must end in .csv, .xlsx or .jsonl.")
    if not items:
        raise Refused("That run has no table, since it had neither `rows` nor `each`.")
    data = write(records_of(items))
    if write is as_csv and not data.isascii():
        data = codecs.BOM_UTF8 + data  # Without it, Excel assumes a local code page.
    try:
        with path.open("wb" if overwrite else "xb") as file:
            file.write(data)
    except FileExistsError:
        raise Refused(
            f"{path} exists, and was left as it is. Name another file, or give --force "
            "(in Python, overwrite=True)."
        ) from None
    except OSError as error:
        raise MullworkError(f"{path} cannot be written: {error.strerror}.") from None
    return path.absolute()
