"""From a file's bytes to a table, whatever its format."""

import re
from pathlib import PurePosixPath

from mullwork.core.types.errors import Refused, unknown_name
from mullwork.workspace.decoding import decode, guess_note
from mullwork.workspace.documents import UNCALCULATED, Sheet, kind_of, read_sheets
from mullwork.workspace.tables.delimited import read_delimited
from mullwork.workspace.tables.grid import table_of
from mullwork.workspace.tables.json_lines import read_json_lines
from mullwork.workspace.tables.table import MAX_ROWS, Location, Table

_DELIMITED = (".csv", ".tsv", ".tab")
_JSON = (".jsonl", ".ndjson", ".json")
_BEGINS_AS_JSON = re.compile(r"(?:\s*(?:#|//|```).*\n)*\s*[\[{]")


def read_table(data: bytes, name: str, sheet: str = "", max_rows: int = MAX_ROWS) -> Table:
    """Raises Refused if it is no table. With an unknown suffix, its start says if it is JSON."""
    suffix, kind = PurePosixPath(name).suffix.lower(), kind_of(name)
    if kind == "xlsx":
        sheets = read_sheets(data, name)
        chosen = _chosen(sheets, name, sheet)
        table = _of_sheet(chosen, name, max_rows)
        if len(sheets) > 1 and not sheet:
            table.notes.append(f"Of {name}, only the sheet {chosen.name!r} was read.")
        return table
    if kind or suffix in (".xls", ".ods", ".numbers"):
        raise Refused(f"{name} cannot be read as a table. Save it as CSV, TSV, xlsx or JSONL.")
    text, encoding, _ = decode(data, name)
    if suffix in _JSON or (suffix not in _DELIMITED and _BEGINS_AS_JSON.match(text[:100_000])):
        table = read_json_lines(text, name, max_rows)
    else:
        table = read_delimited(text, name, max_rows)
    table.notes += filter(None, [guess_note(name, encoding)])
    return table


def _chosen(sheets: list[Sheet], name: str, wanted: str) -> Sheet:
    by_name = {sheet.name: sheet for sheet in sheets}
    if wanted and wanted not in by_name:
        raise Refused(f"{name}: {unknown_name('sheet', wanted, by_name)}")
    # A sheet with no two cells side by side is a cover or a note.
    sheets = [each for each in sheets if any(sum(map(bool, r)) > 1 for r in each.rows)] or sheets
    if not wanted and len(sheets) > 1:
        raise Refused(
            f"{name} has several sheets: {', '.join(by_name)}. "
            f"Name one, as in {name}#{sheets[0].name}, or for a comparison with --sheet."
        )
    return by_name[wanted] if wanted else next(iter(sheets), Sheet("", []))


def _of_sheet(sheet: Sheet, name: str, max_rows: int) -> Table:
    width = max(map(len, sheet.rows), default=0)
    padded = (cells + [""] * (width - len(cells)) if cells else [] for cells in sheet.rows)
    lines = ((Location(number, "row"), cells) for number, cells in enumerate(padded, 1))
    table = table_of(lines, name, max_rows)
    for row in table.rows:
        if UNCALCULATED in row.cells.values():
            table.errors[row.location] = (
                "A formula has no saved value. Open the file in a spreadsheet program and save it."
            )
    return table
