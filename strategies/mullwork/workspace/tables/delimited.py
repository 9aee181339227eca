"""CSV and TSV, with whichever delimiter the file has."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from mullwork.core.types.errors import Refused
from mullwork.workspace.tables.grid import table_of
from mullwork.workspace.tables.header import Line, heads, is_data
from mullwork.workspace.tables.table import Location, Table

_DELIMITERS = "\t;,|"
"""Of two that fit equally, the first is the less likely to be part of a text."""
_SAMPLE_ROWS = 200
_MAX_CELL_CHARS = 10_000_000
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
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
        fits = {each: _fit(text, each) for each in _DELIMITERS}
        delimiter = max(fits, key=fits.__getitem__)
        if not fits[delimiter][0]:  # One column: nothing separates, whatever its texts hold.
            delimiter = "\0"
    return table_of(_lines(text, delimiter, name), name, max_rows)


def _lines(text: str, delimiter: str, name: str) -> Iterator[Line]:
    quote = None if delimiter == "\t" and _is_unquoted_tsv(text) else '"'
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=True
    )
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


def _is_unquoted_tsv(text: str) -> bool:
    """Many programs write TSV with no quoting, in which a quotation mark is only text."""
    lines = [line for line in text.split("\n") if line.strip()]
    is_regular = len({line.count("\t") for line in lines}) == 1
    cells = (cell for line in lines for cell in line.split("\t") if cell.startswith('"'))
    return is_regular and not all(_QUOTED.fullmatch(cell.rstrip()) for cell in cells)


def _fit(text: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows have the usual number of cells, and that number.

    csv.Sniffer is misled by a title, and by cells of prose.
    """
    rows: list[list[str]] = []
    with suppress(csv.Error):
        reader = csv.reader(io.StringIO(text), delimiter=delimiter)
        rows += islice(filter(any, reader), _SAMPLE_ROWS)
    split = [row for row in rows if len(row) > 1]
    if not split:
        return 0, 0
    width, count = Counter(map(len, split)).most_common(1)[0]
    if len(rows[0]) == 1 and not _is_under_a_title(rows, width):
        return 0, 0
    return count, width


def _is_under_a_title(rows: list[list[str]], width: int) -> bool:
    """A first line with no delimiter may also name one column, whose texts hold some."""
    usual = [row for row in rows if len(row) == width]
    table = [[cell.strip() for cell in row] for row in usual]
    if len(table) < 2 or is_data(table[0]) or not any(table[0]):
        return False
    is_prose = any(cell.startswith(" ") for cell in usual[0][1:]) or len(table) * 2 < len(rows)
    return heads(table) or (not is_prose and (" " in rows[0][0].strip() or width > 3))
