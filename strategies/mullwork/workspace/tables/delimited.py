"""CSV and TSV, with whichever delimiter the file has."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from mullwork.core.types.errors import Refused
from mullwork.workspace.tables.grid import Line, table_of
from mullwork.workspace.tables.table import Location, Table

_DELIMITERS = "\t;,|"
"""Of two that fit equally, the first is the less likely to be part of a text."""
_SAMPLE_ROWS = 200
_MAX_CELL_CHARS = 10_000_000
_FENCED = re.compile(r"```\w*(\n.*\n)```", re.DOTALL)
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;]*\n', re.IGNORECASE)


def read_delimited(text: str, name: str, max_rows: int) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_CHARS))
    text = text.rstrip("\x1a")
    if fenced := _FENCED.fullmatch(text.rstrip()):  # It was copied from a chat.
        text = fenced[1]
    if hint := _EXCEL_HINT.match(text):
        text, delimiter = "\n" + text[hint.end() :], hint[1]
    else:
        delimiter = max(_DELIMITERS, key=lambda each: _fit(text, each))
        if not _fit(text, delimiter)[0]:  # One column: nothing separates, whatever its texts hold.
            delimiter = "\0"
    return table_of(_lines(text, delimiter, name), name, max_rows)


def _lines(text: str, delimiter: str, name: str) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    first = 1
    try:
        for cells in reader:
            yield Location(first), cells
            first = reader.line_num + 1
    except csv.Error:
        raise Refused(
            f"{name}, line {first}: a cell begins with a quotation mark, and does not end with "
            'one. Put the whole cell in quotes, and double each " inside it.'
        ) from None


def _fit(text: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows have the usual number of cells, and that number.

    csv.Sniffer is misled by a title, and by cells of prose. A first row that has a space after each
    delimiter, under a line that has none, is prose too.
    """
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows += islice(
            filter(any, csv.reader(io.StringIO(text), delimiter=delimiter)), _SAMPLE_ROWS
        )
    split = [row for row in rows if len(row) > 1]
    if not split:
        return 0, 0
    is_prose = all(cell.startswith(" ") for cell in split[0][1:]) or len(split) * 2 < len(rows)
    if is_prose and len(rows[0]) == 1 and not _is_title(rows, split):
        return 0, 0
    width, count = Counter(map(len, split)).most_common(1)[0]
    return count, width


def _is_title(rows: list[list[str]], split: list[list[str]]) -> bool:
    """Whether the lines with no delimiter all come first, over rows of one width."""
    is_regular = rows[-len(split) :] == split and len(set(map(len, split))) == 1
    return is_regular and len(split) > 1 and not any(cell[:1] == " " for cell in split[0][1:])
